"""Lower bounds on squared Euclidean distances, at the speed of a float32 matrix product."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from prpy.linalg.arrays import Indices, Matrix, Vector, frozen
from prpy.linalg.distances import float32_error, typical_row
from prpy.linalg.jit import kernel
from prpy.linalg.neighbours.loops import scattered
from prpy.linalg.threads import PASS_CELLS, checkpoint, in_threads, tiles

_CLIP = 1e15  # its square fits in float32; clipping only ever shortens a distance
_UNDERFLOW, _VANISHING = 1e-30, 1e-310  # more than a distance can lose to underflow, in float32 and in float64

_TILE_BLOCKS = 2048  # of 64 bounds each: a tile of products then stays in a core's own cache


class LowerBounds:
    """(1 - e)(x.x + y.y) - 2 x.y as one product, of [-2x, 1, (1 - e) x.x] and [y, (1 - e) y.y, 1].

    e covers all the rounding. It is charged to each object's own length, so an outlier blurs only its own distances.
    """

    def __init__(self, Y: Matrix) -> None:
        self.centre, self.owners = frozen(typical_row(Y)), scattered(len(Y))
        reach = np.sort(abs(Y[self.owners[:31]] - self.centre).max(axis=1))
        self.unit = max(float(reach[len(reach) // 2] or reach[-1] or 1), 1e-150)
        self.terms = np.empty((len(Y), Y.shape[1] + 2), np.float32)
        in_threads(
            lambda run: _fill_terms(Y, self.owners[run], self.centre, self.unit, False, self.terms[run]),
            tiles(len(Y), Y.shape[1], PASS_CELLS),
        )

    def by_tiles(self, X: Matrix) -> Iterator[tuple[Indices, NDArray[np.float32]]]:
        """Some rows of Y, and the bounds for them of each row of X, end to end. The next tile overwrites these."""
        queries = np.empty((len(X), X.shape[1] + 2), np.float32)
        _fill_terms(X, np.arange(len(X)), self.centre, self.unit, True, queries)
        runs = tiles(len(self.terms), 1, 64 * (_TILE_BLOCKS // len(X)))
        buffer = np.empty(len(X) * runs[0].stop, np.float32)
        for run in runs:
            checkpoint()
            width = run.stop - run.start
            np.matmul(queries, self.terms[run].T, out=buffer[: len(X) * width].reshape(len(X), width))
            yield self.owners[run], buffer

    def limits(self, distances: Vector) -> Vector:
        """An object whose bound exceeds this is further away than that squared distance."""
        with np.errstate(over="ignore"):
            return (distances + _VANISHING) / self.unit / self.unit * (1 + 1e-6) + _UNDERFLOW


@kernel(reorder=True)
def _fill_terms(X: Matrix, rows: Indices, centre: Vector, unit: float, left: bool, terms: NDArray[np.float32]) -> None:
    features, scale, factor = X.shape[1], 1 / unit, -2.0 if left else 1.0
    slack = 2 * float32_error(features + 4)  # the terms' sizes add up to at most 2 (x.x + y.y)
    for n in range(len(rows)):
        row, squares = np.uintp(rows[n]), 0.0
        for f in range(features):
            value = min(max((X[row, f] - centre[f]) * scale, -_CLIP), _CLIP)
            terms[n, f], squares = factor * value, squares + value * value
        terms[n, features + left], terms[n, features + 1 - left] = squares * (1 - slack), 1
