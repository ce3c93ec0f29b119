"""Following a stream whose classes move: test on each batch, then learn from it."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.deferred import Summary
from prpy.algebra.datasets.objects import places_in
from prpy.algebra.mapping import Mapping, Trained, Untrained, UntrainedStack, as_mapping
from prpy.algebra.support.options import Count, Fraction, checks_options
from prpy.algebra.support.seeds import Seed, as_seed, drawing_from, generator
from prpy.data.sampling import concat
from prpy.evaluation.curve import Curve
from prpy.linalg.moments import Moments
from prpy.messages import collected_warnings, listing, warn_once_each

_MOST_FEATURES = 1000  # beyond this, a scatter matrix for each class outweighs the batches that it stands for


@dataclass(frozen=True, eq=False, repr=False)
class DriftCurve(Curve):
    """The error on each batch, before it was learned from."""

    @property
    def retrained(self) -> Any:
        """The batches after which it was retrained; for a list of classifiers, a list of those."""
        marks = np.asarray(self.marks)
        return self.xvalues[marks] if marks.ndim == 1 else [self.xvalues[row] for row in marks]


class Alarm:
    """The test of equal proportions of STEPD (Nishida and Yamauchi, 2007), with its usual settings."""

    RECENT = 30  # objects, at least
    LEVEL = 0.003  # the chance of a false alarm at each test

    def __init__(self) -> None:
        self.usual = np.zeros(2)  # errors and objects, over the batches that raised no alarm
        self.recent: deque[tuple[int, int]] = deque()

    def rings(self, errors: int, objects: int) -> bool:
        """Whether, with this batch, the recent error is significantly above the usual one."""
        self.recent.append((errors, objects))
        while sum(n for _, n in self.recent) - self.recent[0][1] >= self.RECENT:
            self.usual += self.recent.popleft()
        (old_errors, old), (new_errors, new) = self.usual, np.sum(self.recent, axis=0)
        if min(old, new) < self.RECENT:
            return False
        error, scale = (old_errors + new_errors) / (old + new), 1 / old + 1 / new
        rise = new_errors / new - old_errors / old - scale / 2  # with Yates' correction
        if rise <= 0 or math.erfc(rise / math.sqrt(2 * error * (1 - error) * scale)) / 2 >= self.LEVEL:
            return False
        self.recent.clear()  # the usual error stays, so the alarm goes on until retraining has worked
        return True


class Memory(Protocol):
    """The batches so far, or what is left of them."""

    def add(self, batch: Dataset) -> None:
        """Take in the next batch."""

    def training_set(self) -> Dataset:
        """What to train on now."""


class Window:
    """The last batches, or all of them."""

    def __init__(self, size: int | None) -> None:
        self.batches: deque[Dataset] = deque(maxlen=size)

    def add(self, batch: Dataset) -> None:
        self.batches.append(batch)

    def training_set(self) -> Dataset:
        return concat(self.batches)


class FadingMoments:
    """Exact forgetting, in constant memory: with each batch, all older objects weigh `forget` times as much."""

    def __init__(self, forget: float) -> None:
        self.forget = forget
        self.moments: Moments

    def add(self, batch: Dataset) -> None:
        M = self.forget * self.moments + batch.moments if hasattr(self, "moments") else batch.moments
        self.moments = M.of_classes(M.counts >= 0.5)  # a class has vanished once less than half an object is left

    def training_set(self) -> Dataset:
        return Summary(self.moments)


class FadingSample:
    """Forgetting for classifiers that need the objects: with each batch, an older one stays with chance `forget`."""

    def __init__(self, forget: float, rng: np.random.Generator) -> None:
        self.forget, self.rng = forget, rng
        self.objects: Dataset

    def add(self, batch: Dataset) -> None:
        if hasattr(self, "objects"):
            batch = concat([self.objects[self.rng.random(len(self.objects)) < self.forget], batch])
        self.objects = batch

    def training_set(self) -> Dataset:
        return self.objects


def needs_only_moments(U: Untrained, batch: Dataset) -> bool:
    """Found by trying, on two classes: `nmc` needs the objects for two, and classes may vanish."""
    if len(batch.lablist) < 2 or batch.features.categories or not batch.finite or batch.shape[1] > _MOST_FEATURES:
        return False
    M = batch.moments
    try:
        with collected_warnings():
            U.fit(Summary(M.of_classes(np.arange(len(M.counts)) < 2)))
    except ValueError:  # DataNeeded, or a fault that training on the objects will report
        return False
    return True


class Follower:
    """One classifier on its way through a stream."""

    def __init__(self, U: Mapping[Any], retrain: int | str | None, window: int | None, forget: float | None) -> None:
        self.U, self.retrain, self.window, self.forget = U, retrain, window, forget
        self.W = U if isinstance(U, Trained) else None
        self.memory: Memory | None = None
        self.alarm, self.rang = Alarm(), False
        self.tested: list[tuple[int, float, bool]] = []  # the batch, its error, and whether retraining followed

    def step(self, number: int, batch: Dataset) -> None:
        """Test on a batch, then learn from it as the policy says."""
        if self.W is None:
            self._remember(batch)
            self._train()
            return
        errors, due = _errors(batch * self.W), False
        if self.retrain == "alarm":
            due = self.alarm.rings(errors, len(batch))
            if due and not self.rang and self.window is None and self.forget is None:
                self.memory = None  # what came before the change would only mislead
            self.rang = due
        elif isinstance(self.retrain, int):
            due = (len(self.tested) + 1) % self.retrain == 0
        if self.retrain is not None:
            self._remember(batch)
        self.tested.append((number, errors / len(batch), due and self._train()))

    def _remember(self, batch: Dataset) -> None:
        if self.memory is None:
            if self.window is None and needs_only_moments(self.U, batch):  # type: ignore[arg-type]
                self.memory = FadingMoments(self.forget or 1)
            else:
                self.memory = FadingSample(self.forget, generator(None)) if self.forget else Window(self.window)
        self.memory.add(batch)

    def _train(self) -> bool:
        """While only one class is remembered, there is nothing to learn."""
        if self.memory is None or np.count_nonzero((A := self.memory.training_set()).classsizes) < 2:
            return False
        self.W = A * self.U
        return True


def _errors(D: Dataset) -> int:
    """An object of a class that the classifier has not met is an error."""
    if D.features.role != "classifier" or D.members:
        raise ValueError("driftval needs one classifier, or a list of them. For a chain, end it in a classifier.")
    if (D.featlab.dtype.kind == "U") != (D.lablist.dtype.kind == "U") and D.featlab.dtype != object:
        raise ValueError(f"The stream's labels change type, from {listing(D.featlab)} to {listing(D.lablist)}.")
    return int(np.count_nonzero(places_in(D.lablist, D.featlab)[D.winners()] != D.nlab))


def _labelled(number: int, batch: Any) -> Dataset:
    if not isinstance(batch, Dataset) or batch.targets is not None:
        raise TypeError(
            f"driftval needs labelled datasets, but batch {number} is {batch!r:.60}. Use prdataset(X, labels)."
        )
    return batch if batch.objects.labelled == len(batch) else batch.without_unlabelled()


@checks_options
def driftval(
    stream: Iterable[Dataset],
    U: Any,
    retrain: Count | Literal["alarm"] | None = 1,
    window: Count | None = None,
    forget: Fraction | None = None,
    seed: Seed = None,
) -> DriftCurve:
    """The test-then-train error curve: train on the first batch, then test on each next one before learning from it.

    The stream is any iterable of labelled datasets, and is read once. The errors are plain counts. `.retrained`
    lists the batches, numbered from 0, after which the classifier was retrained.

    Parameters
    ----------
    retrain
        A period in batches; None for never; or 'alarm' for when the recent error is significantly above the usual one,
        by the test of equal proportions of STEPD (Nishida and Yamauchi, 2007) at level 0.003.
    window
        Retrain on this many of the last batches. Nothing older is kept.
    forget
        Instead, retrain on all batches, each weighing this much less than the next. That is exact for classifiers
        that need only moments; for the others, old objects are dropped at random at that rate. With neither option,
        all batches count equally, back to the start or to the last change that the alarm found.

    Examples
    --------
    >>> stream = gendatdrift(100, 40, "abrupt", seed=1)
    >>> driftval(stream, ldc, "alarm").retrained
    array([20])
    """
    mapping = as_mapping(U)
    members = mapping.members if isinstance(mapping, UntrainedStack) and mapping.sizes is None else [mapping]
    if isinstance(stream, Dataset) or (window and forget):
        raise ValueError("driftval takes a list or an iterator of datasets, and `window` or `forget` but not both.")
    if retrain is not None and not all(isinstance(member, Untrained) for member in members):
        raise ValueError(f"driftval cannot retrain the trained {mapping.name}. Give W.learner, or use retrain=None.")
    followers, number = [Follower(member, retrain, window, forget) for member in members], 0
    with collected_warnings() as warnings, drawing_from(as_seed(seed)):
        for number, batch in enumerate(stream):
            for follower in followers if len(batch := _labelled(number, batch)) else ():
                follower.step(number, batch)
    warn_once_each(warnings, number + 1, "batch")
    if not followers[0].tested:
        raise ValueError("driftval needs a batch with two classes to train on, and a later one to test on.")
    numbers, errors, marks = np.array([follower.tested for follower in followers]).T.transpose(0, 2, 1)
    rows = slice(None) if len(members) > 1 else 0
    names = getattr(mapping, "names", [mapping.name]) if len(members) > 1 else [members[0].name]
    policy = _policy(retrain, window, forget)
    names = tuple(f"{name}, {policy}" for name in names)
    return DriftCurve("drift", names, numbers[0].astype(np.intp), errors[rows], "Batch", marks=marks[rows] > 0)


def _policy(retrain: int | str | None, window: int | None, forget: float | None) -> str:
    when = {None: "never retrained", "alarm": "on alarm", 1: "every batch"}.get(retrain, f"every {retrain} batches")
    return when + (f", window {window}" if window else f", forget {forget:g}" if forget else "")
