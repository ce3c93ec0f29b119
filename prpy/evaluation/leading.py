"""The first features of a dataset, for every number of them: slices of what is worked out once for all."""

import numpy as np

from prpy.algebra.affine import Affine
from prpy.algebra.dataset import Dataset
from prpy.algebra.deferred import Selected
from prpy.algebra.frozen import lazy
from prpy.linalg.arrays import Matrix, Vector, by_rows, frozen
from prpy.linalg.distances import typical_row
from prpy.linalg.moments import Moments


class Prefixes:
    """Hands out `Leading` datasets, and keeps what they share."""

    def __init__(self, A: Dataset) -> None:
        self.data = A

    def first(self, count: int) -> "Leading":
        """The first `count` features."""
        return Leading(self.data, np.arange(count))._with(prefixes=self)

    @lazy
    def centred(self) -> tuple[Vector, Matrix]:
        """A typical object, and the data's offsets from it after a column of ones."""
        X = self.data.data
        centre = np.nan_to_num(typical_row(X), posinf=0, neginf=0)
        offsets = np.ones((len(X), 1 + X.shape[1]), order="F")  # so that the first columns lie together
        np.subtract(X, centre, out=offsets[:, 1:])
        return centre, offsets


class Leading(Selected):
    """The first features of its parent."""

    prefixes: Prefixes

    @lazy
    def scores(self) -> Matrix:
        return frozen(self.parent.scores[:, : self.features.size])

    @lazy
    def moments(self) -> Moments:
        if not self._inherits:
            return super().moments
        M, k = self.parent.moments, self.features.size
        means, scatters = M.means[:, :k].copy(), M.scatters[:, :k, :k].copy()
        return Moments(M.lablist, M.prior, self.features.labels, M.counts, M.squares, means, scatters)

    def projected(self, affine: Affine) -> Matrix:
        """`affine.apply(data)` as one product, without a copy of the data."""
        (centre, offsets), k = self.prefixes.centred, self.features.size
        intercept = (centre[:k] - affine.centre) @ affine.weights + affine.offset
        weights = np.concatenate([intercept[None], affine.weights])
        return by_rows(
            lambda rows, out: np.matmul(rows, weights, out=out), offsets[:, : k + 1], len(intercept), 1 << 18
        )
