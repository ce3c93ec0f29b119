"""The one tree grower.

A node's objects are one run of `members`, whose entries hold a row and, in their upper half, how often it was drawn.
For an exact tree each feature is sorted once, and a split divides every feature's run so that it stays sorted. A forest
looks at few features in each node, so it keeps only `members`, and counts in bins.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from prpy.linalg.arrays import Indices, Matrix, Vector, frozen, require_memory
from prpy.linalg.jit import kernel
from prpy.linalg.nodes import NODE, Counts, Nodes, category_branch
from prpy.linalg.ranks import ROW, sort_features, spaced_ranks
from prpy.linalg.splits import (
    BINS,
    GINI,
    TIE,
    Desk,
    Problem,
    midpoint,
    rows_beside,
    search_bins,
    search_categories,
    search_sorted,
    weight_of,
)
from prpy.linalg.threads import checkpoint, in_threads, tiles

GAIN, INFORMATION, THRESHOLD = range(3)  # what is noted of each feature's best split
_NODES, _ROUTES, _PENDING, _RANDOM = range(4)  # the grower's state
_WORK = 1 << 24  # the values to look at before returning to Python, which must see Ctrl-C
_NO_RANKS = frozen(np.empty((0, 0), np.float32))


class Grown(NamedTuple):
    """A tree in arrays."""

    nodes: Nodes
    routes: Indices
    counts: Counts
    candidates: Matrix  # (nodes that split, features, 3); a forest keeps none


class Workshop(NamedTuple):
    """What the grower needs from one node to the next."""

    state: Indices
    pending: Indices  # a stack of nodes to split: each one's number, the start and end of its run, and its depth
    members: Indices
    entries: Indices  # (features, objects), for an exact tree
    features: Indices  # in the order in which they were drawn
    sides: NDArray[np.int32]  # the branch that each row takes
    bounds: Indices  # where each branch's run begins
    spare: Indices
    gaps: Indices  # for a split by rank: the rows on either side of it


def pose(
    X: Matrix,
    nlab: Indices,
    categories: Indices,
    weights: Vector,
    impurity: int,
    by_ratio: bool = False,
    nfeat: int | None = None,
    depth: int | None = None,
    binned: bool = False,
) -> Problem:
    """The problem of growing trees of at most that depth, which choose among `nfeat` random features in each node."""
    m, d = X.shape
    require_memory(2 * m * d, f"Sorting {m:,} objects by {d:,} features")
    X, counts = frozen(X), np.arange(m + 1.0 if (weights == 1).all() else 0)
    ranks = spaced_ranks(X) if binned else _NO_RANKS
    xlogx = counts * np.log2(np.maximum(counts, 1))
    steps = xlogx.copy()
    steps[1:] -= xlogx[:-1]
    arrays = map(frozen, (nlab, categories, ranks, weights, xlogx, steps))
    return Problem(X, *arrays, impurity, by_ratio, nfeat or d, min(depth or m, m))  # type: ignore[call-arg, arg-type]


class Grower:
    """Grows trees in the same memory: one exact tree, or in bins any number on bootstrap samples."""

    def __init__(self, P: Problem) -> None:
        (m, d), c = P.X.shape, len(P.weights)
        widest = max(int(P.categories.max()), 2)
        self.problem, self.widest, self.exact = P, widest, len(P.ranks) == 0
        self.desk = Desk(
            totals=np.empty(c, np.intp),
            known=np.empty(c, np.intp),
            left=np.empty(c, np.intp),
            weights=np.empty(c),
            tags=np.empty(m, np.uint32),
            row_tags=np.empty(m, np.uint32),
            cells=np.empty(m, np.uint32),
            ranks=np.empty(m, np.float32),
            values=np.empty(max(m, widest, 3 * BINS)),
            table=np.zeros(max(widest, BINS) * c + 1, np.int32),
            present=np.empty(widest, np.intp),
            branch=np.full(widest, -1),
        )
        self.shop = Workshop(
            state=np.empty(4, np.intp),
            pending=np.empty((m // 2 + 1, 4), np.intp),
            members=np.empty(m, np.intp),
            entries=np.empty((d if self.exact else 0, m), np.intp),
            features=np.empty(d, np.intp),
            sides=np.empty(m, np.int32),
            bounds=np.empty(widest + 1, np.intp),
            spare=np.empty(m, np.intp),
            gaps=np.empty((0 if self.exact else 2 * m, 2), np.intp),
        )
        room = widest + min(2 * m, 2 * widest ** min(P.depth, 32), (1 << 21) // (c + 3 * d * self.exact) + 1)
        self.tree = Grown(
            np.empty(room, NODE),
            np.empty((room, 2), np.intp),
            np.empty((room, c), np.int32),
            np.empty((room if self.exact else 1, d, 3)),
        )

    def grow(self, seed: int = 0) -> Grown:
        """A tree, as views of arrays that the next tree overwrites."""
        P, shop, state = self.problem, self.shop, self.shop.state
        if self.exact:
            sort_features(P.X, shop.entries)
        state[:] = 0, 0, 0, seed % (1 << 63)
        while not _grow(P, self.desk, shop, self.tree):
            checkpoint()
            if max(state[_NODES], state[_ROUTES]) + self.widest > len(self.tree.nodes):
                self.tree = Grown._make(np.concatenate([part, part]) for part in self.tree)
        nodes, routes, counts, candidates = self.tree
        n = state[_NODES]
        return Grown(nodes[:n], routes[: state[_ROUTES]], counts[:n], candidates[:n])


def grow_forest(P: Problem, seeds: list[int]) -> tuple[Nodes, Indices, Indices]:
    """The nodes and the routes of a tree for each seed, joined, and where each tree's own begin."""

    def grow_some(some: slice) -> list[tuple[bytes, Indices]]:
        trees = map(Grower(P).grow, seeds[some])
        return [(tree.nodes.tobytes(), tree.routes.copy()) for tree in trees]  # records are slow to copy as such

    batches = in_threads(grow_some, tiles(len(seeds), len(P.X) * P.nfeat, 1 << 18, least=1))
    nodes, routes = zip(*(tree for batch in batches for tree in batch), strict=True)
    sizes = np.array([[len(tree) // NODE.itemsize for tree in nodes], list(map(len, routes))]).T
    return np.frombuffer(b"".join(nodes), NODE), np.concatenate(routes), sizes.cumsum(axis=0) - sizes


@kernel(borrow=True)
def _grow(P: Problem, desk: Desk, shop: Workshop, tree: Grown) -> bool:
    """Split nodes for a while, or until the arrays are full. Tell whether the tree is finished."""
    state, work = shop.state, 0
    if state[_NODES] == 0:
        _plant(P, shop, tree)
    while state[_PENDING] and work < _WORK:
        if max(state[_NODES], state[_ROUTES]) + len(desk.present) > len(tree.nodes):
            break
        state[_PENDING] -= 1
        task = shop.pending[state[_PENDING]]
        node, start, end, depth = task[0], task[1], task[2], task[3]
        members = shop.members[start:end]
        c = _focus(P, desk, tree.counts[node], members)
        branches = _decide(P, desk, shop, tree, node, start, end, c)
        if branches:
            _send(P, desk, shop, tree, node, members, branches)
            if _add_children(P, shop, tree, node, start, depth + 1, branches):
                _divide_runs(P, shop, start, end, branches)
        work += (end - start + 8 * c) * P.nfeat * (c * c if len(desk.present) > 2 else 1)  # grouping categories is slow
    if state[_PENDING]:
        return False
    for node in range(state[_NODES] if len(P.ranks) else 0):  # all at once, so that the reads from memory overlap
        split = tree.nodes[node]
        if split.feature >= 0 and split.routes == 0:
            split.threshold = midpoint(P.X[shop.gaps[node, 0], split.feature], P.X[shop.gaps[node, 1], split.feature])
    return True


@kernel(inline=True, borrow=True)
def _draw(state: Indices, n: int) -> int:
    """A random number below n, from the upper bits of a linear congruential generator."""
    state[_RANDOM] = state[_RANDOM] * 6364136223846793005 + 1442695040888963407
    return (state[_RANDOM] >> 32 & ROW) * n >> 32


@kernel(inline=True, borrow=True)
def _plant(P: Problem, shop: Workshop, tree: Grown) -> None:
    """Make the root, of all objects or for a forest of a bootstrap sample."""
    m, copies = len(P.nlab), shop.spare
    for row in range(m):
        copies[row] = 0
    for row in range(m):
        copies[_draw(shop.state, m) if len(P.ranks) else row] += 1
    for j in range(len(P.weights)):
        tree.counts[0, j] = 0
    n = 0
    for row in range(m):
        shop.members[n] = copies[row] << 32 | row
        n += copies[row] > 0
        tree.counts[0, P.nlab[row]] += copies[row]
    for f in range(len(shop.features)):
        shop.features[f] = f
    shop.bounds[0], shop.bounds[1] = 0, n
    _add_children(P, shop, tree, np.intp(-1), np.intp(0), np.intp(0), np.intp(1))


@kernel(inline=True, borrow=True)
def _focus(P: Problem, desk: Desk, counts: Indices, members: Indices) -> int:
    """Lay out a node on the desk, and return its number of classes."""
    c, numbers = 0, desk.left
    for j in range(len(counts)):
        numbers[j], desk.totals[c], desk.weights[c] = c, counts[j], P.weights[j]
        c += counts[j] > 0
    for i in range(len(members)):
        row = members[i] & ROW
        desk.tags[i] = desk.row_tags[row] = numbers[np.uintp(P.nlab[row])]
    return c


@kernel(inline=True, borrow=True)
def _decide(P: Problem, desk: Desk, shop: Workshop, tree: Grown, node: int, start: int, end: int, c: int) -> int:
    """Give the node its best split, and return the number of branches: 0 if its objects are all alike."""
    d, features, members = len(shop.features), shop.features, shop.members[start:end]
    found, routes = tree.candidates[0 if len(P.ranks) else node], tree.routes[shop.state[_ROUTES] :]
    size = weight_of(desk.totals, desk.weights, c)
    tried, usable, chosen = 0, 0, -1
    while True:
        if tried < d and (tried < P.nfeat or usable == 0):
            other = tried + _draw(shop.state, d - tried) if P.nfeat < d else tried
            features[tried], features[other] = features[other], features[tried]
            f = features[tried]
        elif usable:
            f = chosen = _choose(found, features[:tried], P.by_ratio)  # search it again, for its details
        else:
            return 0
        if P.categories[f]:
            gain, information, threshold = search_categories(P, desk, members, f, c, size, routes)
        elif len(P.ranks):
            edge = found[f, THRESHOLD] if chosen >= 0 else np.nan
            gain, information, threshold = search_bins(P, desk, members, f, c, edge)
        else:
            gain, information, threshold = search_sorted(P, desk, shop.entries[f, start:end], f, c, size)
        if chosen >= 0:
            break
        found[f, GAIN], found[f, INFORMATION], found[f, THRESHOLD] = gain / size, information / size, threshold
        tried, usable = tried + 1, usable + (gain > -np.inf)
    for i in range(tried, len(shop.entries)):
        found[features[i], GAIN] = -np.inf

    split = tree.nodes[node]
    split.feature, split.first, split.gain, split.threshold = f, shop.state[_NODES], max(gain, 0.0), threshold
    if P.categories[f]:
        split.route, split.routes = shop.state[_ROUTES], int(threshold)
        shop.state[_ROUTES] += split.routes
    return split.routes if split.routes and P.impurity != GINI else 2


@kernel(inline=True, borrow=True)
def _choose(found: Matrix, features: Indices, by_ratio: bool) -> int:
    """The feature with the best gain, or with the best gain ratio among those that gain at least the mean.

    As in C4.5, the ratio passes over a feature that is like a name, unless there is no other.
    """
    total, count = 0.0, 0
    for f in features:
        if by_ratio and found[f, GAIN] > -np.inf and found[f, INFORMATION] > 0:
            total, count = total + found[f, GAIN], count + 1
    best, chosen = -np.inf, 0
    for f in features:
        merit = found[f, GAIN]
        if count:
            eligible = merit >= total / count - TIE and found[f, INFORMATION] > 0
            merit = max(merit, 0.0) / found[f, INFORMATION] if eligible else -np.inf
        if merit > best + TIE:
            best, chosen = merit, f
    return chosen


@kernel(inline=True, borrow=True)
def _send(P: Problem, desk: Desk, shop: Workshop, tree: Grown, node: int, members: Indices, branches: int) -> None:
    """Find each member's branch, and count. Those with a missing value follow the largest branch."""
    split, sizes = tree.nodes[node], shop.bounds[1:]
    f, threshold, counts = split.feature, split.threshold, tree.counts[split.first :]
    for b in range(branches):
        sizes[b] = 0
        for j in range(counts.shape[1]):
            counts[b, j] = 0
    missing, by_rank = 0, len(P.ranks) > 0 and split.routes == 0  # the last search left the ranks on the desk
    if by_rank:
        shop.gaps[node, 0], shop.gaps[node, 1] = rows_beside(desk.ranks, members, threshold)
    for i in range(len(members)):  # a loop of its own, so that the reads from memory overlap
        desk.values[i] = desk.ranks[i] if by_rank else P.X[members[i] & ROW, f]
    for i, member in enumerate(members):
        row, value = member & ROW, desk.values[i]
        if value != value:
            shop.spare[missing] = member
            missing += 1
            continue
        side = category_branch(tree.routes, split.route, split.routes, value) if split.routes else value > threshold
        shop.sides[row] = side
        sizes[np.uintp(side)] += 1
        counts[np.uintp(side), np.uintp(P.nlab[row])] += member >> 32
    largest = 0
    for b in range(branches):
        largest = b if sizes[b] > sizes[largest] else largest
    split.largest = largest
    for member in shop.spare[:missing]:
        shop.sides[member & ROW] = largest
        sizes[largest] += 1
        counts[largest, P.nlab[member & ROW]] += member >> 32
    for b in range(branches):
        shop.bounds[b + 1] += shop.bounds[b]


@kernel(inline=True, borrow=True)
def _add_children(P: Problem, shop: Workshop, tree: Grown, parent: int, start: int, depth: int, branches: int) -> bool:
    """Make a leaf of each branch, and tell whether any of them must be split in its turn."""
    state, pending = shop.state, shop.state[_PENDING]
    for b in range(branches):
        child = state[_NODES] + b
        label, most, classes = 0, 0.0, 0
        for j in range(len(P.weights)):
            weight = tree.counts[child, j] * P.weights[j]
            label, most, classes = j if weight > most else label, max(most, weight), classes + (weight > 0)
        leaf = tree.nodes[child]
        leaf.feature, leaf.label, leaf.parent, leaf.largest = -1, label, parent, 0
        leaf.first, leaf.route, leaf.routes, leaf.threshold, leaf.gain = 0, 0, 0, 0.0, 0.0
        if classes > 1 and depth < P.depth:
            task = shop.pending[state[_PENDING]]
            task[0], task[1], task[2], task[3] = child, start + shop.bounds[b], start + shop.bounds[b + 1], depth
            state[_PENDING] += 1
    state[_NODES] += branches
    return state[_PENDING] > pending


@kernel(inline=True, borrow=True)
def _divide_runs(P: Problem, shop: Workshop, start: int, end: int, branches: int) -> None:
    for f in range(-1, len(shop.entries)):
        run = shop.members[start:end] if f < 0 else shop.entries[f, start:end]
        if f < 0 or (P.categories[f] == 0 and run[0] >> 32 != run[-1] >> 32):  # a constant feature is never read again
            _divide(run, shop.sides, shop.bounds, shop.spare, branches)


@kernel(inline=True, borrow=True)
def _divide(run: Indices, sides: NDArray[np.int32], bounds: Indices, spare: Indices, branches: int) -> None:
    """Group a run by branch, and keep the order within each."""
    left = right = 0
    if branches == 2:
        for entry in run:  # writing to both sides is cheaper than a jump that cannot be predicted
            run[np.uintp(left)] = spare[np.uintp(right)] = entry
            left, right = left + 1 - sides[entry & ROW], right + sides[entry & ROW]
    else:
        for entry in run:
            spare[bounds[sides[entry & ROW]]] = entry
            bounds[sides[entry & ROW]] += 1
        for b in range(branches - 1, -1, -1):
            bounds[b] = bounds[b - 1] if b else 0
    rest = run[left:]
    for i in range(len(rest)):
        rest[i] = spare[i]
