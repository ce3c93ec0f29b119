"""A covariance in the form that applies fastest, and the Mahalanobis distances under it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prpy.linalg.arrays import Matrix, Vector, by_rows, frozen
from prpy.linalg.jit import kernel
from prpy.linalg.products import centred

FEW_FEATURES = 96  # beyond this a tile leaves the fastest cache, and BLAS wins


@dataclass(frozen=True, eq=False)
class Whitener:
    """Turns offsets from a mean into uncorrelated ones of variance 1."""

    log_det: float  # of the covariance

    def __call__(self, offsets: Matrix) -> Matrix:
        raise NotImplementedError

    def covariance(self, features: int) -> Matrix:
        """The covariance as a plain matrix."""
        root = np.linalg.inv(self(np.eye(features)))
        return root.T @ root


@dataclass(frozen=True, eq=False)
class DiagonalWhitener(Whitener):
    """For independent features."""

    factors: Vector

    def __call__(self, offsets: Matrix) -> Matrix:
        return offsets * self.factors


@dataclass(frozen=True, eq=False)
class FullWhitener(Whitener):
    """For any covariance G, with root @ root.T = inv(G)."""

    root: Matrix

    def __call__(self, offsets: Matrix) -> Matrix:
        return offsets @ self.root


@dataclass(frozen=True, eq=False)
class SubspaceWhitener(Whitener):
    """For independent noise plus a few directions of more variance. It never forms a features-by-features matrix."""

    factors: Vector
    axes: Matrix
    shrinkage: Vector

    def __call__(self, offsets: Matrix) -> Matrix:
        scaled = offsets * self.factors
        return scaled - (scaled @ self.axes * self.shrinkage) @ self.axes.T


def diagonal_whitener(variances: Vector) -> DiagonalWhitener:
    """For the covariance diag(variances)."""
    return DiagonalWhitener(float(np.log(variances).sum()), 1 / np.sqrt(variances))


def triangular_whitener(root: Matrix) -> FullWhitener:
    """For the covariance whose `inverse_root` is given."""
    return FullWhitener(-2 * float(np.log(root.diagonal()).sum()), root)


def subspace_whitener(noise: Vector, axes: Matrix, excess: Vector) -> Whitener:
    """For noise of those variances and, on features scaled to that noise, `excess` variance along orthonormal axes."""
    log_det = float(np.log(noise).sum() + np.log1p(excess).sum())
    whitener = SubspaceWhitener(log_det, 1 / np.sqrt(noise), np.ascontiguousarray(axes), 1 - 1 / np.sqrt(1 + excess))
    return FullWhitener(log_det, whitener(np.eye(len(noise)))) if len(noise) <= 2 * len(excess) + 32 else whitener


def mahalanobis(
    X: Matrix, means: Matrix, whiteners: Sequence[Whitener], factor: float = 1.0, offsets: Vector | None = None
) -> Matrix:
    """factor * (the squared distance of each object to each mean) + offsets, with one whitener or one for each mean."""
    c = len(means)
    offsets = frozen(np.zeros(c) if offsets is None else offsets)
    diagonals = [whitener.factors for whitener in whiteners if isinstance(whitener, DiagonalWhitener)]
    if len(diagonals) == len(whiteners) and (len(whiteners) == c or c <= 4):
        means, factors = frozen(means), np.array(diagonals * (c // len(diagonals)))
        return by_rows(lambda rows, out: _diagonal_distances(rows, means, factors, factor, offsets, out), frozen(X), c)
    if len(whiteners) < c:
        return _under_one_covariance(X, means, whiteners[0], factor, offsets)

    def fill(rows: Matrix, out: Matrix) -> None:
        out[:] = offsets
        for j, whiten in enumerate(whiteners):
            _add_squared_norms(whiten(centred(rows, means[j])), factor, out, j, j + 1)

    return by_rows(fill, X, c)


def _under_one_covariance(X: Matrix, means: Matrix, whiten: Whitener, factor: float, offsets: Vector) -> Matrix:
    """Whiten each object once. What differs between the means is then linear."""
    centre = np.sort(means, axis=0)[len(means) // 2]  # a median, which one far class does not drag along
    white_means = whiten(means - centre)
    slopes, intercepts = -2 * factor * white_means.T, factor * (white_means**2).sum(axis=1) + offsets

    def fill(rows: Matrix, out: Matrix) -> None:
        white = whiten(centred(rows, centre))
        np.matmul(white, slopes, out=out)
        out += intercepts
        _add_squared_norms(white, factor, out, 0, len(means))

    return by_rows(fill, X, len(means))


@kernel(reorder=True)
def _add_squared_norms(white: Matrix, factor: float, out: Matrix, first: int, end: int) -> None:
    for i in range(white.shape[0]):
        norm = 0.0
        for f in range(white.shape[1]):
            norm += white[i, f] * white[i, f]
        for j in range(np.uintp(first), np.uintp(end)):
            out[i, j] += factor * norm


@kernel(reorder=True)
def _diagonal_distances(X: Matrix, means: Matrix, factors: Matrix, factor: float, offsets: Vector, out: Matrix) -> None:
    """Works on 64 objects at a time, turned on their side, so that it vectorises for any number of features."""
    columns, sums = np.empty((X.shape[1], 64)), np.empty(64)
    for start in range(0, X.shape[0], 64):
        rows, results = X[start : start + 64], out[start : start + 64]
        for i in range(len(rows)):
            for f in range(X.shape[1]):
                columns[f, i] = rows[i, f]
        for j in range(len(means)):
            for i in range(64):
                sums[i] = 0.0
            for f in range(X.shape[1]):
                mean, scale = means[j, f], factors[j, f]
                for i in range(64):
                    white = (columns[f, i] - mean) * scale
                    sums[i] += white * white
            for i in range(len(rows)):
                results[i, j] = factor * sums[i] + offsets[j]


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
