"""Mahalanobis distances under a covariance for each mean, in one loop that skips a triangular root's zeros."""

from collections.abc import Sequence

import numpy as np

from prpy.linalg.arrays import Matrix, Vector, by_rows, frozen
from prpy.linalg.jit import kernel

FEW_FEATURES = 96  # beyond this a tile leaves the fastest cache, and BLAS wins


def padded_roots(roots: Sequence[Matrix]) -> Matrix:
    """Square matrices as one array, filled up with zeros to a multiple of four."""
    k = len(roots[0])
    padded = np.zeros((len(roots), k + -k % 4, k + -k % 4))
    padded[:, :k, :k] = roots
    return frozen(padded)


def quadratics(X: Matrix, means: Matrix, roots: Matrix, factor: float, offsets: Vector) -> Matrix:
    """factor * |(x - means[j]) @ roots[j]|**2 + offsets[j], for each row x and each of the `padded_roots`."""
    means, offsets = frozen(means), frozen(offsets)
    return by_rows(
        lambda rows, out: _quadratics(rows, means, roots, factor, offsets, out), frozen(X), len(means), 1 << 17
    )


@kernel(reorder=True)
def _quadratics(X: Matrix, means: Matrix, roots: Matrix, factor: float, offsets: Vector, out: Matrix) -> None:
    """Works on 64 objects at a time, turned on their side, and on the roots in squares of four by four."""
    k, padded = X.shape[1], roots.shape[1]
    columns, centred, white, sums = np.zeros((k, 64)), np.zeros(padded * 64), np.empty(4 * 64), np.empty(64)
    triangular = np.ones(len(means), np.bool_)
    for j in range(len(means)):
        for f in range(k):
            for n in range(f):
                triangular[j] &= roots[j, f, n] == 0
    for start in range(0, X.shape[0], 64):
        rows, results = X[start : start + 64], out[start : start + 64]
        for i in range(len(rows)):
            for f in range(k):
                columns[f, i] = rows[i, f]
        for j in range(len(means)):
            for f in range(k):
                mean, at = means[j, f], np.uintp(64 * f)
                for i in range(np.uintp(64)):
                    centred[at + i] = columns[f, i] - mean
            for i in range(64):
                sums[i] = 0.0
            R = roots[j]
            for n in range(0, padded, 4):
                for i in range(4 * 64):
                    white[i] = 0.0
                for f in range(0, n + 4 if triangular[j] else padded, 4):
                    a, b, c, d = _column(R, f, n), _column(R, f, n + 1), _column(R, f, n + 2), _column(R, f, n + 3)
                    x = centred[64 * f :]
                    for i in range(64):
                        p, q, r, s = x[i], x[64 + i], x[128 + i], x[192 + i]
                        white[i] += a[0] * p + a[1] * q + a[2] * r + a[3] * s
                        white[64 + i] += b[0] * p + b[1] * q + b[2] * r + b[3] * s
                        white[128 + i] += c[0] * p + c[1] * q + c[2] * r + c[3] * s
                        white[192 + i] += d[0] * p + d[1] * q + d[2] * r + d[3] * s
                for i in range(64):
                    sums[i] += white[i] ** 2 + white[64 + i] ** 2 + white[128 + i] ** 2 + white[192 + i] ** 2
            for i in range(len(rows)):
                results[i, j] = factor * sums[i] + offsets[j]


@kernel(inline=True)
def _column(R: Matrix, f: int, n: int) -> tuple[float, float, float, float]:
    return R[f, n], R[f + 1, n], R[f + 2, n], R[f + 3, n]
