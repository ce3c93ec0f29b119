"""Cutting a grown tree back. Each rule marks the nodes that are to become leaves."""

import numpy as np

from prpy.classifiers.trees.branching import Grown
from prpy.classifiers.trees.nodes import Nodes
from prpy.linalg.arrays import Indices, Mask, Matrix, Vector


def pruned(tree: Grown, cut: Mask) -> Grown:
    """The tree without all that lies below the marked nodes."""
    nodes, inner = tree.nodes.copy(), tree.nodes["feature"] >= 0
    splits, kept = (inner & ~cut).tolist(), [True]
    for parent in nodes["parent"][1:].tolist():
        kept.append(kept[parent] and splits[parent])
    numbers = np.cumsum(kept) - 1
    nodes["first"], nodes["parent"][1:] = numbers[nodes["first"]], numbers[nodes["parent"][1:]]
    nodes["feature"][cut], nodes["gain"][cut] = -1, 0
    return Grown(nodes[kept], tree.routes, tree.counts[kept], tree.candidates[(kept & ~cut)[inner]])


def pessimistic(tree: Grown, weights: Vector) -> Mask:
    """Quinlan (1987): charge each leaf half an error more, and keep a subtree only if it wins by a standard error."""
    counts = tree.counts * weights
    sizes = counts.sum(axis=1)
    as_leaf = _errors(tree.nodes, counts) + 0.5
    as_tree = _subtree_sums(tree.nodes, np.where(tree.nodes["feature"] < 0, as_leaf, 0))
    return as_leaf <= as_tree + np.sqrt(np.maximum(as_tree * (sizes - as_tree) / sizes, 0))


def too_fine(tree: Grown, weights: Vector) -> Mask:
    """The subtrees that save less than half a heavy object for each split. Weights within a factor of 2 cut nothing.

    A rare class is sampled more coarsely than a common one, so each of its objects stands for a wider region than the
    gap between its neighbours. Pure leaves would give it no more than that gap, whatever it weighs.
    """
    present = np.where(tree.counts > 0, weights, np.nan)
    price = np.maximum(np.nanmax(present, axis=1) / 2 - np.nanmin(present, axis=1), 0)
    as_leaf = _errors(tree.nodes, tree.counts * weights)
    return as_leaf < _best_subtrees(tree.nodes, as_leaf, np.where(tree.nodes["feature"] < 0, as_leaf, price)) - 1e-9


def reduced_error(nodes: Nodes, ends: Indices, nlab: Indices, weights: Vector) -> Mask:
    """From the leaves up, keep a subtree only if it makes fewer errors on test objects that end in the nodes `ends`."""
    ending = np.zeros((len(nodes), len(weights)))
    np.add.at(ending, (ends, nlab), weights[nlab])
    as_leaf = _errors(nodes, _subtree_sums(nodes, ending))
    return as_leaf <= _best_subtrees(nodes, as_leaf, _errors(nodes, ending)) + 1e-9


def chi_squared(tree: Grown, weights: Vector) -> tuple[Vector, Indices]:
    """Pearson's statistic of each node's table of branches by classes, and its degrees of freedom."""
    counts, parents = tree.counts * weights, tree.nodes["parent"][1:]
    sizes = counts.sum(axis=1, keepdims=True)
    expected = sizes[1:] * (counts / sizes)[parents]
    terms = (counts[1:] - expected) ** 2 / np.where(expected > 0, expected, 1)
    branches = np.bincount(parents, minlength=len(counts))
    statistics = np.bincount(parents, terms.sum(axis=1), len(counts)).astype(float)
    return statistics, (branches - 1) * ((counts > 0).sum(axis=1) - 1)


def _errors(nodes: Nodes, counts: Matrix) -> Vector:
    return counts.sum(axis=1) - counts[np.arange(len(nodes)), nodes["label"]]


def _upwards(nodes: Nodes) -> list[tuple[int, int]]:
    """Each node with its parent, after all its own children."""
    return list(enumerate(nodes["parent"].tolist()))[:0:-1]


def _best_subtrees(nodes: Nodes, as_leaf: Vector, own: Vector) -> Vector:
    """Each node's cost if it splits: its own, and that of each child as a leaf or as a tree, whichever is less."""
    as_tree = own.copy()
    for child, parent in _upwards(nodes):
        as_tree[parent] += min(as_leaf[child], as_tree[child])
    return as_tree


def _subtree_sums(nodes: Nodes, values: Matrix) -> Matrix:
    sums = values.copy()
    for child, parent in _upwards(nodes):
        sums[parent] += sums[child]
    return sums
