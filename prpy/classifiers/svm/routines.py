"""Support vector classifiers."""

from typing import Any

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.mapping import Untrained
from prpy.algebra.routines import trainable
from prpy.algebra.support.options import Fraction, Positive
from prpy.classifiers.confidences import fitted_scales
from prpy.classifiers.multiclass import signs_against_rest
from prpy.classifiers.svm import machines
from prpy.classifiers.svm.pairwise import pair_problems, pair_sums, platt_sigmoids
from prpy.classifiers.svm.solver import Solution, on_all_rows, solve_c, solve_nu
from prpy.features.proximity import Proxm, feature_factors, kernel_shorthand, letter, proxm
from prpy.linalg.arrays import Matrix, Vector, frozen
from prpy.linalg.distances import typical_row
from prpy.linalg.neighbours.search import nearest
from prpy.linalg.proximities import Kernel
from prpy.messages import listing, warn

_LINEAR = proxm("p", 1)
_RESCALE = "Put scalem('variance') in front, as in scalem('variance') * svc"


@trainable(role="classifier", shorthand=kernel_shorthand)
def svc(A: Dataset, kernel: Proxm = _LINEAR, C: Positive = 1) -> machines.SupportVectorClassifier:
    """The support vector classifier: it minimises |w|**2 / 2 + C * (the sum of the shortfalls from the margin).

    The features are centred, but not scaled. With more than two classes, each is trained against the rest. Confidences
    are fitted sigmoids of the decision functions, and sum to 1.

    `W.support` has the row numbers of the support vectors and `W.support_vectors` their features. `W.decision(X)` is
    the decision function, +1 on the first class's margin and -1 on the other. With the linear kernel, `W.margin` is
    1 / |w|, the distance from the boundary to either margin.

    Parameters
    ----------
    kernel
        An untrained `proxm`, such as `proxm('r', 3)`; `svc('r', 3, 10)` is short for `svc(proxm('r', 3), 10)`.
        A distance serves with its sign turned.
    C
        The price of a shortfall. The higher it is, the closer the boundary follows the training set.

    Examples
    --------
    >>> W = prdataset([[0, 0], [1, 0], [5, 0], [9, 0]], ["a", "a", "b", "b"]) * svc
    >>> W.support, round(W.margin, 6), W.decision([[1, 0], [4, 7]]).round(6)
    (array([1, 2]), 2.0, array([ 1. , -0.5]))
    """
    space = _space(A, kernel, "svc", centre=True)
    X = space.place(A.data)
    solution = _solved_c("svc", solve_c(X, space.kernel, on_all_rows(signs_against_rest(A)), C))
    return _against_rest(A, kernel, space, X, solution)


@trainable(role="classifier", shorthand=kernel_shorthand)
def nusvc(A: Dataset, kernel: Proxm = _LINEAR, nu: Fraction | None = None) -> machines.SupportVectorClassifier:
    """`svc` with nu for C: at most that share of the objects is within the margin, and at least that share in support.

    Parameters
    ----------
    kernel
        As for `svc`; `nusvc('r', 3, 0.2)` is short for `nusvc(proxm('r', 3), 0.2)`.
    nu
        By default twice the leave-one-out error of the nearest neighbour rule, kept between 0.02 and 1.6 times the
        smaller class's share. It is lowered if it exceeds twice that share, and raised while the classes overlap so
        much that no margin is left. `W.nu` has the value that was used.

    Examples
    --------
    >>> W = gendatb(seed=1) * nusvc("r", 4, 0.3)
    >>> W.nu, len(W.support) >= 30
    (0.3, True)
    """
    space, signs = _space(A, kernel, "nusvc", centre=True), signs_against_rest(A)
    X, sizes = space.place(A.data), A.classsizes[: len(signs)]
    most = 2 * np.minimum(sizes, len(A) - sizes) / len(A)
    if nu is None:
        errors = (signs[:, nearest(X).rows[:, 0]] != signs).mean(axis=1)
        wanted = np.minimum(2 * np.maximum(errors, 0.01), 0.8 * most)
    else:
        wanted = np.where(nu > most, 0.999 * most, nu)
        if nu > most.min():
            warn(f"nusvc: nu can be at most twice the smaller class's share, so it is lowered to {wanted.min():.3g}.")
    solution, used = _with_margins(X, space.kernel, signs, wanted, 0.999 * most)
    if solution.limited.any():
        classes = listing(A.lablist[: len(signs)][solution.limited])
        warn(
            f"nusvc: with {kernel} no nu leaves a margin between class {classes} and the rest, "
            "so that machine gives all objects one value. Try another kernel, as in nusvc('r', 1)."
        )
    elif nu is not None and (used > wanted).any():
        warn(f"nusvc: the classes overlap too much for nu = {nu:g}, so it is raised to {used.max():.3g}.")
    _check_convergence("nusvc", solution, "raise nu")
    return _against_rest(A, kernel, space, X, solution, float(used[0]) if len(used) == 1 else used)


def _with_margins(X: Matrix, kernel: Kernel, signs: Matrix, nu: Vector, most: Vector) -> tuple[Solution, Vector]:
    """The nu-SVMs, and their nu after raising it for those without a margin."""
    solution, nu = solve_nu(X, kernel, signs, nu), nu.copy()
    while (again := solution.limited & (nu < most)).any():
        nu[again] = np.minimum(np.maximum(1.25 * nu, nu + most / 10), most)[again]
        for whole, part in zip(solution, solve_nu(X, kernel, signs[again], nu[again]), strict=True):
            whole.reshape(len(nu), -1)[again] = part.reshape(np.count_nonzero(again), -1)
    solution.biases[solution.limited] = np.sign(signs[solution.limited].sum(axis=1))
    solution.outputs.reshape(signs.shape)[solution.limited] = solution.biases[solution.limited, None]
    return solution, nu


@trainable(role="classifier", shorthand=kernel_shorthand)
def libsvc(A: Dataset, kernel: Proxm = _LINEAR, C: Positive = 1) -> machines.SupportVectorClassifier:
    """The support vector classifier as LIBSVM poses it: without centring, and with a machine for each pair of classes.

    Each machine gets Platt's sigmoid, with a slope and a shift fitted to its training outputs, and the pairs'
    confidences are coupled into one for each class (Wu, Lin and Weng 2004), such that a class that wins all its pairs
    comes first. Because of the shifts, a label near the boundary may differ from the sign of `W.decision`. Options and
    results are as for `svc`. LIBSVM's gamma is 1 / s**2 for `proxm('r', s)`.

    Examples
    --------
    >>> A = iris()
    >>> A * (A * libsvc("r", 2, 10)) * testc < 0.03
    True
    """
    space, order = _space(A, kernel, "libsvc", centre=False), np.argsort(A.nlab, kind="stable")
    X, c = space.place(A.data[order]), len(A.lablist)
    problems, opponents = pair_problems(A.classsizes)
    solution = _solved_c("libsvc", solve_c(X, space.kernel, problems, C))
    slopes, shifts = platt_sigmoids(solution.outputs, problems.signs, problems.starts)
    table = np.zeros((len(X), c))
    table[problems.rows, opponents] = solution.coefficients
    used = np.flatnonzero(table.any(axis=1))
    support = (rows := np.sort(order[used])), A.data[rows]
    if c == 2:
        decisions = _decisions(space, X[used], solution.coefficients[used, None], solution.biases)
        return machines.TwoClassMachine(kernel, *support, decisions, slopes, shifts, None)
    starts = A.nlab[order[used]].searchsorted(np.arange(c + 1))
    if space.kernel.linear:
        decisions = space.hyperplanes(pair_sums(X[used].T, table[used], starts), solution.biases)
    else:
        decisions = machines.PairExpansion(space, X[used], table[used], solution.biases, starts)
    return machines.PairMachines(kernel, *support, decisions, slopes, shifts, None, c)


def _space(A: Dataset, mapping: Any, who: str, centre: bool) -> machines.KernelSpace:
    """The space of a `proxm`. If `centre`, its origin is the mean of A."""
    kind, p, weights = mapping.options.values()
    kernel, X = Kernel(letter(kind), p), A.data
    if kernel.linear:
        kernel = Kernel("h", 1)  # the 1 in x.y + 1 changes no machine, but would swamp the products of tiny features
    if kernel.linear or kernel.kind in "dmcern":  # any origin gives the same machine, and this one the most digits
        origin = typical_row(X)
    elif kernel.kind == "g" or not (centre or _too_far(X, kernel, who)):
        origin = np.zeros(X.shape[1])
    else:
        origin = X.mean(axis=0)
    return machines.KernelSpace(kernel, origin, feature_factors(weights, A))


def _too_far(X: Matrix, kernel: Kernel, who: str) -> bool:
    """Whether the objects' differences would drown in the rounding errors of a polynomial kernel."""
    far = kernel.kind in "ph" and X[0] @ X[0] > 1e8 * X.var(axis=0).sum() > 0
    if far:
        warn(f"{who}: the data lie too far from the origin for a polynomial kernel, so they are centred, as in svc.")
    return bool(far)


def _solved_c(who: str, solution: Solution) -> Solution:
    if solution.limited.any():
        warn(f"{who}: the kernel's values are too large to compute with this C, so a lower one is used. {_RESCALE}.")
    _check_convergence(who, solution, "lower C")
    return solution


def _check_convergence(who: str, solution: Solution, remedy: str) -> None:
    if not solution.converged.all():
        warn(f"{who} stopped before it converged, so its boundary may be off. {_RESCALE}, or {remedy}.")


def _against_rest(
    A: Dataset,
    kernel: Untrained,
    space: machines.KernelSpace,
    X: Matrix,
    solution: Solution,
    nu: Vector | float | None = None,
) -> machines.SupportVectorClassifier:
    coefficients = solution.coefficients.reshape(-1, len(A)).T
    used = np.flatnonzero(coefficients.any(axis=1))
    decisions = _decisions(space, X[used], coefficients[used], solution.biases)
    scales = fitted_scales(A.with_data(solution.outputs.reshape(-1, len(A)).T))
    kind = machines.TwoClassMachine if len(scales) == 1 else machines.RestMachines
    return kind(kernel, used, A.data[used], decisions, scales, np.zeros(len(scales)), nu)


def _decisions(space: machines.KernelSpace, vectors: Matrix, coefficients: Matrix, biases: Vector) -> Any:
    if space.kernel.linear:
        return space.hyperplanes(vectors.T @ coefficients, biases)
    return machines.KernelExpansion(space, frozen(vectors), frozen(coefficients), biases)
