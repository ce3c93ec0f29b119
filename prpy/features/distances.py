"""Matrices of distances between objects, and between classes."""

from typing import Any

import numpy as np

from prpy.algebra.datasets.convert import as_dataset
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import Features
from prpy.algebra.datasets.matching import matched
from prpy.algebra.training import training_set
from prpy.data.gaussians import given_covariances, mean_rows, one_per_class
from prpy.linalg.arrays import Matrix, require_memory
from prpy.linalg.distances import squared_distances
from prpy.linalg.mahalanobis import Mahalanobis, Whitener, triangular_whitener
from prpy.linalg.spectra import inverse_root, pseudo_inverse_root, sharp_directions


def columns_for(A: Dataset) -> Features:
    """One column for each of A's objects, labelled by its class."""
    return Features(len(A), A.labels if 0 < A.objects.labelled == len(A) else None)


def _matching(B: Dataset, A: Dataset, who: str) -> Dataset:
    """B, checked to have A's features."""
    if A.shape[1] != B.shape[1]:
        raise ValueError(f"{who} needs the same features on both sides, but got {B.shape[1]} and {A.shape[1]}.")
    A.require_numbers(who)
    return matched(B, A.features, who, raw=False)


def distm(B: Any, A: Any = None) -> Dataset:
    """The squared Euclidean distances: a row for each object of B, a column for each of A (default: B itself).

    Examples
    --------
    >>> +distm([[0, 0], [3, 4]])
    array([[ 0., 25.],
           [25.,  0.]])
    """
    B = as_dataset(B, copy=False)
    others = B if A is None else as_dataset(A, copy=False)
    B = _matching(B, others, "distm")
    what = f"distm of {len(B):,} by {len(others):,} objects"
    require_memory(len(B) * len(others), what, "Draw fewer with gendat; knnc and parzenc need no such matrix.")
    return B.with_data(squared_distances(B.data, None if others is B else others.data), columns_for(others))


def distmaha(B: Any, means: Any = None, covs: Any = None) -> Dataset:
    """Squared Mahalanobis distances: between the class means of B, or from each object of B to each of `means`.

    Between classes the covariance is the scatter within them over m - 1. Otherwise `covs` is one covariance, or one
    for each mean (default: the identity).

    Examples
    --------
    >>> (+distmaha(iris())).round()
    array([[  0.,  91., 182.],
           [ 91.,   0.,  17.],
           [182.,  17.,   0.]])
    """
    B = as_dataset(B, copy=False)
    if means is None:
        return _between_classes(training_set(B, "distmaha", "classifier"))
    centres = mean_rows(means, "distmaha")
    B = _matching(B, centres, "distmaha")
    distances = Mahalanobis(centres.data, given_whiteners(covs, centres, "distmaha"))(B.data)
    return B.with_data(np.maximum(distances, 0), columns_for(centres))


def given_whiteners(covs: Any, means: Dataset, who: str) -> list[Whitener]:
    """For covariances that a user gave."""
    roots: list[Any] = [inverse_root(G) for G in given_covariances(covs, *means.shape, who)]
    if any(root is None for root in roots):
        raise ValueError(f"{who} was given a singular covariance. Add a little to its diagonal, or drop features.")
    return [triangular_whitener(root) for root in roots]


def _between_classes(A: Dataset) -> Dataset:
    M = A.pooled
    covariance: Matrix = M.within(np.ones(len(M.counts))) / (M.counts.sum() - 1)
    root = inverse_root(covariance)
    if root is None:
        root = np.hstack([sharp_directions(covariance, M.means, M.counts), pseudo_inverse_root(covariance)])
    objects = one_per_class(M)
    return Dataset(squared_distances((M.means - M.means[0]) @ root), objects, Features(len(objects), M.lablist))
