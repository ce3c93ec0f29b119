"""Z.T @ Z for few features, summed over strips: runs of objects that are turned on their side so that it vectorises."""

import numpy as np

from prpy.linalg.arrays import Matrix
from prpy.linalg.jit import kernel

STRIP = 128


def empty_strip(features: int) -> tuple[Matrix, Matrix]:
    """Zeros for a strip and for the sums, both filled up to a multiple of four features."""
    padded = features + -features % 4
    return np.zeros((padded, STRIP)), np.zeros((padded, padded))


@kernel(reorder=True, inner=True)
def add_strip_products(strip: Matrix, features: int, objects: int, out: Matrix) -> None:
    """Add the products of the first `objects` columns of the strip to `out`."""
    for i in range(objects, STRIP):
        for f in range(features):
            strip[f, i] = 0.0
    for f in range(0, features, 2):
        for g in range(f - f % 4, features, 4):
            _add_block(strip, f, g, out)
    for f in range(features):
        for g in range(f):
            out[f, g] = out[g, f]


@kernel(reorder=True, inline=True)
def _add_block(strip: Matrix, f: int, g: int, out: Matrix) -> None:
    """The products of two rows with four others, so that six loads serve eight sums."""
    u, v, a, b, c, d = strip[f], strip[f + 1], strip[g], strip[g + 1], strip[g + 2], strip[g + 3]
    ua = ub = uc = ud = va = vb = vc = vd = 0.0
    for i in range(STRIP):
        ua, ub, uc, ud = ua + u[i] * a[i], ub + u[i] * b[i], uc + u[i] * c[i], ud + u[i] * d[i]
        va, vb, vc, vd = va + v[i] * a[i], vb + v[i] * b[i], vc + v[i] * c[i], vd + v[i] * d[i]
    for n, (first, second) in enumerate(((ua, va), (ub, vb), (uc, vc), (ud, vd))):
        out[f, g + n] += first
        out[f + 1, g + n] += second
