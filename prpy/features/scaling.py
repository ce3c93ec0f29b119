"""Shifting and scaling each feature."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from prpy.algebra.affine import Affine
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import Features
from prpy.algebra.mapping import Trained
from prpy.algebra.routines import trainable
from prpy.linalg.arrays import Matrix, Vector

Mode = Literal["mean", "c-mean", "variance", "c-variance", "2-sigma", "domain"]


@dataclass(frozen=True)
class Clipped(Trained):
    """A scaling whose outputs are kept between 0 and 1."""

    scaling: Affine

    def apply(self, X: Matrix) -> Matrix:
        return self.scaling.apply(X).clip(0, 1)

    def describe(self, A: Dataset) -> Features:
        return A.features


@trainable(role="transform")
def scalem(A: Dataset, mode: Mode = "c-mean") -> Trained:
    """Give (x - shift) / scale for each feature. A constant feature has scale 1.

    Parameters
    ----------
    mode
        'mean' subtracts the mean, and 'variance' also divides by the standard deviation. 'c-mean' subtracts the
        prior-weighted mean of the class means, and 'c-variance' also divides by the pooled deviation within classes.
        '2-sigma' maps two such deviations either side to [0, 1] and clips. 'domain' maps the range to [0, 1].

    Examples
    --------
    >>> A = prdataset([1, 2, 5])
    >>> (+(A * (A * scalem("domain")))).ravel()
    array([0.  , 0.25, 1.  ])
    """
    if mode == "domain":
        extremes = np.vstack(A.blocks().collect(lambda block: [block[0].min(axis=0), block[0].max(axis=0)]))
        return _scaling(extremes.min(axis=0), np.ptp(extremes, axis=0))
    S = A.spread
    centre = S.centre(S.counts if mode in ("mean", "variance") else S.priors)
    if mode in ("mean", "c-mean"):
        return _scaling(centre, np.ones(len(centre)))
    if mode == "variance":
        freedom = S.counts.sum() - S.squares.sum() / S.counts.sum()
        return _scaling(centre, np.sqrt(S.total() / (freedom or 1)))
    deviations = np.sqrt(S.priors @ S.covariances)
    return (
        _scaling(centre, deviations)
        if mode == "c-variance"
        else Clipped(_scaling(centre - 2 * deviations, 4 * deviations))
    )


def _scaling(shift: Vector, scale: Vector) -> Affine:
    return Affine(shift, 1 / np.where(scale > 0, scale, 1), np.zeros(len(shift)))
