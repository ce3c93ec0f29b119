"""Regressors that are weighted sums of kernels, one on each training object."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prpy.algebra.dataset import Dataset
from prpy.algebra.mapping import Trained, Untrained
from prpy.algebra.options import NotNegative, Positive
from prpy.algebra.routines import trainable
from prpy.features.proximity import Kind, letter, proxm
from prpy.linalg.arrays import Matrix, Vector, is_finite, require_memory
from prpy.linalg.proximities import proximities
from prpy.linalg.threads import in_threads, tiles
from prpy.messages import warn
from prpy.regression.linear import LinearFit, penalised_plane, targets_of

__all__ = ["gpr", "pinvr", "svmr"]

_LINEAR = proxm("p", 1)


@dataclass(frozen=True, eq=False)
class KernelFit(Trained):
    """The kernel between (x - centre) * scales and each of `objects`, times `weights`, plus `offset`."""

    objects: Matrix  # a last column beyond the features is matched with a constant 1
    kind: str
    p: float
    weights: Vector
    offset: float = 0.0
    centre: Vector | float = 0.0
    scales: Vector | float = 1.0

    def apply(self, X: Matrix) -> Matrix:
        (m, k), (n, width) = X.shape, self.objects.shape

        def predict(rows: slice) -> Vector:
            points = np.ones((rows.stop - rows.start, width))
            points[:, :k] = (X[rows] - self.centre) * self.scales
            return proximities(points, self.objects, self.kind, self.p) @ self.weights + self.offset

        return np.concatenate(in_threads(predict, tiles(m, n + k, 1 << 18, least=256)))[:, None]


def _kernel_matrix(who: str, X: Matrix, kind: str, p: float, copies: int) -> Matrix:
    require_memory(copies * len(X) ** 2, f"{who} on {len(X):,} objects", "Draw fewer with gendat, or use knnr.")
    with np.errstate(over="ignore"):
        K = proximities(X, X, kind, p)
    if not is_finite(K):
        raise ValueError(f"{who}: the kernel overflows on these data. Put scalem('variance') in front.")
    return K


def _is_linear(kind: str, p: float) -> bool:
    return kind in "ph" and p == 1


@trainable(role="regressor")
def pinvr(A: Dataset, kind: Kind = "p", par: Positive = 1) -> LinearFit | KernelFit:
    """Kernel regression by the pseudo-inverse: the shortest v that best solves [K, 1] v = y - mean y.

    K is `proxm(kind, par)` on the centred objects. Nothing holds it back, so a flexible kernel goes through every
    training object. With a linear kernel it is `linearr`.

    Examples
    --------
    >>> (+(prdataset([4]) * (gendatr([0, 1, 2, 3], [1, 2, 5, 10]) * pinvr("p", 2)))).round(6)
    array([[17.]])
    """
    kind, y = letter(kind), targets_of(A)
    if _is_linear(kind, par):
        return penalised_plane(A)
    centre = A.spread.centre(A.spread.counts) if kind != "g" else 0.0  # roots need the values as they are
    X = A.data - centre
    K = _kernel_matrix("pinvr", X, kind, par, copies=4)
    v = np.linalg.lstsq(np.column_stack([K, np.ones(len(K))]), y - y.mean())[0]
    return KernelFit(X, kind, par, v[:-1], float(v[-1] + y.mean()), centre)


def _check_kernel(kernel: Any, **_: Any) -> None:
    if getattr(kernel, "fn", None) is not proxm.fn:
        raise ValueError(f"gpr: the kernel must be a proxm, such as proxm('r', 1), not {kernel!r}.")


@trainable(role="regressor", check=_check_kernel)
def gpr(A: Dataset, kernel: Untrained = _LINEAR, noise: NotNegative = 1) -> LinearFit | KernelFit:
    """Gaussian process regression: the posterior mean, k(x) inv(K + noise**2 I) y.

    Each object gets a further feature 1 before the kernel. Nothing is centred, so far from the data a radial kernel
    predicts 0.

    Parameters
    ----------
    kernel
        The covariance of the process, as a `proxm`.
    noise
        The standard deviation of the noise on the targets.

    Examples
    --------
    >>> A, B = gendatsinc(100, seed=1), gendatsinc(100, sigma=0, seed=2)
    >>> B * (A * gpr(proxm("r", 1.5), 0.1)) * rsquared > 0.97
    True
    """
    fitted: Any = A * kernel
    kind, p, scales = fitted.kind, fitted.p, fitted.weights
    if _is_linear(kind, p) and scales is None:  # that is ridge regression, which needs no matrix of all pairs
        return penalised_plane(A, noise**2, noise**2 / (2 if kind == "p" else 1))
    X = np.column_stack([fitted.objects, np.ones(len(A))])
    K = _kernel_matrix("gpr", X, kind, p, copies=3)
    K.flat[:: len(K) + 1] += noise**2
    return KernelFit(X, kind, p, _solve_symmetric(K, targets_of(A)), scales=1.0 if scales is None else scales)


def _solve_symmetric(K: Matrix, y: Vector) -> Vector:
    """By Cholesky; or by the pseudo-inverse, if K is singular or the kernel is no covariance."""
    from scipy.linalg import lapack

    factor, solution, failed = lapack.dposv(K.T, y, lower=True)
    singular = failed or (factor.diagonal() ** 2 < 1e-13 * K.diagonal()).any()
    return np.asarray(np.linalg.lstsq(K, y)[0] if singular else solution)


@trainable(role="regressor")
def svmr(
    A: Dataset, lam: Positive = 0.01, kind: Kind = "p", par: Positive = 1, eps: NotNegative = 0.2
) -> LinearFit | KernelFit:
    """Support vector regression: minimise lam * w.w / 2 plus the mean of max(abs(y - b - x.w) - eps, 0).

    The products are those of the kernel `proxm(kind, par)`. scikit-learn's `SVR` solves it, with C = 1 / (m * lam).

    Examples
    --------
    >>> (gendatr([0, 1, 2], [0, 1, 2]) * svmr(eps=0.5)).theta.round(3)
    array([0.5, 0.5])
    """
    from sklearn.svm import SVR

    kind, y = letter(kind), targets_of(A)
    if kind not in "phres":
        raise ValueError(
            f"svmr needs a kernel that measures similarity, such as 'p' or 'r', but {kind!r} is a distance."
        )
    # With a free bias, these shifts change nothing but the rounding errors.
    centre, level = A.data.mean(axis=0) if _is_linear(kind, par) or kind == "r" else 0.0, float(y.mean())
    X, own = A.data - centre, _libsvm_kernel(kind, par)
    _kernel_matrix("svmr", X[[np.einsum("ij,ij->i", X, X).argmax()]], kind, par, copies=1)
    tolerance = 1e-3 * min(float(y.std()) or 1, 1)
    solver = SVR(C=1 / (len(A) * lam), epsilon=eps, tol=tolerance, max_iter=max(10**7, 100 * len(A)), **own)
    solver.fit(_kernel_matrix("svmr", X, kind, par, copies=2) if own["kernel"] == "precomputed" else X, y - level)
    if solver.fit_status_:
        warn("svmr stopped before it had converged. Put scalem('variance') in front, or raise lam.")
    support, weights, offset = X[solver.support_], solver.dual_coef_.ravel(), solver.intercept_ + level
    if _is_linear(kind, par):
        return LinearFit(np.asarray(centre), (weights @ support)[:, None], offset)
    return KernelFit(support, kind, par, weights, float(offset[0]), centre)


def _libsvm_kernel(kind: str, p: float) -> dict[str, Any]:
    """The options with which LIBSVM evaluates that kernel itself, and so needs no matrix of all pairs."""
    if _is_linear(kind, p):
        return {"kernel": "linear"}
    if kind in "ph" and p % 1 == 0:
        return {"kernel": "poly", "degree": int(p), "gamma": 1.0, "coef0": float(kind == "p")}
    return {"kernel": "rbf", "gamma": p**-2.0} if kind == "r" else {"kernel": "precomputed"}
