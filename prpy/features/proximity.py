"""Proximities to the training objects as features. They also serve as the kernels of support vector machines."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from prpy.algebra.dataset import Dataset
from prpy.algebra.features import Features
from prpy.algebra.mapping import Trained
from prpy.algebra.options import Numbers, Positive, Rule
from prpy.algebra.routines import trainable
from prpy.features.distances import columns_for
from prpy.linalg.arrays import Matrix, Vector
from prpy.linalg.proximities import KINDS, proximities
from prpy.messages import counted, listing

__all__ = ["proxm"]

Kind = Annotated[
    str, Rule(f"one of {listing(KINDS.values(), 20)}, or its letter", lambda kind: kind in {*KINDS, *KINDS.values()})
]


def letter(kind: str) -> str:
    """The letter of a kind of proximity."""
    return next(letter for letter, name in KINDS.items() if kind in (letter, name))


@dataclass(frozen=True, eq=False)
class Proximities(Trained):
    """One column for each stored object."""

    objects: Matrix
    kind: str
    p: float
    weights: Vector | None

    def apply(self, X: Matrix) -> Matrix:
        return proximities(X if self.weights is None else X * self.weights, self.objects, self.kind, self.p)

    def describe(self, A: Dataset) -> Features:
        return columns_for(A)


@trainable(role="transform")
def proxm(A: Dataset, kind: Kind = "d", p: Positive = 1, weights: Numbers | None = None) -> Proximities:
    """Map each object x to its proximities to the training objects y. Below, D is their Euclidean distance.

    Parameters
    ----------
    kind
        'd' distance: D**p; 'm' minkowski: the p-norm of x - y; 'c' city-block; 'e' exponential: exp(-D / p);
        'r' radial_basis: exp(-D**2 / p**2); 'p' polynomial: (x.y + 1)**p; 'h' homogeneous: (x.y)**p;
        's' sigmoid: that of x.y / p; 'o' cosine: 1 less the cosine; 'n' ndiff: the number of unequal features;
        'g' hellinger: the distance between the square roots.
    weights
        A factor for each feature, applied first.

    Examples
    --------
    >>> +(prdataset([[3, 4]]) * proxm(prdataset([[0, 0], [3, 0]]), "d"))
    array([[5., 4.]])
    """
    if weights is None:
        return Proximities(A.data, letter(kind), p, None)
    factors = np.array(weights, dtype=float).ravel()
    if len(factors) != A.shape[1]:
        raise ValueError(
            f"proxm needs one weight for each of the {counted(A.shape[1], 'feature')}, not {len(factors)}."
        )
    return Proximities(A.data * factors, letter(kind), p, factors)
