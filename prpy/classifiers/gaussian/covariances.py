"""From a class's scatter to a covariance that can be inverted: regularising it, and repairing it if it is singular."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from prpy.linalg.arrays import Mask, Matrix, Vector, require_memory
from prpy.linalg.mahalanobis import Whitener, subspace_whitener, triangular_whitener
from prpy.linalg.moments import ClassMeans, Spread
from prpy.linalg.products import gram
from prpy.linalg.spectra import SINGULAR, WideSpectrum, correlations, inverse_root, rank, spectrum


class Fitted(NamedTuple):
    """A usable covariance, and what was wrong with the estimate."""

    whitener: Whitener
    singular: bool = False
    redundant: bool = False  # singular only because the features themselves are


class Regulariser(NamedTuple):
    """The options that the Gaussian classifiers share."""

    r: float = 0
    s: float = 0
    dim: float | None = None
    spare: int = 1  # a singular covariance keeps its rank less this many directions; the others estimate the noise

    def _added_variances(self, variances: Vector) -> Vector:
        return self.r * variances + self.s * variances.mean()

    def regularised(self, G: Matrix) -> Matrix:
        """(1 - r - s) G + r diag(G) + s mean(diag(G)) I."""
        return (1 - self.r - self.s) * G + np.diag(self._added_variances(G.diagonal())) if self.r or self.s else G

    def fit(self, G: Matrix, filler: Callable[[], Matrix] | None = None) -> Fitted:
        """The whitener of the covariance G. `filler` gives variance for the directions in which no data vary at all."""
        G = self.regularised(G)
        if self.dim is None or self.dim >= len(G):
            if (root := inverse_root(G)) is not None:
                return Fitted(triangular_whitener(root))
            if filler and (root := inverse_root(G + filler())) is not None:
                return Fitted(triangular_whitener(root), redundant=True)
        values, axes = spectrum(G)
        return self._subspace_model(values, lambda count: axes[:, :count], len(G))

    def fit_wide(self, R: Matrix) -> Fitted:
        """The whitener of the covariance R.T @ R of few objects, which is not formed if that can be avoided."""
        k = R.shape[1]
        if not (self.r or self.s):
            wide = WideSpectrum(R)
            return self._subspace_model(wide.values, lambda count: wide.axes(np.arange(count)), k)
        noise = self._added_variances(np.einsum("ij,ij->j", R, R))
        if (self.dim is not None and self.dim < k) or not noise.all():
            require_memory(6 * k * k, f"A {k:,} by {k:,} covariance", "Use s above 0 without dim, or pcam.")
            return self.fit(gram(R))
        wide = WideSpectrum(R * np.sqrt((1 - self.r - self.s) / noise))
        kept = np.arange(rank(wide.values))
        return Fitted(subspace_whitener(noise, wide.axes(kept), wide.values[kept]))

    def _subspace_model(self, values: Vector, leading_axes: Callable[[int], Matrix], k: int) -> Fitted:
        """Keep the leading directions, and add the mean variance of the others in all directions."""
        dim, singular = self.dim, self.dim is None or self.dim >= k
        if dim is None or singular:
            kept = min(max(rank(values) - self.spare, 1), k - 1)
        else:
            kept = min(int(dim if dim >= 1 else np.sum(values.cumsum() <= dim * values.sum())), rank(values) - 1)
        noise = max(values[kept:].sum() / (k - kept), SINGULAR * values[0])
        return Fitted(subspace_whitener(np.full(k, noise), leading_axes(kept), values[:kept] / noise), singular)


def unused_directions(M: ClassMeans) -> Matrix:
    """A covariance for just the directions in which all objects agree: constant, repeated or summed features.

    Added to every class alike, it leaves the posteriors as they would be without those features.
    """
    total = M.total() / M.counts.sum()
    values, axes = spectrum(correlations(total))
    variances = total.diagonal()
    unused = (
        axes[:, values < SINGULAR] * np.sqrt(np.where(variances > 0, variances, typical_variance(variances)))[:, None]
    )
    return unused @ unused.T


def typical_variance(variances: Vector) -> float:
    """A variance for where there is none, that scales with the data."""
    return float(variances.mean()) or 1.0


def pooling_weights(M: ClassMeans, usable: Mask) -> Vector:
    """What each class's scatter weighs in the prior-weighted mean covariance of the usable classes."""
    priors = M.priors * usable
    priors = priors if priors.any() else usable.astype(float)
    return priors / (priors.sum() or 1) / np.where(usable, M.freedom, 1)


def pooled_variances(S: Spread) -> Vector:
    """Each feature's variance within the classes. One that has none gets a trace of that between them."""
    pooled = S.within(pooling_weights(S, S.freedom > 0))
    if pooled.all():
        return pooled
    total = S.total() / S.counts.sum()
    if not pooled.any():
        return np.full(len(pooled), typical_variance(total))
    return np.where(pooled > 0, pooled, np.where(total > 0, SINGULAR * total, typical_variance(total)))
