"""Rows scaled to length 1."""

import math

from prpy.linalg.arrays import Matrix, by_rows, frozen
from prpy.linalg.jit import kernel


def normalised_rows(X: Matrix, p: float = 2) -> Matrix:
    """Each row divided by its p-norm. A row of zeros stays as it is."""
    return by_rows(lambda rows, out: _normalise(rows, float(p), out), frozen(X), X.shape[1], 1 << 18)


@kernel(reorder=True)
def _normalise(X: Matrix, p: float, out: Matrix) -> None:
    for i in range(X.shape[0]):
        size = 0.0
        for f in range(X.shape[1]):
            size += abs(X[i, f])
        total, size = 0.0, size if size else 1.0
        for f in range(X.shape[1]):
            out[i, f] = X[i, f] / size  # first by the 1-norm, so that no power overflows
            total += out[i, f] * out[i, f]
        if p != 1 and total:
            norm = math.sqrt(total) if p == 2 else _p_norm(out, i, p)
            for f in range(X.shape[1]):
                out[i, f] /= norm


@kernel(inner=True)
def _p_norm(X: Matrix, i: int, p: float) -> float:
    peak = total = 0.0
    for f in range(X.shape[1]):
        peak = max(peak, abs(X[i, f]))
    for f in range(X.shape[1]):
        total += (abs(X[i, f]) / peak) ** p
    return peak * total ** (1 / p)
