"""Regressors that average the targets of nearby objects."""

import math
from dataclasses import dataclass

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import Features
from prpy.algebra.mapping import Trained
from prpy.algebra.routines import trainable
from prpy.algebra.support.options import Count, Positive
from prpy.classifiers.neighbours.knn import NeighbourRule, require_neighbours
from prpy.linalg.arrays import Indices, Matrix, Vector
from prpy.linalg.kernel_sums import NormalKernels, Sums
from prpy.linalg.neighbours.search import Metric, Neighbours
from prpy.regression.linear import targets_of

_PREDICTION = Features(1, role="regressor")


@dataclass(frozen=True)
class NeighbourMean(NeighbourRule):
    """The mean target of the k nearest training objects."""

    targets: Vector

    def apply(self, X: Matrix | None) -> Matrix:
        """The predictions for the rows of X; without X, for each training object by the others."""
        means = np.empty((len(self.data if X is None else X), 1))

        def average(queries: Indices, found: Neighbours) -> None:
            means[queries, 0] = np.einsum("ij->i", self.targets.take(found.rows)) / self.k

        self.search.collect(average, self.k, X)
        return means


def _knnr_without_each(A: Dataset, k: int, metric: Metric) -> Dataset | None:
    return A.with_data(NeighbourMean(A.data, k, metric, targets_of(A)).apply(None), _PREDICTION) if k < len(A) else None


@trainable(role="regressor", leave_one_out=_knnr_without_each)
def knnr(A: Dataset, k: Count = 3, metric: Metric = "euclidean") -> NeighbourMean:
    """Nearest-neighbour regression: the mean target of the k nearest objects. Ties and `metric` are as for `knnc`.

    Examples
    --------
    >>> +(prdataset([0.4]) * (gendatr([0, 1, 5], [10, 20, 90]) * knnr(2)))
    array([[15.]])
    """
    require_neighbours("knnr", k, len(A))
    return NeighbourMean(A.data, k, metric, targets_of(A))


@dataclass(frozen=True)
class KernelMean(Trained):
    """The mean of the training targets, weighted by a kernel."""

    data: Matrix
    targets: Vector
    h: float

    def apply(self, X: Matrix | None) -> Matrix:
        """The predictions for the rows of X; without X, for each training object by the others."""
        means = np.empty((len(self.data if X is None else X), 1))

        def average(queries: Indices, sums: Sums) -> None:
            means[queries, 0] = sums.weighted[0] / sums.relative[0, 0]

        deviation = np.array([self.h / math.sqrt(2)])
        NormalKernels(self.data, targets=self.targets).collect(average, deviation, np.arange(len(means)), X)
        return means


def _ksmoothr_without_each(A: Dataset, h: float) -> Dataset | None:
    return A.with_data(KernelMean(A.data, targets_of(A), h).apply(None), _PREDICTION) if len(A) > 1 else None


@trainable(role="regressor", leave_one_out=_ksmoothr_without_each)
def ksmoothr(A: Dataset, h: Positive = 1) -> KernelMean:
    """Kernel smoothing (Nadaraya and Watson): the mean of the targets, each weighted by exp(-distance**2 / h**2).

    Far from the data it tends to the target of the nearest object.

    Examples
    --------
    >>> +(prdataset([0.5, 1000]) * (gendatr([0, 1], [10, 20]) * ksmoothr))
    array([[15.],
           [20.]])
    """
    return KernelMean(A.data, targets_of(A), h)
