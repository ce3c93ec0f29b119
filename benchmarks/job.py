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
    """`ours` and each of `peers` take what `data()` gives, and may return an error rate or another score."""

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


@cache
def from_sklearn_itself(path):
    """The class or function at a path such as 'svm.SVC'."""
    module, name = path.split(".")
    return getattr(import_module(f"sklearn.{module}"), name)


@cache
def from_intelex(path):
    """Intel's version of it, where that is installed and has one."""
    module, name = path.split(".")
    exists = find_spec("sklearnex") and find_spec(f"sklearnex.{module}")
    return getattr(exists and import_module(f"sklearnex.{module}"), name, None) or from_sklearn_itself(path)


def libraries():
    """For each library that is installed, its function from a path to a class."""
    return {"sklearn": from_sklearn_itself, **({"intelex": from_intelex} if find_spec("sklearnex") else {})}


def both_builds(make_estimator, run=fit_and_predict, label=""):
    """The same peer in scikit-learn and, if it differs, in Intel's build: `lambda find: find('svm.SVC')(C=1)`."""
    paths = []
    make_estimator(lambda path: paths.append(path) or from_sklearn_itself(path))
    differs = any(from_intelex(path) is not from_sklearn_itself(path) for path in paths)
    finders = libraries() if differs else {"sklearn": from_sklearn_itself}
    return {f"{name} {label}".strip(): run(partial(make_estimator, find)) for name, find in finders.items()}
