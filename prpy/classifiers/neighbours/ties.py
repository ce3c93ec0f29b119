"""Equal objects and equal distances, dealt with so that the order of the rows never matters."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

import numpy as np

from prpy.linalg.arrays import Indices, Mask, Matrix, Vector, frozen
from prpy.linalg.jit import kernel
from prpy.linalg.neighbours.search import Metric, Neighbours, Search

Result = TypeVar("Result")
Rows: TypeAlias = Indices | slice

_ODD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)  # to mix bits: 2**64 over the golden ratio, and a shift
_FEW = 0.1  # of the objects: fewer hardly move a k or a width, and are not worth a judgement
_MIXED = 0.1  # of the distinct objects: if more also occur in another class, the counts are evidence
_LEVELS = 12  # a feature with more values is a measurement, on which objects seldom agree by chance
_REPEATS = 3.5  # of the average object: more is typical of a small discrete domain, and fewer of resampling


class Crowd:
    """The search among the distinct objects of Y, each of which stands for all that equal it in features and class.

    Votes are the same if equal objects stay apart. So a crowd for `voting` merges them only if they are common.
    """

    def __init__(self, Y: Matrix, nlab: Indices, metric: Metric = "euclidean", voting: bool = False) -> None:
        self.Y = Y
        if not voting or _sample_repeats(frozen(Y)):
            _, rows, self.places, self.counts = np.unique(fingerprints(Y, nlab), True, True, True)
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
        waiting, length = None, k + (absent > 0)

        def use_complete(queries: Indices, found: Neighbours) -> tuple[Result, Indices]:
            queries, cut = queries if waiting is None else waiting[queries], np.empty(len(queries), bool)
            if not _mark_cut(*found, self.counts, k + absent, cut):
                return use(queries, found), queries[:0]
            return use(queries[~cut], Neighbours(found.distances[~cut], found.rows[~cut])), queries[cut]

        while True:
            points, length = X if waiting is None else X[waiting], min(length, len(self.counts))
            tiles = self.search.collect(use_complete, length, points, ties=True)
            results += [result for result, _ in tiles]
            if not (cuts := [cut for _, cut in tiles if len(cut)]):
                return results
            waiting, length = np.concatenate(cuts), 4 * length + 4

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
    return np.unique(crowd.places, return_index=True)[1] if crowd.is_resampled() else crowd.places.argsort()


def _strangers(X: Matrix, answers: Rows) -> tuple[Matrix, Indices, Rows]:
    own = np.empty(len(X), np.intp)
    own.fill(-1)
    return X, own, answers


def fingerprints(X: Matrix, nlab: Indices) -> Indices:
    """For each object 64 bits that only equal objects share. Sorting by them gives an order that the rows do not."""
    keys = np.empty(len(X), np.intp)
    _fill_fingerprints(frozen(X), frozen(nlab), keys)
    return keys


@kernel(inline=True, no_refcounts=True)
def _mixed(key: np.uint64) -> np.uint64:
    key = (key ^ key >> _HALF) * _ODD
    return (key ^ key >> _HALF) * _ODD


@kernel(inline=True, no_refcounts=True)
def _fingerprint(X: Matrix, i: int, label: int) -> np.uint64:
    key = _mixed(np.uint64(label + 1))
    for f in range(X.shape[1]):
        bits = np.float64(X[i, f] + 0.0).view(np.uint64)  # -0 becomes 0
        key += _mixed(_mixed(bits) + np.uint64(f + 1) * _ODD)
    return key


@kernel
def _fill_fingerprints(X: Matrix, nlab: Indices, keys: Indices) -> None:
    for i in range(len(X)):
        keys[i] = _fingerprint(X, i, nlab[i])


@kernel
def _sample_repeats(X: Matrix) -> bool:
    """Whether two of 2 * root(m) scattered rows are equal, which is likely once the average row has a copy."""
    size = int(2 * np.sqrt(len(X)))
    rows, keys, repeats = np.empty(size, np.intp), np.empty(size, np.uint64), False
    for i in range(size):
        rows[i] = (_mixed(np.uint64(i + 1)) >> _HALF) % np.uint64(len(X))
        keys[i] = _fingerprint(X, rows[i], 0)
        for j in range(i):
            repeats |= (keys[j] == keys[i]) & (rows[j] != rows[i])
    return repeats


@kernel(no_refcounts=True)
def _mark_cut(distances: Matrix, rows: Indices, counts: Indices, k: int, cut: Mask) -> int:
    """Mark and count the lists that end inside the tie with the k-th object, while more could belong to it."""
    last, total = rows.shape[1] - 1, 0
    for i in range(len(rows)):
        cut[i] = last + 1 < len(counts) and distances[i, last - 1] == distances[i, last] < np.inf
        if cut[i]:
            nearer = 0
            for n in range(last):
                nearer += counts[rows[i, n]] * (distances[i, n] < distances[i, last])
            cut[i] = nearer < k
        total += cut[i]
    return total


@kernel(inline=True, no_refcounts=True)
def border(distances: Vector, rows: Indices, counts: Indices, own: int, k: int) -> tuple[int, int, int, int]:
    """Where the tie with the k-th object starts and ends on a list, the votes that are left, and how many share them.

    One object of `own` is not counted.
    """
    start = end = tied = 0
    while tied < k and end < len(rows):
        start, k, tied = end, k - tied, 0
        while end < len(rows) and distances[end] == distances[start]:
            tied += counts[np.uintp(rows[end])] - (rows[end] == own)
            end += 1
    return start, end, k, tied
