"""What a job is, and the data and peers that jobs share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from prpy import prdataset, testc


@dataclass(frozen=True)
class Job:
    """`ours` and each of `peers` take what `data()` gives, and return an error rate or another score, or None."""

    name: str
    data: Callable[[], Any]
    ours: Callable[[Any], Any]
    peers: dict[str, Callable[[Any], Any]]
    goal: float = 1  # the fastest peer's time over prpy's


class Split(NamedTuple):
    """Plain arrays, so that prpy pays for building its datasets."""

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def blobs(objects, features, classes, tests=None, modes=1, seed=0):
    """Overlapping normal classes with correlated features, in random order. Each class has `modes` clusters."""
    rng = np.random.default_rng(seed)
    total = objects + (tests or objects)
    hidden = min(features, 100)
    cluster = rng.integers(classes * modes, size=total)
    centres = rng.normal(size=(classes * modes, hidden)) * 2.8 / np.sqrt(hidden)
    X = (centres[cluster] + rng.normal(size=(total, hidden))) @ rng.normal(size=(hidden, features)) / np.sqrt(hidden)
    X += 0.3 * rng.normal(size=X.shape)
    return Split(X[:objects], cluster[:objects] % classes, X[objects:], cluster[objects:] % classes)


def halves(A, seed=0):
    """A real dataset, split at random."""
    first, second = np.array_split(np.random.default_rng(seed).permutation(len(A)), 2)
    return Split(A.data[first], A.labels[first], A.data[second], A.labels[second])


def train_and_test(make_mapping):
    """prpy's side of a plain job: build both datasets, train, apply, score."""
    return lambda d: prdataset(d.X_test, d.y_test) * (prdataset(d.X, d.y) * make_mapping()) * testc


def fit_and_predict(make_estimator):
    """A peer's side of a plain job."""
    return lambda d: np.mean(make_estimator().fit(d.X, d.y).predict(d.X_test) != d.y_test)


def libraries():
    """scikit-learn and, where it is installed, Intel's build: for each, a function from 'svm.SVC' to that class."""

    def finder(*packages):
        def find(path):
            module, name = path.split(".")
            modules = [import_module(f"{package}.{module}") for package in packages if find_spec(f"{package}.{module}")]
            return next(getattr(found, name) for found in modules if hasattr(found, name))

        return cache(find)

    intel = {"intelex": finder("sklearnex", "sklearn")} if find_spec("sklearnex") else {}
    return {"sklearn": finder("sklearn"), **intel}


def both_builds(make_estimator, run=fit_and_predict, label=""):
    """The same peer in each library: `both_builds(lambda find: find('svm.SVC')(C=1))`."""
    return {f"{name} {label}".strip(): run(partial(make_estimator, find)) for name, find in libraries().items()}
