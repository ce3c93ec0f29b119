"""Fixed mappings of each value or each row."""

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.links import Link
from prpy.algebra.routines import fixed
from prpy.algebra.support.options import Positive
from prpy.linalg.arrays import Matrix
from prpy.linalg.distances import normalised_rows


@fixed(elementwise=True)
def sigm(A: Dataset, scale: Positive = 1) -> Dataset:
    """The sigmoid 1 / (1 + exp(-x / scale)) of each value.

    Examples
    --------
    >>> (+(prdataset([[0, 2]]) * sigm)).round(3)
    array([[0.5  , 0.881]])
    """
    return A.with_data(A.data / scale, A.features, Link.SIGMOID)


@fixed(elementwise=True)
def invsigm(A: Dataset) -> Matrix:
    """log(x) - log(1 - x) of each confidence, kept finite at 0 and 1. It recovers a classifier's discriminants.

    Examples
    --------
    >>> +(prdataset([[-50, 2]]) * sigm * invsigm)
    array([[-50.,   2.]])
    """
    tiny = np.finfo(float).tiny
    if A.link is Link.SIGMOID:
        return np.nan_to_num(A.scores, neginf=np.log(tiny))
    X = A.data
    if X.size and not 0 <= X.min() <= X.max() <= 1 + 1e-12:
        raise ValueError(
            f"invsigm needs values from 0 to 1, not from {X.min():.3g} to {X.max():.3g}. Put classc in front."
        )
    rest = -np.expm1(A.scores) if A.link is Link.EXP else 1 - X
    return np.log(X + tiny) - np.log(np.maximum(rest, 0) + tiny)


@fixed
def normm(A: Dataset, p: Positive = 1) -> Matrix:
    """Divide each row by its p-norm, sum(abs(x) ** p) ** (1 / p). A row of zeros stays as it is.

    Examples
    --------
    >>> +(prdataset([[3, 4]]) * normm(2))
    array([[0.6, 0.8]])
    """
    return normalised_rows(A.data, p)
