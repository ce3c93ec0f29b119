"""What happens before and after every routine's own training function."""

from typing import Any

from prpy.algebra.compose import TrainedChain
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import Features, Role
from prpy.algebra.datasets.objects import Objects
from prpy.algebra.mapping import Trained
from prpy.algebra.origin import Origin
from prpy.algebra.support.frozen import read_only
from prpy.messages import counted, listing, warn


def training_set(A: Dataset, name: str, role: Role | None, raw: bool = False) -> Dataset:
    """A without unlabelled objects and empty classes, checked for what a routine of that role needs."""
    objects = A.objects
    if len(objects) == 0 or A.features.size == 0:
        raise ValueError(f"{name} cannot be trained on a dataset with no {'features' if len(objects) else 'objects'}.")
    if not raw:
        A.require_numbers(name)
    if 0 < objects.labelled < len(objects):
        warn(f"Training skips {counted(len(objects) - objects.labelled, 'unlabelled object')}.")
        A = A.without_unlabelled()
    A = A.without_empty_classes()
    if role == "classifier" or (role == "extractor" and objects.targets is None):
        require_classes(A, name)
    return with_targets(A, name) if role == "regressor" else A


def require_classes(A: Dataset, name: str, hint: str = "") -> None:
    """Refuse a dataset with fewer than two classes."""
    if len(A.lablist) >= 2:
        return
    if A.targets is not None:
        problem = "has real targets. Use a regressor, such as linearr or knnr"
    elif len(A.lablist) == 0:
        problem = "has no labels. Give them: prdataset(X, labels)"
    else:
        problem = f"has only objects of class {listing(A.lablist)}. For the density of one class, use gaussm or parzenm"
    raise ValueError(f"{name} needs at least two classes, but this dataset {problem}.{hint}")


def with_targets(A: Dataset, name: str) -> Dataset:
    """A with real targets: its own, its numeric labels, or 0 and 1 for two other labels."""
    if A.targets is not None:
        return A
    numeric = A.lablist.dtype.kind in "iuf"
    if A.objects.labelled < len(A) or not (numeric or len(A.lablist) == 2):
        found = f"the classes {listing(A.lablist)}" if A.objects.labelled == len(A) else "objects without them"
        raise ValueError(
            f"{name} needs real targets, but this dataset has {found}. Use gendatr(X, y), or a classifier."
        )
    targets = (A.lablist[A.nlab] if numeric else A.nlab).astype(float)
    return A.with_objects(Objects(A.nlab, A.lablist, A.objects.prior, targets))


def finished(W: Trained, learner: Any, given: Dataset, used: Dataset) -> Trained:
    """W, with read-only arrays and the record of its origin. `used` is the `training_set` of `given`."""
    inner, raw = W.origin, learner.raw
    if inner and (inner.padding is not None or inner.inputs.size != used.features.size):
        W, inner = TrainedChain([W]), None  # a routine handed on another's result, whose own record must stay
    outputs, role = _outputs(W, learner, used)
    supervised = role != "transform" and role is not None
    padding = given.lablist if role == "classifier" and len(used.lablist) < len(given.lablist) else None
    token = given.objects.token if supervised else None
    raw = raw and (inner is None or inner.raw)
    origin = Origin(
        learner.expression(), given.features, outputs, role, raw, learner, given.trail.steps, token, padding
    )
    return W._with(**{**read_only(W.__dict__), "origin": origin, "title": learner.title})


def _outputs(W: Trained, learner: Any, A: Dataset) -> tuple[Features, Role | None]:
    """The columns that W makes, and its role. One that declares none is a classifier if it has a column per class."""
    role = learner.traits.role
    if W.origin:
        return W.origin.outputs, role or W.origin.role
    if role not in ("classifier", "regressor"):
        outputs = W.describe(A)
        if role or outputs.role or W.role or outputs.labels is not None:
            return outputs, role or outputs.role or W.role
        if outputs.size == 1 and A.targets is not None:
            role = "regressor"
        elif outputs.size == max(len(A.lablist), 1):
            require_classes(A, learner.name, " If it is no classifier, declare it with @trainable(role='transform').")
            role = "classifier"
        else:
            return outputs, None
    return (Features(len(A.lablist), A.lablist, role=role) if role == "classifier" else Features(1, role=role)), role
