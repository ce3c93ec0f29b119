"""Trading one kind of error for another: ROC curves, rejection and costs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from prpy.algebra.convert import as_dataset
from prpy.algebra.dataset import Dataset
from prpy.algebra.decisions import classc, winners
from prpy.algebra.features import Features
from prpy.algebra.links import Link
from prpy.algebra.mapping import Trained, as_mapping
from prpy.algebra.options import Numbers, Share, checks_options
from prpy.algebra.routines import fixed, sink
from prpy.evaluation.curve import Curve
from prpy.evaluation.outputs import accepted, by_class, class_place, level_counts, levels, log_odds, require_others
from prpy.linalg.arrays import Matrix, Vector
from prpy.linalg.scores import log_sums
from prpy.messages import counted, quoted

__all__ = ["costm", "prroc", "reject", "rejectc"]

_LOWEST_LOG = -690.0  # a little above where e**x underflows


def _lines(D: Dataset, points: Callable[[Dataset], tuple[Vector, Vector]]) -> tuple[tuple[str, ...], Matrix, Matrix]:
    """The names, x values and errors of the line of an output, or of each member of a stack's."""
    if not D.members:
        return (" * ".join(D.trail.steps) or "classifier",), *points(D)
    lines = [points(member) for member in D.members.values()]
    longest = max(len(x) for x, _ in lines)
    xvalues, errors = (
        [np.pad(row, (0, longest - len(row)), "edge") for row in rows] for rows in zip(*lines, strict=True)
    )
    return tuple(D.members), np.array(xvalues), np.array(errors)


@sink
def prroc(D: Dataset, label: Any = None) -> Curve:
    """The ROC curve of one class (default: the first), which is accepted where its confidence reaches a threshold.

    `xvalues` is the share of the class that is missed (error I) and `error` the share of the others that is accepted
    (error II). There is a point for each distinct confidence, and the curve runs from (0, 1) to (1, 0).

    Examples
    --------
    >>> A = prdataset([0, 1, 3, 2, 4, 5], list("aaabbb"))
    >>> roc = A * (A * ldc) * prroc
    >>> 3 * roc.xvalues, 3 * roc.error
    (array([0., 0., 0., 1., 1., 2., 3.]), array([3., 2., 1., 1., 0., 0., 0.]))
    """
    if label is None and D.objects.labelled:
        label = D.lablist[D.classsizes > 0][0]

    def points(output: Dataset) -> tuple[Vector, Vector]:
        output, classes = accepted(output, "prroc")
        require_others(output.classsizes, "prroc")
        j = class_place(output, label, "prroc")
        odds = by_class(log_odds(output), classes, len(output.lablist), -np.inf)[j]
        missed, refused = (np.append(0, counts.cumsum()) for counts in level_counts(levels(odds), output.nlab == j))
        return missed / missed[-1], (refused[-1] - refused) / refused[-1]

    axes = f"Error I: share of class {quoted(label)} missed", "Error II: share of the others accepted"
    return Curve("roc", *_lines(D, points), *axes, "ROC curve")


@sink
def reject(D: Dataset) -> Curve:
    """The error-reject curve: the errors that are left, over all m objects, once the i least confident are dropped.

    `xvalues` is i / m, from 0 to 1. Priors play no part.

    Examples
    --------
    >>> A = iris()
    >>> curve = A * (A * ldc) * reject
    >>> curve.error[[0, 5, 15]] * 150
    array([3., 1., 0.])
    """

    def points(output: Dataset) -> tuple[Vector, Vector]:
        output, classes = accepted(output, "reject")
        m, wrong = len(output), classes[winners(output)] != output.nlab
        dropped = np.append(0, wrong[levels(log_odds(output).max(axis=1)).argsort(kind="stable")].cumsum())
        return np.arange(m + 1) / m, (dropped[-1] - dropped) / m

    names, xvalues, errors = _lines(D, points)
    shared = xvalues[0] if xvalues.ndim == 2 and (xvalues == xvalues[0]).all() else xvalues
    return Curve("reject", names, shared, errors, "Share rejected", "Errors left, of all objects", "Reject curve")


@dataclass(frozen=True, eq=False)
class Rejecting(Trained):
    """A classifier with one more column, which is constant: where that wins, the object is rejected."""

    classifier: Trained
    level: float  # the threshold as a score

    def transform(self, A: Dataset) -> Dataset:
        D = self.classifier.map(A)
        columns = Features(D.shape[1] + 1, np.array([*D.featlab.tolist(), None], dtype=object), role="classifier")
        return D.with_data(np.column_stack([D.scores, np.full(len(D), self.level)]), columns, D.link)

    def expression(self) -> str:
        return f"rejectc({self.classifier.name})"


@checks_options
def rejectc(A: Any, W: Any, frac: Share = 0.05, kind: Literal["ambiguity", "outlier"] = "ambiguity") -> Trained:
    """The classifier W with a threshold that rejects a share `frac` of A. An untrained W is first trained on A.

    The threshold is one more output column. A rejected object gets the label None, `confmat` counts it apart, and
    `testc` gives the error among the others.

    Parameters
    ----------
    kind
        'ambiguity' rejects where the largest confidence is low, near the boundaries. 'outlier' rejects where the
        largest density is low, far from the data, and needs a classifier that gives densities.

    Examples
    --------
    >>> A = iris()
    >>> W = rejectc(A, ldc, 0.1)
    >>> A * W * testc, (A * W * labeld).tolist().count(None)
    (0.0, 14)
    """
    A, W = as_dataset(A), as_mapping(W)
    if len(A) == 0:
        raise ValueError("rejectc cannot set a threshold on a dataset with no objects.")
    W = W if isinstance(W, Trained) else A * W
    D = A * W
    if D.members or D.features.role == "regressor" or (kind == "ambiguity" and D.features.role != "classifier"):
        raise ValueError(
            f"rejectc needs one classifier, which {W.name} is not. After a stack, put a combiner such as meanc."
        )
    if kind == "ambiguity":
        W, D = W * classc, D * classc
    elif D.link is not Link.EXP or abs(log_sums(D.scores)).max() < 1e-9:
        raise ValueError(
            f"rejectc needs densities to find outliers, but {W.name} gives confidences. "
            "Use qdc or parzenc, without classc."
        )
    place = max(1, math.ceil(round(frac * len(A), 9))) - 1
    rejecting = Rejecting(W, float(np.partition(D.scores.max(axis=1), place)[place]))
    return rejecting.ready(rejecting.expression(), A.features, rejecting.describe(A), raw=True)


def _matrix_is_cost(args: tuple[Any, ...]) -> tuple[Any, ...]:
    """A lone square array is the costs, where elsewhere it would be the data."""
    square = len(args) == 1 and isinstance(args[0], np.ndarray) and args[0].shape == 2 * args[0].shape[:1]
    return ([], *args) if square else args


@fixed(elementwise=True, shorthand=_matrix_is_cost)
def costm(D: Dataset, C: Numbers) -> Dataset:
    """Minus the expected cost of each decision, -(posteriors @ C), so that the cheapest decision wins.

    Parameters
    ----------
    C
        C[i][j] is the cost of deciding for class j when class i is true.

    Examples
    --------
    >>> W = prdataset([-1, 1, 1, 3], ["ill", "ill", "well", "well"]) * ldc
    >>> B = prdataset([2.0])
    >>> (B * W * labeld).tolist(), (B * W * classc * costm([[0, 10], [1, 0]]) * labeld).tolist()
    (['well'], ['ill'])
    """
    costs, c = np.asarray(C, dtype=float), D.shape[1]
    if costs.shape != (c, c):
        raise ValueError(f"costm needs {c} by {c} costs for {counted(c, 'class')}, but got shape {costs.shape}.")
    values = D.data
    if D.link is Link.EXP:  # densities that would all underflow keep their proportions
        values = np.exp(D.scores + np.clip(_LOWEST_LOG - D.scores.max(axis=1, keepdims=True), 0, 1e300))
    return D.with_data(-(values @ costs), D.features)
