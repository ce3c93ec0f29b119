"""Classifiers that model each class by a normal density. Their outputs are the prior times that density."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from prpy.algebra.affine import Affine
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import class_columns
from prpy.algebra.datasets.links import Link
from prpy.algebra.mapping import Trained
from prpy.algebra.routines import trainable
from prpy.algebra.support.frozen import lazy
from prpy.algebra.support.options import Rule, Share
from prpy.classifiers.gaussian import leave_one_out as closed
from prpy.classifiers.gaussian.covariances import (
    Fitted,
    Regulariser,
    pooled_variances,
    pooling_weights,
    typical_variance,
    unused_directions,
)
from prpy.data.gaussians import class_centres
from prpy.features.distances import given_whiteners
from prpy.features.projections import Components, klm, pcam
from prpy.linalg.arrays import Indices, Mask, Matrix, Vector, frozen
from prpy.linalg.mahalanobis import DiagonalWhitener, Mahalanobis, Whitener, diagonal_whitener, linear_part
from prpy.linalg.moments import ClassMeans, Spread
from prpy.linalg.scatter import residuals
from prpy.messages import listing, warn

_NARROW = 128  # features, up to which a whole covariance is cheap however few the objects
_REDUNDANT = "some features are constant or follow from others (a singular covariance), so they are ignored."

Dimension = Annotated[float, Rule("a count, or a share between 0 and 1", lambda n: n > 0 and (n < 1 or not n % 1 > 0))]


@dataclass(frozen=True)
class Gaussians(Trained):
    """Weighted normal densities, one column each."""

    means: Matrix
    priors: Vector
    whiteners: tuple[Whitener, ...]  # one for each mean, or one for all

    link = Link.EXP

    @property
    def covs(self) -> Matrix:
        """The covariance in use for each class, as a (c, k, k) array."""
        c, k = self.means.shape
        return np.broadcast_to([whitener.covariance(k) for whitener in self.whiteners], (c, k, k))

    @lazy
    def _peaks(self) -> Vector:
        """The score at each mean."""
        log_dets = np.array([whitener.log_det for whitener in self.whiteners])
        with np.errstate(divide="ignore"):  # a prior may be 0
            return frozen(np.log(self.priors) - (log_dets + self.means.shape[1] * math.log(2 * math.pi)) / 2)

    @lazy
    def _linear(self) -> Affine | None:
        """Under one covariance, the scores but for a term that is the same in all columns."""
        whitener, *others = self.whiteners
        if others or isinstance(whitener, DiagonalWhitener):
            return None
        centre, slopes, intercepts = linear_part(self.means, whitener, -0.5, self._peaks)
        return Affine(centre, whitener.transposed(slopes).T, intercepts)

    @lazy
    def _log_densities(self) -> Mahalanobis:
        return Mahalanobis(self.means, self.whiteners, -0.5, self._peaks)

    def apply(self, X: Matrix) -> Matrix:
        return self._log_densities(X)

    def decide(self, A: Dataset) -> Indices | None:
        return None if self._linear is None else A.with_data(A._projected(self._linear)).winners()


class NormalModel(NamedTuple):
    """The trait of a classifier whose model on some of the features is a part of its model on all of them."""

    covariances: Callable[[Dataset], Matrix]  # one or one for each class, as matrices or as their diagonals
    cells: Callable[[int, int], int]  # their size, for so many classes and features
    uses_priors: bool = True


def check_regularisation(r: float, s: float, **_: Any) -> None:
    """The two shares cannot take more than the whole covariance."""
    if r + s > 1 + 1e-12:
        raise ValueError(f"The regularisers r and s may add up to 1 at most, but they are {r} and {s}.")


def _pooled_fit(A: Dataset, M: ClassMeans, usable: Mask, regulariser: Regulariser) -> Fitted:
    """The prior-weighted mean covariance of the usable classes."""
    weights = pooling_weights(M, usable)
    if A.is_wide(max(len(A), _NARROW) + 1):
        R = residuals(A.data, A.class_numbers(), M.means, np.sqrt(weights), np.arange(len(A)))
        if R.any():
            return regulariser.fit_wide(R)
    elif (covariance := M.within(weights)).any():
        return regulariser.fit(covariance, lambda: unused_directions(M))
    variance = typical_variance(M.means.var(axis=0))  # no class has any spread: what is left is the nearest mean
    return Fitted(diagonal_whitener(np.full(A.shape[1], variance)), singular=True)


def _classes(M: ClassMeans, chosen: Any) -> str:
    labels = M.lablist[chosen] if len(M.lablist) else []
    return f"class{'es' * (len(labels) > 1)} {listing(labels)}" if len(labels) else "the data"


def _warn_of_no_spread(who: str, M: ClassMeans, usable: Mask) -> None:
    if len(set(usable.tolist())) == 2:
        warn(f"{who}: there is no spread in {_classes(M, ~usable)}, so the other classes' covariance stands in.")


def _warn_of_repairs(who: str, A: Dataset, fits: Sequence[Fitted], whose: str, objects: float) -> None:
    if any(fit.singular for fit in fits):
        k = A.shape[1]
        cause = (
            f"{objects:.0f} objects are too few for {k} features"
            if objects <= k
            else "some features do not vary freely"
        )
        remedy = f"Regularise it, as in {who}(s=0.1), or reduce the features with pcam"
        warn(f"{who}: the covariance of {whose} is singular ({cause}), so the result may be poor. {remedy}.")
    elif any(fit.redundant for fit in fits):
        warn(f"{who}: {_REDUNDANT}")


def class_gaussians(A: Dataset, regulariser: Regulariser, who: str) -> Gaussians:
    """A normal density for each class, with its own covariance."""
    wide = A.is_wide(max(max(A.classsizes, default=len(A)), _NARROW) + 1)
    M = A.spread if wide else A.moments
    usable = (M.freedom > 0) & M.scatters.reshape(len(M.counts), -1).any(axis=1)
    if wide:
        roots = ((X - mean) / np.sqrt(max(n, 1)) for X, mean, n in zip(A.classes(), M.means, M.freedom, strict=True))
        own = [regulariser.fit_wide(R) for R, use in zip(roots, usable, strict=True) if use]
    else:
        filler = cache(lambda: unused_directions(M))
        own = [regulariser.fit(G, filler) for G, use in zip(M.covariances, usable, strict=True) if use]
    stand_in = None if usable.all() else _pooled_fit(A, A.pooled, usable, regulariser)
    fits: list[Any] = [own.pop(0) if use else stand_in for use in usable]
    singular = [fit.singular for fit in fits]
    _warn_of_no_spread(who, M, usable)
    _warn_of_repairs(who, A, fits, _classes(M, singular), M.counts[singular].min(initial=np.inf))
    return Gaussians(M.means, M.priors, tuple(fit.whitener for fit in fits))


def _left_out(closed_form: closed.ClosedForm, who: str, A: Dataset, r: float = 0, s: float = 0, dim: Any = None) -> Any:
    """The leave-one-out outputs of a classifier that ignores constant features. Regularising has no closed form."""
    D = None if r or s or dim else closed.densities(A, partial(closed.of_varying_features, closed_form))
    if D is not None and not A.spread.total().all():
        warn(f"{who}: {_REDUNDANT}")
    return D


@trainable(
    role="classifier",
    check=check_regularisation,
    leave_one_out=partial(_left_out, closed.pooled_covariance, "ldc"),
    normal_model=NormalModel(lambda A: (M := A.pooled).within(M.priors / M.freedom)[None], lambda c, k: k * k),
)
def ldc(A: Dataset, r: Share = 0, s: Share = 0, dim: Dimension | None = None) -> Gaussians:
    """Linear discriminant: normal densities that share one covariance G, the prior-weighted mean of the classes' own.

    If G is singular, its weakest directions are modelled as noise, with a warning.

    Parameters
    ----------
    r, s
        Regularisation: G becomes (1 - r - s) G + r diag(G) + s mean(diag(G)) I.
    dim
        Keep this many principal directions of G (below 1: this share of its variance), and model the rest as noise.

    Examples
    --------
    >>> A = iris()
    >>> A * (A * ldc) * testc
    0.02
    """
    M = A.pooled
    usable = M.freedom > 0
    fit = _pooled_fit(A, M, usable, Regulariser(r, s, dim, spare=len(usable)))
    _warn_of_no_spread("ldc", M, usable)
    _warn_of_repairs("ldc", A, [fit], "the classes", len(A))
    return Gaussians(M.means, M.priors, (fit.whitener,))


@trainable(
    role="classifier",
    check=check_regularisation,
    leave_one_out=partial(_left_out, closed.own_covariances, "qdc"),
    normal_model=NormalModel(lambda A: A.moments.covariances, lambda c, k: c * k * k),
)
def qdc(A: Dataset, r: Share = 0, s: Share = 0, dim: Dimension | None = None) -> Gaussians:
    """Quadratic discriminant: a normal density for each class, with its own covariance.

    A class needs more objects than there are features; if not, regularise. `r`, `s` and `dim` are those of `ldc`.

    Examples
    --------
    >>> (gendath(seed=1) * qdc).covs.shape
    (2, 2, 2)
    """
    return class_gaussians(A, Regulariser(r, s, dim), "qdc")


def _warn_of_borrowing(A: Dataset, S: Spread) -> None:
    if not S.scatters.all():
        j, f = np.argwhere(S.scatters == 0)[0]
        warn(f"udc: {A.features.title(f)} is constant in {_classes(S, [j])}, so it borrows variance from the others.")


def _udc_left_out(A: Dataset) -> Dataset | None:
    D = closed.densities(A, partial(closed.of_varying_features, closed.own_variances))
    if D is not None:
        _warn_of_borrowing(A, A.spread)
    return D


@trainable(
    role="classifier",
    leave_one_out=_udc_left_out,
    normal_model=NormalModel(lambda A: A.spread.covariances, lambda c, k: c * k),
)
def udc(A: Dataset) -> Gaussians:
    """Gaussian naive Bayes: a normal density for each class, with uncorrelated features.

    Where a feature is constant within a class of n objects, it gets 1/n of its pooled variance, with a warning.

    Examples
    --------
    >>> A = iris()
    >>> A * (A * udc) * testc
    0.04
    """
    S = A.spread
    variances = S.covariances
    if not variances.all():
        _warn_of_borrowing(A, S)
        pooled, varies = pooled_variances(S), variances.any(axis=0)
        divisors = np.where(variances.any(axis=1, keepdims=True) & varies, S.counts[:, None], 1)
        variances = np.where(variances > 0, variances, pooled / divisors)
    return Gaussians(S.means, S.priors, tuple(map(diagonal_whitener, variances)))


def nbayesc(means: Any, covs: Any = None) -> Gaussians:
    """The Bayes classifier for given normal densities. It needs no training.

    Parameters
    ----------
    means
        A row for each class. A dataset also gives the labels and the priors; otherwise these are 1, 2, ... and equal.
    covs
        One (k, k) covariance or a (c, k, k) array (default: the identity).

    Examples
    --------
    >>> np.array([0.9, 0.0]) * nbayesc([[0, 0], [2, 0]]) * labeld
    array([1])
    """
    centres = class_centres(means, "nbayesc")
    W = Gaussians(centres.data, centres.prior, tuple(given_whiteners(covs, centres, "nbayesc")))
    return W._ready("nbayesc", centres.features, class_columns(centres.lablist))


@trainable(role="classifier")
def klldc(A: Dataset, n: Components | None = None) -> Trained:
    """`klm(n) * ldc`: the linear discriminant on the leading directions within the classes.

    Examples
    --------
    >>> iris() * klldc(2)
    trained klldc(n=2) [4 -> 3]
    """
    return A * (klm(n) * ldc)


@trainable(role="classifier")
def pcldc(A: Dataset, n: Components | None = None) -> Trained:
    """`pcam(n) * ldc`: the linear discriminant on the leading principal components.

    Examples
    --------
    >>> (iris() * pcldc(2)).stages
    (trained pcam(n=2) [4 -> 2], trained ldc [2 -> 3])
    """
    return A * (pcam(n) * ldc)
