"""A tree as flat arrays, and the way of objects down it."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from prpy.linalg.arrays import Indices, Matrix, Vector, by_rows, frozen
from prpy.linalg.jit import kernel
from prpy.linalg.threads import in_threads, tiles

_RUN = 1 << 12  # objects that descend together: enough to overlap their steps, and few enough for the cache
_VOTES = 1 << 21  # objects times trees in one call of a kernel, which Ctrl-C must wait for

# The root is node 0. A node's children follow each other, and come after it.
NODE = np.dtype(
    [
        ("threshold", "f8"),  # values up to this go to the first child
        ("feature", "i4"),  # -1 in a leaf
        ("first", "i4"),  # its first child
        ("route", "i4"),  # for a categorical feature: its first row in `routes`, each a category's code and branch,
        ("routes", "i4"),  # and the number of those rows
        ("label", "i4"),
        ("parent", "i4"),
        ("largest", "i4"),  # the branch with the most objects
        ("gain", "f4"),  # summed over its objects
    ]
)
Nodes: TypeAlias = NDArray[Any]
Counts: TypeAlias = NDArray[np.int32]  # (nodes, classes)


def end_nodes(X: Matrix, nodes: Nodes, routes: Indices) -> Indices:
    """The node where each object ends: a leaf, or a node that asks for a value which is missing or new to it."""
    ends, X, nodes, routes = np.empty(len(X), np.intp), frozen(X), frozen(nodes), frozen(routes)

    def descend(rows: slice) -> None:
        _descend(X[rows], nodes, routes, False, ends[rows], np.empty((2, rows.stop - rows.start), np.uint32))

    in_threads(descend, tiles(len(X), 1, _RUN))
    return ends


def vote_shares(X: Matrix, nodes: Nodes, routes: Indices, starts: Indices, classes: int) -> Matrix:
    """The share of the trees that gives each label. Row t of `starts` tells where tree t's nodes and routes begin."""
    nodes, routes, starts = frozen(nodes), frozen(routes), frozen(starts)

    def fill(rows: Matrix, votes: Matrix) -> None:
        votes[:] = 0
        _vote(rows, nodes, routes, starts, np.empty(len(rows), np.intp), np.empty((2, len(rows)), np.uint32), votes)
        votes /= len(starts)

    return by_rows(fill, frozen(X), classes, min(_RUN // 2, _VOTES // len(starts)) * (X.shape[1] + classes))


def gain_shares(nodes: Nodes, features: int) -> Vector:
    """Each feature's share of what all splits gain."""
    gains = np.bincount(nodes["feature"] + 1, nodes["gain"], features + 1)[1:]
    return gains / (gains.sum() or 1)


@kernel(inline=True, no_refcounts=True)
def category_branch(routes: Indices, start: int, count: int, code: float) -> int:
    """The branch for a category, or -1, by bisection of the node's routes."""
    while count > 1:
        half = count >> 1
        start += half * (routes[start + half, 0] <= code)
        count -= half
    return routes[start, 1] if routes[start, 0] == code else -1


@kernel(no_refcounts=True)
def _descend(X: Matrix, nodes: Nodes, routes: Indices, onward: bool, ends: Indices, moving: NDArray[np.uint32]) -> None:
    """All objects take one step at a time. No step waits for the one before, so the processor overlaps them.

    One that has no branch stops, or goes `onward` by the largest.
    """
    rows, places = moving[0], moving[1]
    for i in range(len(X)):
        ends[i], rows[i], places[i] = 0, i, 0
    count = len(X) if nodes[0].feature >= 0 else 0
    while count:
        for k in range(count):
            node = nodes[places[k]]
            value = X[rows[k], np.uint32(node.feature)]
            branch = np.intp(value > node.threshold)
            if node.routes:
                branch = category_branch(routes, node.route, node.routes, value)
            if value != value or branch < 0:
                if not onward:
                    places[k] = 0
                    continue
                branch = node.largest
            ends[rows[k]] = child = np.uint32(node.first + branch)
            places[k] = child * (nodes[child].feature >= 0)  # 0 if it has arrived
        still = 0
        for k in range(count):
            row, place = rows[k], places[k]
            rows[np.uintp(still)], places[np.uintp(still)] = row, place
            still += place > 0
        count = still


@kernel(no_refcounts=True)
def _vote(
    X: Matrix, nodes: Nodes, routes: Indices, starts: Indices, ends: Indices, moving: NDArray[np.uint32], votes: Matrix
) -> None:
    for t in range(len(starts)):
        tree = nodes[starts[t, 0] : starts[t + 1, 0] if t + 1 < len(starts) else len(nodes)]
        if len(tree) < 16 * len(X):
            for node in tree:  # only to bring it into the cache, which is much faster in order than on the way down
                ends[0] += node.label
        _descend(X, tree, routes[starts[t, 1] :], np.bool_(True), ends, moving)
        for i in range(len(X)):
            votes[i, tree[ends[i]].label] += 1
