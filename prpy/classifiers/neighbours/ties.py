"""Equal objects and equal distances, dealt with so that the order of the rows never matters."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

import numpy as np

from prpy.linalg.arrays import Indices, Matrix, Vector, frozen
from prpy.linalg.jit import kernel
from prpy.linalg.neighbours.search import Metric, Neighbours, Search

Result = TypeVar("Result")
Rows: TypeAlias = Indices | slice

_FEW = 0.1  # of the objects: fewer hardly move a k or a width, and are not worth a judgement
_MIXED = 0.1  # of the distinct objects: if more also occur in another class, the counts are evidence
_LEVELS = 12  # a feature with more values is a measurement, on which objects seldom agree by chance
_REPEATS = 3.5  # of the average object: more is typical of a small discrete domain, and fewer of resampling


class Crowd:
    """The search among the distinct objects of Y, each of which stands for all that equal it in features and class."""

    def __init__(self, Y: Matrix, nlab: Indices, metric: Metric = "euclidean") -> None:
        self.Y, self.keys = Y, fingerprints(Y, nlab)
        rising = np.sort(self.keys)
        if (rising[1:] == rising[:-1]).any():
            self.keys, rows, self.places, self.counts = np.unique(self.keys, True, True, True)
            Y, nlab = Y[rows], nlab[rows]
        else:
            self.places, self.counts = np.arange(len(Y)), np.ones(len(Y), np.intp)
        self.search, self.nlab = Search(Y, metric), frozen(nlab)

    def queries(self, X: Matrix | None, among: Rows = slice(None)) -> tuple[Matrix, Indices, Rows]:
        """What to ask for some rows of X, or else of Y: points, their own objects (for X, -1), and each row's point."""
        if len(self.counts) == len(self.Y):
            return (self.Y[among], self.places[among], slice(None)) if X is None else _strangers(X[among], slice(None))
        if X is None:
            own, answers = np.unique(self.places[among], return_inverse=True)
            return self.search.given[own], own, answers
        X = X[among]  # likely to repeat as Y does
        _, rows, answers = np.unique(fingerprints(X, np.zeros(len(X), np.intp)), True, True)
        return _strangers(X[rows], answers)

    def collect(self, use: Callable[[Indices, Neighbours], Result], k: int, X: Matrix, absent: int) -> list[Result]:
        """`Search.collect`, with lists that hold all who tie with the k-th, even if up to `absent` equals are gone."""
        results: list[Result] = []
        waiting, everyone, needed = np.arange(len(X)), len(self.counts), k + (absent > 0)
        width = needed + 1

        def use_complete(queries: Indices, found: Neighbours) -> tuple[Result, Indices]:
            queries, (distances, rows) = waiting[queries], found
            if width >= everyone or not (cut := distances[:, needed - 1] == distances[:, -1]).any():
                return use(queries, found), queries[:0]
            cut &= (self.counts[rows] * (distances < distances[:, -1:])).sum(axis=1) < k + absent
            return use(queries[~cut], Neighbours(distances[~cut], rows[~cut])), queries[cut]

        while len(waiting):
            tiles = self.search.collect(use_complete, min(width, everyone), X[waiting] if results else X)
            results += [result for result, _ in tiles]
            waiting, width = np.concatenate([cut for _, cut in tiles]), 4 * width
        return results

    def is_resampled(self, lost: int = 0) -> bool:
        """Whether equal objects are copies of one observation, which confirm nothing, and not a trait of discrete data.

        Copies never differ in class, while objects that meet by chance often do, or else meet often on few values.
        With `lost`, it tells whether that could be so without that many of the objects.
        """
        X, distinct, m = self.search.given, len(self.counts), len(self.Y) - lost
        if len(self.Y) - distinct < _FEW * m:
            return False
        _, classes = np.unique(fingerprints(X, np.zeros(distinct, np.intp)), return_counts=True)
        if classes[classes > 1].sum() - 2 * lost > _MIXED * distinct:
            return False
        return m <= _REPEATS * distinct or any(len(np.unique(column)) > _LEVELS for column in X.T)


def originals(X: Matrix, nlab: Indices) -> Indices:
    """The rows without the copies of resampled data, in an order that depends only on the objects."""
    crowd = Crowd(X, nlab)
    keys = crowd.keys[crowd.places]
    return np.unique(keys, return_index=True)[1] if crowd.is_resampled() else keys.argsort()


def _strangers(X: Matrix, answers: Rows) -> tuple[Matrix, Indices, Rows]:
    return X, np.full(len(X), -1), answers


def fingerprints(X: Matrix, nlab: Indices) -> Indices:
    """For each object 64 bits that only equal objects share. Sorting by them gives an order that the rows do not."""
    keys = np.empty(len(X), np.intp)
    _fill_fingerprints(frozen(X), frozen(nlab), keys)
    return keys


@kernel
def _fill_fingerprints(X: Matrix, nlab: Indices, keys: Indices) -> None:
    odd, half = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
    for i in range(len(X)):
        key = np.uint64(nlab[i] + 1) * odd
        for f in range(X.shape[1]):
            key ^= np.float64(X[i, f] + 0.0).view(np.uint64)  # -0 becomes 0
            key = (key ^ key >> half) * odd
            key = (key ^ key >> half) * odd
        keys[i] = key


@kernel(inline=True, no_refcounts=True)
def border(distances: Vector, rows: Indices, counts: Indices, own: int, k: int) -> tuple[int, int, int, int]:
    """Where the tie with the k-th object starts and ends on a list, the votes that are left, and how many share them.

    One object of `own` is not counted.
    """
    start = end = tied = 0
    while tied < k and end < len(rows):
        start, k, tied = end, k - tied, 0
        while end < len(rows) and distances[end] == distances[start]:
            tied += counts[rows[end]] - (rows[end] == own)
            end += 1
    return start, end, k, tied
