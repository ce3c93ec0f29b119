"""The two mappings whose outputs can be deferred: their moments follow from those of their inputs."""

from dataclasses import dataclass

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.deferred import DataNeeded, Derived, Selected
from prpy.algebra.datasets.features import Features
from prpy.algebra.datasets.links import Link
from prpy.algebra.mapping import Trained
from prpy.algebra.support.frozen import lazy
from prpy.linalg.arrays import Indices, Matrix, Vector, frozen
from prpy.linalg.moments import Moments, Spread
from prpy.linalg.products import project


@dataclass(frozen=True, eq=False)
class Affine(Trained):
    """(x - centre) @ weights + offset. The centre is kept apart, so that data far from the origin lose no digits."""

    centre: Vector
    weights: Matrix  # (inputs, outputs), or a vector that stands for a diagonal matrix
    offset: Vector

    def apply(self, X: Matrix) -> Matrix:
        return project(X, self.centre, self.weights, self.offset)

    def after(self, first: "Affine") -> "Affine":
        """The one mapping that does `first` and then this."""
        a, b = first.weights, self.weights
        weights = a * b if b.ndim == 1 else a[:, None] * b if a.ndim == 1 else a @ b
        shift = first.offset - self.centre
        return Affine(first.centre, weights, (shift * b if b.ndim == 1 else shift @ b) + self.offset)

    def _fused(self, A: Dataset) -> "tuple[Affine, Dataset]":
        """Skip a deferred projection, unless merging the two matrices costs more than it saves."""
        if isinstance(A, Projected) and min(len(A), A.features.size) >= len(self.offset):
            return self.after(A.affine), A.parent
        return self, A

    def transform(self, A: Dataset) -> Dataset:
        affine, source = self._fused(A)
        return A.with_data(affine.apply(source.data), self.origin and self.origin.outputs, self.link)

    def defer(self, A: Dataset) -> Dataset:
        if A.chunks:
            return A.chunks.through(self)
        if self.link is not Link.IDENTITY:
            return self.transform(A)
        affine, source = self._fused(A)
        features = self.origin.outputs if self.origin else self.describe(A)
        return Projected(source, features, affine=affine, finite=True, objects=A.objects, trail=A.trail)

    def describe(self, A: Dataset) -> Features:
        return A.features if self.weights.ndim == 1 else Features(len(self.offset))


class Projected(Derived):
    """What an affine mapping makes of its parent."""

    affine: Affine

    @lazy
    def scores(self) -> Matrix:
        return frozen(self.affine.apply(self.parent.data))

    @lazy
    def moments(self) -> Moments:
        parent, affine = self.parent, self.affine
        if not parent.affords_moments:
            return super().moments
        moments = parent.moments.project(affine.centre, affine.weights, affine.offset)
        if parent.moments.supports(moments, affine.weights):
            return moments
        try:
            return super().moments
        except DataNeeded:
            return moments

    @lazy
    def spread(self) -> Spread:
        parent, affine = self.parent, self.affine
        if affine.weights.ndim == 1:
            return parent.spread.project(affine.centre, affine.weights, affine.offset)
        return self.moments.spread if parent.affords_moments else super().spread


@dataclass(frozen=True, eq=False)
class Columns(Trained):
    """A choice of features."""

    features: Indices

    def transform(self, A: Dataset) -> Dataset:
        return A.columns(self.features)

    def defer(self, A: Dataset) -> Dataset:
        return Selected(A, np.asarray(self.features))

    def describe(self, A: Dataset) -> Features:
        return A.features.select(self.features)
