"""How good a classifier's outputs are."""

from typing import Any

import numpy as np

from prpy.algebra.dataset import Dataset
from prpy.algebra.decisions import winners
from prpy.algebra.objects import places_in
from prpy.algebra.routines import sink
from prpy.evaluation.results import Comparison, Estimate, wilson_interval
from prpy.linalg.arrays import Indices
from prpy.messages import listing, warn

__all__ = ["testc"]


def column_classes(D: Dataset, who: str) -> Indices:
    """For each column of a classifier's output, the class of D that it stands for, or -1."""
    if len(D) == 0:
        raise ValueError(f"{who} cannot score a dataset with no objects.")
    if D.features.role == "regressor" or (D.targets is not None and not D.objects.labelled):
        raise ValueError(f"{who} scores classifiers, but this is a regression. Use testr or rsquared.")
    if not D.objects.labelled:
        raise ValueError(
            f"{who} needs the true labels, but these objects have none. Use prdataset(X, labels), or labeld."
        )
    labels = D.features.labels
    if labels is D.lablist:
        return np.arange(len(labels))
    classes = np.full(1, -1) if labels is None else places_in(D.lablist, labels)
    if classes.max() >= 0:
        return classes
    if labels is None or D.features.role != "classifier":
        raise ValueError(
            f"{who} needs a classifier's output, but these are features. Write B * (A * classifier) * {who}."
        )
    if (labels.dtype.kind == "U") != (D.lablist.dtype.kind == "U") or len(D.lablist) > 1:
        raise ValueError(
            f"The classifier knows the classes {listing(labels)}, but the test set has {listing(D.lablist)}. "
            "Give both sets the same labels."
        )
    return classes


@sink
def testc(D: Dataset) -> Any:
    """The classification error: each class's error rate, weighted by the priors of the test set.

    Examples
    --------
    >>> A = iris()
    >>> testc(A, A * ldc)
    0.02
    """
    if D.members:
        return Comparison(list(D.members), [testc(member) for member in D.members.values()])
    classes = column_classes(D, "testc")
    nlab, sizes, priors, lablist = D.nlab, D.classsizes, D.prior, D.lablist
    errors = np.bincount(nlab[classes[winners(D)] != nlab] + 1, minlength=len(sizes) + 1)[1:]
    if D.objects.has_empty_classes:
        present = sizes > 0
        if D.objects.prior is not None:
            warn(f"testc: no test object has class {listing(lablist[~present])}, so the other priors are rescaled.")
        errors, sizes, lablist, priors = (
            errors[present],
            sizes[present],
            lablist[present],
            D.without_empty_classes().prior,
        )
    rates = errors / sizes
    error = float(errors.sum() / D.objects.labelled if D.objects.prior is None else priors @ rates)
    trials = 1 / float(priors @ (priors / sizes))
    return Estimate(error, dict(zip(lablist.tolist(), rates.tolist(), strict=True)), wilson_interval(error, trials))
