"""Densities that are sums of normal densities."""

from dataclasses import dataclass
from typing import Literal

from prpy.algebra.dataset import Dataset
from prpy.algebra.features import Features
from prpy.algebra.links import Link
from prpy.algebra.mapping import Trained
from prpy.algebra.options import Share
from prpy.algebra.routines import trainable
from prpy.classifiers.covariances import Regulariser
from prpy.classifiers.gaussian import Dimension, Gaussians, check_regularisation, class_gaussians
from prpy.linalg.arrays import Matrix
from prpy.linalg.scores import log_sums

__all__ = ["gaussm"]


@dataclass(frozen=True, eq=False)
class Mixture(Trained):
    """The sum of weighted normal densities, in one column."""

    components: Gaussians

    link = Link.EXP

    def apply(self, X: Matrix) -> Matrix:
        return log_sums(self.components.apply(X))

    def describe(self, A: Dataset) -> Features:
        return Features(1)


@trainable(role="transform", check=check_regularisation)
def gaussm(A: Dataset, components: Literal[1] = 1, r: Share = 0, s: Share = 0, dim: Dimension | None = None) -> Mixture:
    """The density of the data, in one column: the prior-weighted sum of a normal density for each class.

    Unlabelled data are one class. `r`, `s` and `dim` are those of `ldc`.

    Examples
    --------
    >>> (+(prdataset([0]) * (prdataset([-1, 0, 1]) * gaussm))).round(4)
    array([[0.3989]])
    """
    return Mixture(class_gaussians(A, Regulariser(r, s, dim), "gaussm"))
