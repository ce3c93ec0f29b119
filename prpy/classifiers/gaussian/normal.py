"""Classifiers that model each class by a normal density. Their outputs are the prior times that density."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any

import numpy as np

from prpy.algebra.affine import Affine, Projected
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.deferred import Decided
from prpy.algebra.datasets.features import Features
from prpy.algebra.datasets.links import Link
from prpy.algebra.mapping import Trained
from prpy.algebra.routines import trainable
from prpy.algebra.support.frozen import lazy
from prpy.algebra.support.options import Rule, Share
from prpy.classifiers.gaussian.covariances import (
    Fitted,
    Regulariser,
    pooled_variances,
    pooling_weights,
    typical_variance,
    unused_directions,
)
from prpy.classifiers.gaussian.leave_one_out import (
    ClosedForm,
    densities,
    of_varying_features,
    own_covariances,
    own_variances,
    pooled_covariance,
)
from prpy.data.gaussians import class_centres
from prpy.evaluation.curves import Leading
from prpy.features.distances import given_whiteners
from prpy.features.projections import Components, klm, pcam
from prpy.linalg.arrays import Mask, Matrix, Vector, frozen
from prpy.linalg.distances import typical_row
from prpy.linalg.mahalanobis import (
    FEW_FEATURES,
    FullWhitener,
    Whitener,
    diagonal_whitener,
    mahalanobis,
    padded_roots,
    quadratics,
)
from prpy.linalg.moments import ClassMeans, Spread
from prpy.linalg.scatter import residuals
from prpy.linalg.scores import row_winners
from prpy.messages import listing, warn

__all__ = ["klldc", "ldc", "nbayesc", "pcldc", "qdc", "udc"]

_REDUNDANT = "some features are constant or follow from others (a singular covariance), so they are ignored."

Dimension = Annotated[float, Rule("a count, or a share between 0 and 1", lambda n: n > 0 and (n < 1 or not n % 1 > 0))]


@dataclass(frozen=True, eq=False)
class LogLinear(Affine):
    """Outputs whose logarithms are linear."""

    link = Link.EXP

    def transform(self, A: Dataset) -> Dataset:
        source = A.parent if isinstance(A, Projected) else A
        if not isinstance(source, Leading):
            return super().transform(A)
        affine = self.after(A.affine) if isinstance(A, Projected) else self
        return A.with_data(source.projected(affine), self.origin and self.origin.outputs, self.link)


@dataclass(frozen=True, eq=False)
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
    def _roots(self) -> Matrix | None:
        """The whiteners as one array, if each class has a small full one."""
        roots = [whitener.root for whitener in self.whiteners if isinstance(whitener, FullWhitener)]
        return padded_roots(roots) if len(roots) == len(self.means) and len(roots[0]) <= FEW_FEATURES else None

    def apply(self, X: Matrix) -> Matrix:
        if self._roots is None:
            return mahalanobis(X, self.means, self.whiteners, -0.5, self._peaks)
        return quadratics(X, self.means, self._roots, -0.5, self._peaks)

    def transform(self, A: Dataset) -> Dataset:
        """On many objects under one covariance, labels come from the linear part and the densities wait until read."""
        large = type(A) is Dataset and A.trail.known and len(A) * A.features.size > 1 << 18
        if not (large and self.origin and (linear := self.proportional()) is not self):
            return self.defer(A)
        return Decided(
            A, self.origin.outputs, row_winners(linear.apply(A.data)), partial(self.apply, A.data), self.link
        )

    def defer(self, A: Dataset) -> Dataset:
        return super().transform(A)

    def proportional(self) -> Trained:
        """A mapping with the same outputs but for a factor in each row. Under one covariance its scores are linear."""
        whitener, *others = self.whiteners
        if others or not isinstance(whitener, FullWhitener):
            return self
        centre = typical_row(self.means)
        white = whitener(self.means - centre)
        linear = LogLinear(centre, whitener.root @ white.T, self._peaks - (white * white).sum(axis=1) / 2)
        return linear._with(origin=self.origin, title=self.title)


def check_regularisation(r: float, s: float, **_: Any) -> None:
    """The two shares cannot take more than the whole covariance."""
    if r + s > 1 + 1e-12:
        raise ValueError(f"The regularisers r and s may add up to 1 at most, but they are {r} and {s}.")


def _is_wide(A: Dataset, objects: float) -> bool:
    return A.shape[1] > max(objects, 128) and not A.summarised


def _pooled_fit(A: Dataset, M: ClassMeans, usable: Mask, regulariser: Regulariser) -> Fitted:
    """The prior-weighted mean covariance of the usable classes."""
    weights = pooling_weights(M, usable)
    if _is_wide(A, len(A)):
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
    wide = _is_wide(A, max(A.classsizes, default=len(A)))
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


def _left_out(closed_form: ClosedForm, who: str, A: Dataset, r: float = 0, s: float = 0, dim: Any = None) -> Any:
    """The leave-one-out outputs of a classifier that ignores constant features. Regularising has no closed form."""
    D = None if r or s or dim else densities(A, partial(of_varying_features, closed_form))
    if D is not None and not A.spread.total().all():
        warn(f"{who}: {_REDUNDANT}")
    return D


@trainable(role="classifier", check=check_regularisation, leave_one_out=partial(_left_out, pooled_covariance, "ldc"))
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


@trainable(role="classifier", check=check_regularisation, leave_one_out=partial(_left_out, own_covariances, "qdc"))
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
    D = densities(A, partial(of_varying_features, own_variances))
    if D is not None:
        _warn_of_borrowing(A, A.spread)
    return D


@trainable(role="classifier", leave_one_out=_udc_left_out)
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
    return W.ready("nbayesc", centres.features, Features(len(centres), centres.lablist, role="classifier"))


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
