"""Trading one kind of error for another: ROC curves and error-reject curves."""

from collections.abc import Callable
from typing import Any

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.routines import sink
from prpy.evaluation.curve import Curve
from prpy.evaluation.measures import outputs
from prpy.linalg.arrays import Matrix, Vector
from prpy.messages import quoted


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
        output, classes = outputs.accepted(output, "prroc")
        outputs.require_others(output.classsizes, "prroc")
        j = outputs.class_place(output, label, "prroc")
        odds = outputs.by_class(outputs.log_odds(output), classes, len(output.lablist), -np.inf)[j]
        missed, refused = (
            np.append(0, counts.cumsum()) for counts in outputs.level_counts(outputs.levels(odds), output.nlab == j)
        )
        return missed / missed[-1], (refused[-1] - refused) / refused[-1]

    axes = f"Error I: share of class {quoted(label)} missed", "Error II: share of the others accepted"
    return Curve("roc", *_lines(D, points), *axes, "ROC curve")


@sink
def reject(D: Dataset) -> Curve:
    """The error-reject curve: the errors that are left, over all m objects, once the i least confident are dropped.

    `xvalues` is i / m, from 0 to 1. Equally confident objects share their errors. Priors play no part.

    Examples
    --------
    >>> A = iris()
    >>> curve = A * (A * ldc) * reject
    >>> curve.error[[0, 5, 15]] * 150
    array([3., 1., 0.])
    """

    def points(output: Dataset) -> tuple[Vector, Vector]:
        output, classes = outputs.accepted(output, "reject")
        m, wrong = len(output), classes[output.winners()] != output.nlab
        errors, right = outputs.level_counts(outputs.levels(outputs.log_odds(output).max(axis=1)), wrong)
        dropped = np.interp(np.arange(m + 1), np.append(0, (errors + right).cumsum()), np.append(0, errors.cumsum()))
        return np.arange(m + 1) / m, (dropped[-1] - dropped) / m

    names, xvalues, errors = _lines(D, points)
    shared = xvalues[0] if xvalues.ndim == 2 and (xvalues == xvalues[0]).all() else xvalues
    return Curve("reject", names, shared, errors, "Share rejected", "Errors left, of all objects", "Reject curve")
