"""The criteria that are distances between the class means."""

import numpy as np

from prpy.algebra.dataset import Dataset
from prpy.classifiers.covariances import pooling_weights
from prpy.linalg.arrays import Indices, Matrix, Vector, frozen, require_memory
from prpy.linalg.scatter import residuals
from prpy.linalg.spectra import inverse_root, pseudo_inverse_root
from prpy.linalg.subsets import blocks_of, quadratic_forms
from prpy.linalg.threads import in_threads, tiles
from prpy.messages import warn

SCATTER_CRITERIA = ("eucl-s", "eucl-m", "maha-s", "maha-m", "in-in")


class Scatter:
    """Each is the sum, or the least, of v' inv(S) v over some vectors v, with S the identity or a pooled covariance."""

    def __init__(self, A: Dataset, crit: str, who: str) -> None:
        (m, k), euclidean = A.shape, crit.startswith("eucl")
        wide = k > m and not A.summarised
        M = A.spread if euclidean or wide else A.pooled
        self.who, self.reduce = who, np.min if crit.endswith("-m") else np.sum
        self.vectors = frozen(_vectors(M.means, crit).T)
        self.covariance: Matrix | None = None
        self.residuals: Matrix | None = None  # for wide data, whose covariance is never formed as a whole
        if not euclidean:
            c, objects = len(M.counts), M.counts.sum()
            weights = pooling_weights(M, M.freedom > 0) if crit == "in-in" else np.full(c, 1 / (objects - 1))
            if wide:
                self.residuals = frozen(residuals(A.data, A.nlab, M.means, np.sqrt(weights), np.arange(m)).T)
            else:
                self.covariance = M.within(weights)

    def batch(self, subsets: Indices) -> Vector:
        """The values, with NaN where S is close to singular."""
        size, objects = subsets.shape[1], 0 if self.residuals is None else self.residuals.shape[1]
        runs = tiles(len(subsets), size * (size + self.vectors.shape[1] + objects), 1 << 18, least=1)
        return np.concatenate(in_threads(lambda run: self.reduce(self._forms(subsets[run]), axis=1), runs))

    def single(self, subset: Indices) -> float:
        """The value of a subset for which S may be singular."""
        [S] = self._blocks(subset[None])
        if (root := inverse_root(S)) is None:
            warn(f"{self.who}: the covariance within the classes is singular, so its pseudo-inverse is used.")
            root = pseudo_inverse_root(S)
        return float(self.reduce(((root.T @ self.vectors[subset]) ** 2).sum(axis=0)))

    def _forms(self, subsets: Indices) -> Matrix:
        if self.covariance is None and self.residuals is None:
            return (self.vectors[subsets] ** 2).sum(axis=1)
        return quadratic_forms(self._blocks(subsets), self.vectors, subsets)

    def _blocks(self, subsets: Indices) -> Matrix:
        if self.residuals is None:
            return blocks_of(np.asarray(self.covariance), subsets)
        rows = self.residuals[subsets]
        return rows @ rows.transpose(0, 2, 1)


def _vectors(means: Matrix, crit: str) -> Matrix:
    c, k = means.shape
    if crit.endswith("-m"):
        require_memory(2 * c * c * k, f"The criterion {crit!r} for all pairs of {c:,} classes", "Use a sum instead.")
        first, second = np.triu_indices(c, 1)
        return means[first] - means[second]
    offsets = means - means[0]
    # The sum over all pairs is c times the sum of the squared offsets from the centre.
    return (offsets - offsets.mean(axis=0)) * np.sqrt(1 / (c - 1) if crit == "in-in" else c)
