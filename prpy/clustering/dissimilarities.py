"""Clustering from a square matrix of dissimilarities, which is used as it is: `distm` gives squared distances."""

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.routines import sink
from prpy.algebra.support.options import Count
from prpy.algebra.support.seeds import Seed, generator
from prpy.classifiers.centroids import check_cluster_count
from prpy.linalg.arrays import Indices, Matrix
from prpy.linalg.kcentres import k_centres, seek_modes
from prpy.messages import counted


def dissimilarities(D: Dataset, who: str) -> Matrix:
    """The matrix, if it can be one of dissimilarities."""
    m, columns = D.shape
    hint = f"For the objects of a dataset A, write {who}(distm(A))."
    if m != columns or m == 0:
        raise ValueError(f"{who} needs a square matrix of dissimilarities, but this one is {m} by {columns}. {hint}")
    D.require_numbers(who)
    X = D.data
    if (lowest := X.min()) < 0 and lowest < -1e-9 * X.max():  # less is rounding, as in 1 - correlation
        raise ValueError(f"{who} needs dissimilarities from 0 up, but these go down to {lowest:.3g}. {hint}")
    if X.diagonal().all() and X.diagonal().min() > X.mean():
        raise ValueError(f"{who} needs dissimilarities, but here each object is far from itself. {hint}")
    return X if lowest >= 0 else X.clip(0)


@sink
def kcentres(D: Dataset, k: Count = 1, n: Count = 1, seed: Seed = None) -> Indices:
    """k-centres: each object's cluster, from 0, such that no object is far from the object at its cluster's centre.

    From k random objects, it gives each object to the nearest centre and moves each centre to the member whose
    farthest fellow is nearest, until none moves. Of n such tries it keeps that with the smallest largest distance.

    Examples
    --------
    >>> kcentres(distm([0, 1, 2, 10, 11]), 2, n=10)
    array([0, 0, 0, 1, 1])
    """
    X = dissimilarities(D, "kcentres")
    check_cluster_count("kcentres", k, D)
    return in_order_of_appearance(k_centres(X, k, n, generator(seed)).clusters)


@sink
def modeseek(D: Dataset, k: Count = 10) -> Indices:
    """Mode seeking: each object's cluster, from 0, found by climbing to a peak of the k-nearest-neighbour density.

    An object's radius is the distance to the last of its k nearest objects, itself included. It points to the one
    within that radius whose own is least. Objects whose pointers end at the same object form a cluster.
    A larger k gives fewer clusters.

    Examples
    --------
    >>> modeseek(distm([0, 1, 2, 10, 11, 12]), 3)
    array([0, 0, 0, 1, 1, 1])
    """
    X = dissimilarities(D, "modeseek")
    if k > len(X):
        raise ValueError(f"modeseek cannot find {k} neighbours among {counted(len(X), 'object')}. Use a smaller k.")
    return in_order_of_appearance(seek_modes(X, k).clusters)


def in_order_of_appearance(clusters: Indices) -> Indices:
    """The same clusters, numbered from 0 by their first objects."""
    _, firsts, places = np.unique(clusters, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[places]
