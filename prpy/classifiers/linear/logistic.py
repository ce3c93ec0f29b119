"""Logistic classifiers."""

from dataclasses import dataclass

import numpy as np

from prpy.algebra.affine import Affine
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.links import Link
from prpy.algebra.mapping import Trained
from prpy.algebra.routines import trainable
from prpy.algebra.support.options import NotNegative, Positive
from prpy.classifiers.confidences import Linear
from prpy.classifiers.linear.likelihood import Design, Likelihood
from prpy.classifiers.linear.newton import SLIGHT_PENALTY, Fit, maximise
from prpy.linalg.arrays import Matrix, Vector
from prpy.linalg.products import centred, product
from prpy.linalg.scores import log_shares
from prpy.linalg.spectra import WideSpectrum, rank
from prpy.messages import warn


def raw_parameters(scores: Affine) -> Matrix:
    """A row for each score: its intercept, then its weights, in the units of the features."""
    return np.column_stack([scores.offset - scores.centre @ scores.weights, scores.weights.T])


@dataclass(frozen=True)
class Logistic(Linear):
    """A linear classifier whose scores are log odds."""

    @property
    def theta(self) -> Matrix:
        """The intercept and the weights of the second label's log odds. With more classes, a row for each."""
        theta = raw_parameters(self)
        return theta[1] if len(theta) == 2 else theta


@dataclass(frozen=True)
class Softmax(Trained):
    """Confidences in proportion to the exponentials of linear scores."""

    scores: Affine

    link = Link.EXP

    def apply(self, X: Matrix) -> Matrix:
        return log_shares(self.scores.apply(X))

    @property
    def theta(self) -> Matrix:
        """A row for each class: the intercept and the weights of its score."""
        return raw_parameters(self.scores)


def standard_units(A: Dataset) -> tuple[Vector, Vector]:
    """The centre and the factors that give each feature mean 0 and variance 1; a constant one gets the factor 0."""
    spread = A.spread
    deviations = np.sqrt(spread.total() / (len(A) - 1))
    return spread.centre(spread.counts), 1 / np.where(deviations > 0, deviations, np.inf)


class _Standardised:
    """A's standardised features. If there are more than objects, just the directions that the objects span."""

    def __init__(self, A: Dataset) -> None:
        self.centre, self.factors = standard_units(A)
        self.axes = None
        if len(A) > A.shape[1] or not self.factors.any():
            self.design = Design(A.data, self.centre, self.factors)
            return
        Z = centred(A.data, self.centre) * self.factors
        spectrum = WideSpectrum(Z)
        count = rank(spectrum.values)
        self.axes = spectrum.axes(np.arange(count))
        self.design = Design(product(Z, self.axes), np.zeros(count), np.ones(count))

    def affine(self, theta: Matrix) -> tuple[Vector, Matrix, Vector]:
        """The centre, weights and offset that give the scores of those parameters from the features themselves."""
        weights = theta[:, 1:].T if self.axes is None else self.axes @ theta[:, 1:].T
        return self.centre, np.ascontiguousarray(weights * self.factors[:, None]), theta[:, 0].copy()


@trainable(role="classifier")
def loglc(A: Dataset, penalty: NotNegative = 0) -> Logistic:
    """Logistic regression: the second label has the chance sigmoid(theta[0] + x . theta[1:]), by maximum likelihood.

    `W.theta` is in the units of the features. Stored priors shift the intercept. With more than two classes each is
    trained against the rest, so a row of confidences does not sum to 1; `logmlc` fits them together.

    Parameters
    ----------
    penalty
        It subtracts penalty * |w|**2 / 2 from the log-likelihood, where w is the weights on standardised features.
        If a hyperplane separates the classes, the likelihood alone has no maximum, and the penalty is then 0.001.

    Examples
    --------
    >>> W = prdataset([0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 1, 1]) * loglc
    >>> np.exp(W.theta).round(3)  # the odds at 0, and the factor by which they grow
    array([0.5, 4. ])
    """
    features, c = _Standardised(A), len(A.lablist)
    classes = slice(1 if c == 2 else 0, c)
    theta = _parameters("loglc", maximise(Likelihood(features.design, A.nlab, np.ones(c), softmax=False), penalty))
    if A.objects.prior is not None:
        prior, sizes = A.prior[classes].clip(1e-300, 1 - 1e-16), A.classsizes[classes]
        theta[:, 0] += np.log(prior / (1 - prior) * (len(A) - sizes) / sizes)
    return Logistic(*features.affine(np.concatenate([-theta, theta]) if c == 2 else theta))


@trainable(role="classifier")
def logmlc(A: Dataset, penalty: Positive = SLIGHT_PENALTY) -> Softmax:
    """Multinomial logistic regression: the confidences are the softmax of a linear score for each class.

    It maximises the log-likelihood, in which each class counts in proportion to its prior. `W.theta` has a row for
    each class: the intercept and the weights of its score, in the units of the features.

    Parameters
    ----------
    penalty
        It subtracts penalty * |w|**2 / 2, where w is all the weights on standardised features. The default is too
        slight to matter unless classes can be separated, when the likelihood alone has no maximum.

    Examples
    --------
    >>> A = iris()
    >>> print(round(A * (A * logmlc) * testc, 3))
    0.013
    """
    features, two = _Standardised(A), len(A.lablist) == 2
    likelihood = Likelihood(features.design, A.nlab, len(A) * A.prior / A.classsizes, softmax=True)
    # Two classes have the scores -s / 2 and s / 2, whose weights together have half the squared length of those of s.
    theta = _parameters("logmlc", maximise(likelihood, penalty / 2 if two else penalty))
    return Softmax(Affine(*features.affine(np.concatenate([-theta, theta]) / 2 if two else theta - theta.mean(axis=0))))


def _parameters(who: str, fit: Fit) -> Matrix:
    if not fit.converged:
        warn(f"{who} stopped before it converged. Give it a larger penalty, as in {who}(1), or fewer features.")
    return fit.theta
