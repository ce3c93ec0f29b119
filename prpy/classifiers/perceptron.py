"""Rosenblatt's perceptron."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from prpy.algebra.affine import Affine
from prpy.algebra.dataset import Dataset
from prpy.algebra.links import Link
from prpy.algebra.mapping import Trained
from prpy.algebra.options import Count, Numbers, Positive
from prpy.algebra.routines import trainable
from prpy.algebra.seeds import Seed, generator
from prpy.classifiers.discriminants import Linear, sigmoid_scaled
from prpy.classifiers.logistic import standard_units
from prpy.classifiers.multiclass import signs_against_rest
from prpy.linalg.arrays import Matrix
from prpy.linalg.perceptron import perceptron
from prpy.linalg.products import centred
from prpy.linalg.scores import log_shares, log_sigmoid
from prpy.linalg.threads import in_threads

__all__ = ["perlc"]


@dataclass(frozen=True, eq=False)
class SharedSigmoids(Trained):
    """The confidences of a linear classifier, divided by their sum."""

    logits: Linear

    link = Link.EXP

    def apply(self, X: Matrix) -> Matrix:
        return log_shares(log_sigmoid(self.logits.apply(X)))


@trainable(role="classifier")
def perlc(
    A: Dataset,
    max_iter: Count = 1000,
    eta: Positive = 0.1,
    init: Numbers | None = None,
    mode: Literal["batch", "seq"] = "batch",
    seed: Seed = None,
) -> Linear | SharedSigmoids:
    """The perceptron on standardised features: each pass adds eta * y * (1, x) to the weights for each error.

    It ends when no errors are left, or after `max_iter` passes, as it must if the classes overlap. It keeps the weights
    that had the fewest errors. Confidences, and more than two classes, are as for `svc`.

    Parameters
    ----------
    init
        The first weights, intercept first, on the standardised features and positive for the first class.
        By default they are small and random.
    mode
        With 'seq', a pass corrects for only one of the errors.

    Examples
    --------
    >>> A = seldat(iris(), ["setosa", "virginica"])
    >>> A * (A * perlc) * testc == 0
    True
    """
    (centre, factors), signs = standard_units(A), signs_against_rest(A)
    columns = np.ones((A.shape[1] + 1, len(A)))
    np.multiply(centred(A.data, centre).T, factors[:, None], out=columns[1:])
    if init is not None and np.shape(init) != (len(columns),):
        raise ValueError(f"perlc needs {len(columns)} first weights, an intercept and one for each feature.")
    shape = len(signs), len(columns)
    starts = generator(seed).normal(0, 0.01, shape) if init is None else np.full(shape, init, float)
    theta = np.array(
        in_threads(
            lambda j: perceptron(columns, signs[j], starts[j], eta, max_iter, mode == "batch"), range(len(signs))
        )
    )
    W = sigmoid_scaled(Affine(centre, (theta[:, 1:] * factors).T, theta[:, 0]), A)
    return W if len(signs) == 1 else SharedSigmoids(W)
