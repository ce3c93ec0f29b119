"""Naive Bayes: a class's density is the product of a density for each feature."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prpy.algebra.dataset import Dataset
from prpy.algebra.features import Features
from prpy.algebra.links import Link
from prpy.algebra.mapping import Trained, Untrained
from prpy.algebra.objects import Objects
from prpy.algebra.options import Count
from prpy.algebra.routines import trainable
from prpy.features.categorical import category_counts
from prpy.linalg.arrays import LARGEST, Indices, Matrix, Vector, require_memory
from prpy.linalg.histograms import bin_counts, finite_ranges, level_ties, summed_entries

__all__ = ["naivebc"]

_NO_DENSITY = "naivebc needs a number of bins or a density, such as parzenm or gaussm, but {} is no density."


@dataclass(frozen=True, eq=False)
class NaiveBayes(Trained):
    """Histograms for some features, and for others a trained density for each class."""

    priors: Vector
    lows: Vector
    spans: Vector
    starts: Indices  # feature f has the rows starts[f] up to starts[f + 1] of `logs`
    logs: Matrix  # (bins, classes): the logarithms of the histograms' heights
    densities: tuple[tuple[int, tuple[Trained, ...]], ...]  # a feature, and its density in each class

    link = Link.EXP

    def apply(self, X: Matrix) -> Matrix:
        with np.errstate(divide="ignore"):  # a prior may be 0
            scores = summed_entries(X, self.lows, self.spans, self.starts, self.logs, np.log(self.priors))
        for f, densities in self.densities:
            known = np.flatnonzero(abs(X[:, f]) <= LARGEST)
            values = _one_feature(X[known, f])
            for j, W in enumerate(densities):
                D = W.map(values)
                scores[known, j] += D.link.logs(D.scores)[:, 0]
        level_ties(scores)
        return scores


def _check_density(bins: Any) -> None:
    if isinstance(bins, Untrained) and bins.role not in (None, "transform"):
        raise ValueError(_NO_DENSITY.format(bins))


@trainable(role="classifier", raw=True, check=_check_density)
def naivebc(A: Dataset, bins: Count | Untrained = 10) -> NaiveBayes:
    """Naive Bayes: the prior times the product, over the features, of a histogram for each class.

    A numeric feature's range is cut into N equal bins, whose heights are (count + 1) / (m_j + N) / width; values
    outside it fall in the end bins. A categorical feature has a bin of width 1 for each value. Constant features,
    missing values and new categories are left out of the product. Gaussian naive Bayes is `udc`.

    Parameters
    ----------
    bins
        N, or an untrained density such as `parzenm`, which then takes the place of the numeric features' histograms.

    Examples
    --------
    >>> W = golf()[:, ["Outlook", "Windy"]] * naivebc
    >>> (+(prdataset([["sunny", "true"], ["foggy", None]]) * W * classc)).round(3)
    array([[0.636, 0.364],
           [0.357, 0.643]])
    """
    categories, (lows, highs) = category_counts(A.features), finite_ranges(A.data)
    categorical, varies = categories > 0, highs > lows
    sizes = np.where(categorical, categories, bins if isinstance(bins, int) else 0) * varies
    lows, spans = np.where(categorical, -0.5, lows), np.where(categorical, categories, highs - lows)
    require_memory(5 * sizes.sum(dtype=float) * len(A.lablist), "naivebc", "Use fewer bins.")
    starts = np.append(0, sizes.cumsum())
    counts = bin_counts(A.data, A.nlab, len(A.lablist), lows, spans, starts)

    feature = np.repeat(np.arange(len(sizes)), sizes)  # of each bin
    used = (counts.any(axis=1) | ~categorical[feature])[:, None]  # a category without objects is as good as new
    running = np.vstack([np.zeros(counts.shape[1]), (counts + used).cumsum(axis=0)])
    totals = np.diff(running[starts], axis=0)[feature]
    logs = used * np.log((counts + 1) / totals * (sizes[feature] / spans[feature])[:, None])

    numeric = np.flatnonzero(varies & ~categorical).tolist()
    densities = () if isinstance(bins, int) else tuple((f, _densities(A, f, bins)) for f in numeric)
    return NaiveBayes(A.prior, lows, spans, starts, logs, densities)


def _one_feature(values: Vector) -> Dataset:
    return Dataset(values[:, None], Objects.unlabelled(len(values)), Features(1))


def _densities(A: Dataset, f: int, U: Untrained) -> tuple[Trained, ...]:
    """The density of one feature in each class. A class that has no known value takes that of all."""
    column = A.data[:, f]
    known = abs(column) <= LARGEST
    own = (column[known & (A.nlab == j)] for j in range(len(A.lablist)))
    densities = tuple(U.fit(_one_feature(values if len(values) else column[known])) for values in own)
    tried = densities[0].map(_one_feature(np.quantile(column[known], [0, 1]))).data
    if tried.shape[1] != 1 or tried.min() < 0:
        raise ValueError(_NO_DENSITY.format(U))
    return densities
