"""Support vector classifiers that choose the width of their radial kernel."""

import math

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.mapping import Trained
from prpy.algebra.routines import trainable
from prpy.algebra.support.options import Positive
from prpy.algebra.support.seeds import Seed, generator
from prpy.classifiers.neighbours.parzen import parzenc
from prpy.classifiers.svm.routines import nusvc
from prpy.data.sampling import drawn_rows
from prpy.evaluation.bestc import bestc
from prpy.linalg.arrays import Matrix, Vector
from prpy.linalg.distances import squared_distances

_PARZEN_SAMPLE, _SEARCH_SAMPLE = 1000, 2000  # objects: more would sharpen the width little, at quadratic cost
_FEWEST_TO_VALIDATE = 20  # objects of a class, below which cross-validation picks a width by luck


@trainable(role="classifier")
def pksvc(A: Dataset, alpha: Positive = 1, seed: Seed = None) -> Trained:
    """`nusvc('r', 3 * sqrt(2) * alpha * h)`, where h is the width that `parzenc` finds, on about 1,000 objects at most.

    It is a quick way to a good radial kernel, which is kept as `W.kernel`.

    Examples
    --------
    >>> gendatb(seed=2) * (gendatb(seed=1) * pksvc) * testc < 0.05
    True
    """
    return nusvc("r", 3 * math.sqrt(2) * alpha * parzenc.fit(_sample(A, _PARZEN_SAMPLE, seed)).h).fit(A)


@trainable(role="classifier")
def rbsvc(A: Dataset, sigma: Positive | None = None, seed: Seed = None) -> Trained:
    """`nusvc('r', sigma)`, by default with the width that `bestc` finds best. The kernel is kept as `W.kernel`.

    Ten widths are tried, on about 2,000 objects at most. They run from the largest distance to a nearest neighbour to
    the smallest distance to a farthest one, far outliers aside. If a class has under 20 objects, that is too few to
    cross-validate, and the width is that of `pksvc`.

    Examples
    --------
    >>> gendatb(seed=2) * (gendatb(seed=1) * rbsvc(seed=1)) * testc < 0.05
    True
    """
    if sigma is not None:
        return nusvc("r", sigma).fit(A)
    if A.classsizes.min() < _FEWEST_TO_VALIDATE:
        return pksvc.fit(A)
    sample = _sample(A, _SEARCH_SAMPLE, seed)
    best = bestc([nusvc("r", width) for width in _widths(sample.data)]).fit(sample).winner
    return best if sample is A else A * best.learner


def _sample(A: Dataset, size: int, seed: Seed) -> Dataset:
    return A if len(A) <= size else A[drawn_rows(A, size / len(A), generator(seed))]


def _widths(X: Matrix) -> Vector:
    D = squared_distances(X)
    nearest = D.min(axis=1, where=D > 0, initial=np.inf)
    if nearest[0] == np.inf:  # all objects are equal
        return np.ones(1)
    usual = nearest <= 100 * np.quantile(nearest, 0.95, method="lower")  # one outlier would set both ends of the range
    ends = nearest[usual].max(), D[usual].max(axis=1, where=usual, initial=0).min()
    return np.unique(np.geomspace(ends[0], ends[1], 10) ** 0.5)
