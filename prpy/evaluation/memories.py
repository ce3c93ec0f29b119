"""What a classifier on a stream keeps of the past, to retrain on."""

from collections import deque
from typing import Protocol

import numpy as np

from prpy.algebra.dataset import Dataset
from prpy.algebra.deferred import Summary
from prpy.algebra.mapping import Untrained
from prpy.data.sampling import concat
from prpy.linalg.moments import Moments
from prpy.messages import collected_warnings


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
    if len(batch.lablist) < 2 or batch.features.categories or not batch.finite or batch.shape[1] > 1000:
        return False
    M = batch.moments
    try:
        with collected_warnings():
            U.fit(Summary(M.of_classes(np.arange(len(M.counts)) < 2)))
    except ValueError:  # DataNeeded, or a fault that training on the objects will report
        return False
    return True
