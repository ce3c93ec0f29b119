"""Turning discriminants into confidences, by a fitted sigmoid."""

from dataclasses import dataclass

import numpy as np

from prpy.algebra.affine import Affine
from prpy.algebra.dataset import Dataset
from prpy.algebra.features import Features
from prpy.algebra.links import Link
from prpy.algebra.mapping import Trained
from prpy.algebra.training import training_set
from prpy.linalg.arrays import Matrix, Vector
from prpy.linalg.sigmoid import sigmoid_scales
from prpy.messages import counted

__all__ = ["cnormc"]

_BOTH_SIDES = np.array([1.0, -1.0])


@dataclass(frozen=True, eq=False)
class Linear(Affine):
    """A linear classifier: each class's confidence is the sigmoid of its column."""

    link = Link.SIGMOID


@dataclass(frozen=True, eq=False)
class Squashed(Trained):
    """The confidences sigmoid(s * d) and sigmoid(-s * d), for a discriminant d that is positive for the first class."""

    discriminant: Trained
    scale: float

    link = Link.SIGMOID

    def apply(self, X: Matrix) -> Matrix:
        return self.discriminant.apply(X)[:, :1] * (self.scale * _BOTH_SIDES)


def fitted_scales(D: Dataset, shared: bool = False) -> Vector:
    """The sigmoid's scale for each column j of training discriminants, which is for class j against the rest."""
    return sigmoid_scales(D.blocks(), D.prior, shared)


def sigmoid_scaled(discriminants: Affine, A: Dataset, shared: bool = False) -> Linear:
    """The classifier of linear discriminants: one for each class, or a single one for the first of two."""
    scales = fitted_scales(discriminants.defer(A), shared)
    factors = scales * _BOTH_SIDES if len(scales) == 1 else scales
    return Linear(discriminants.centre, discriminants.weights * factors, discriminants.offset * factors)


def squashed(discriminant: Trained, A: Dataset) -> Squashed:
    """The two-class classifier of any discriminant, whose first column of scores is positive for the first class."""
    return Squashed(discriminant, float(fitted_scales(A.with_data(discriminant.apply(A.data)[:, :1]))[0]))


def cnormc(W: Trained, A: Dataset) -> Trained:
    """Fit the steepness of a two-class discriminant's sigmoid to A, by maximum likelihood. The boundary stays.

    W is a two-class classifier with sigmoid outputs, or any mapping whose first output is positive for the first class.

    Examples
    --------
    >>> W = gendats(seed=1) * fisherc
    >>> cnormc(W, gendats([500, 500], seed=2))
    trained cnormc(fisherc) [2 -> 2]
    """
    A = training_set(A, "cnormc", "classifier")
    if not isinstance(W, Trained) or len(A.lablist) != 2 or (outputs := A.sample() * W).shape[1] > 2:
        raise ValueError(
            f"cnormc needs a trained discriminant and two classes, not {W!r} and {counted(len(A.lablist), 'class')}."
        )
    if outputs.link is Link.EXP or (outputs.link is Link.IDENTITY and outputs.features.role == "classifier"):
        raise ValueError(
            f"cnormc needs a discriminant, which {W.name} does not give. Use cnormc(W * classc * invsigm * sigm, A)."
        )
    return squashed(W, A).ready(f"cnormc({W.name})", A.features, Features(2, A.lablist, role="classifier"))
