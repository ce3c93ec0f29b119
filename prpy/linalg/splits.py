"""The best split of a node's objects on one feature.

The purity of a group is minus its size times its impurity, give or take a constant for each object. So a split gains
the purity of its branches less that of the whole. Each search returns that gain, the split information and the
threshold; the first two are sums over the objects, to which one with a missing value adds no gain.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from prpy.linalg.arrays import Indices, Matrix, Vector
from prpy.linalg.jit import kernel
from prpy.linalg.ranks import ROW

ENTROPY, GINI, ERRORS = range(3)
BINS = 64  # one for each bit of the mask of occupied bins
TIE = 1e-11  # gains that differ by less than this, for each object, are equal
NO_SPLIT = (-np.inf, np.nan, np.nan)
_NUDGE = 1e-7  # most splits leave the error count as it is, so a little of Gini's index decides among them
_FEW_CATEGORIES = 10  # so few that all their groupings are tried

Found = tuple[float, float, float]


class Problem(NamedTuple):
    """The training set, and the rules by which a tree grows on it."""

    X: Matrix
    nlab: Indices
    categories: Indices  # how many each feature has; 0 if it is numeric
    ranks: NDArray[np.int32]  # `spaced_ranks` if numeric features are searched in bins, else empty
    weights: Vector  # of an object of each class
    xlogx: Vector  # n log2 n for every count; empty if the weights make counts fractional
    impurity: int
    by_ratio: bool
    nfeat: int
    depth: int


class Desk(NamedTuple):
    """Room for the work on one node. Its classes are numbered afresh, so that those it lacks cost no time."""

    totals: Indices  # for each class: the node's objects,
    known: Indices  # those whose value is known,
    left: Indices  # those on the left of a split,
    weights: Vector  # and what one weighs
    tags: NDArray[np.uint32]  # the class of each of the node's members, in their order
    row_tags: NDArray[np.uint32]  # and by their rows
    ranks: NDArray[np.int32]
    values: Vector  # one for each threshold or category
    table: Indices  # class counts for each bin or category; all zero between searches
    present: Indices  # the node's categories
    branch: Indices  # where each category goes; -1 between searches


@kernel(inline=True)
def _xlogx(P: Problem, x: float) -> float:
    if len(P.xlogx):
        return P.xlogx[np.uint32(x)]
    return x * math.log2(x) if x > 0 else 0.0


@kernel(inline=True)
def weight_of(desk: Desk, counts: Indices, c: int) -> float:
    """The size of a group with those class counts."""
    size = 0.0
    for j in range(c):
        size += counts[j] * desk.weights[j]
    return size


@kernel
def _purity(counts: Indices, weights: Vector, c: int, impurity: int) -> float:
    size = terms = largest = 0.0
    for j in range(c):
        if counts[j]:
            n = counts[j] * weights[j]
            size, largest = size + n, max(largest, n)
            terms += n * math.log2(n) if impurity == ENTROPY else n * n
    if impurity == ENTROPY:
        return terms - size * math.log2(size)
    return terms / size if impurity == GINI else largest + _NUDGE * terms / size


@kernel(inline=True)
def search_sorted(P: Problem, desk: Desk, entries: Indices, f: int, c: int, size: float) -> Found:
    """Try every threshold, by moving the objects to the left one by one and updating the sums."""
    known, left, weights, gains, xlogx = desk.known, desk.left, desk.weights, desk.values, P.xlogx
    if entries[0] >> 32 == entries[-1] >> 32:
        return NO_SPLIT
    for j in range(c):
        known[j], left[j] = desk.totals[j], 0
    n = len(entries)
    while entries[n - 1] < 0:
        n -= 1
        known[desk.row_tags[entries[n] & ROW]] -= 1
    whole = squares = largest = 0.0
    for j in range(c):
        weight = known[j] * weights[j]
        whole, squares, largest = whole + weight, squares + weight * weight, max(largest, weight)

    best, on_left, terms, other_terms = -np.inf, 0.0, 0.0, squares
    for i in range(n - 1):
        j = desk.row_tags[entries[i] & ROW]
        before, after, w = left[j], known[j] - left[j], weights[j]
        left[j] = before + 1
        on_left += w
        if P.impurity != ENTROPY:
            terms += w * w * (2 * before + 1)
            other_terms -= w * w * (2 * after - 1)
            gain = terms / on_left + other_terms / (whole - on_left)
            if P.impurity == ERRORS:
                gain = _NUDGE * gain + _rightly_labelled(desk, c)
        elif len(xlogx):
            b, a = np.uint32(before), np.uint32(after - 1)
            terms += (xlogx[b + 1] - xlogx[b]) - (xlogx[a + 1] - xlogx[a])
            gain = terms - xlogx[i + 1] - xlogx[np.uint32(n - i - 1)]
        else:
            gained = _xlogx(P, w * (before + 1)) - _xlogx(P, w * before)
            terms += gained - (_xlogx(P, w * after) - _xlogx(P, w * (after - 1)))
            gain = terms - _xlogx(P, on_left) - _xlogx(P, whole - on_left)
        gains[i] = gain = gain if (entries[i] ^ entries[i + 1]) >> 32 else -np.inf
        best = gain if gain > best else best
    if best == -np.inf:
        return NO_SPLIT

    cut, on_left = 0, weights[desk.row_tags[entries[0] & ROW]]
    while gains[cut] < best - TIE * size:
        cut += 1
        on_left += 1.0 if len(xlogx) else weights[desk.row_tags[entries[cut] & ROW]]
    if P.impurity == ENTROPY:
        best += _xlogx(P, whole)
    else:
        best -= squares / whole if P.impurity == GINI else largest + _NUDGE * squares / whole
    information = _xlogx(P, size) - _xlogx(P, size - whole) - _xlogx(P, on_left) - _xlogx(P, whole - on_left)
    return best, information, _midpoint(P.X[entries[cut] & ROW, f], P.X[entries[cut + 1] & ROW, f])


@kernel(inline=True)
def _rightly_labelled(desk: Desk, c: int) -> float:
    on_left = on_right = 0.0
    for j in range(c):
        on_left = max(on_left, desk.left[j] * desk.weights[j])
        on_right = max(on_right, (desk.known[j] - desk.left[j]) * desk.weights[j])
    return on_left + on_right


@kernel(inline=True)
def _midpoint(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low  # neighbouring floats, and infinities, have nothing between them


@kernel(inline=True)
def search_bins(P: Problem, desk: Desk, members: Indices, f: int, c: int) -> Found:
    """Gini's index between equal bins of ranks, which needs no sorting. The threshold is a rank.

    The bins span only the node's own ranks, so they get finer on the way down, until any two values can be parted.
    """
    known, left, table, ranks = desk.known, desk.left, desk.table, desk.ranks
    low, high = np.uint32(ROW), np.int32(-1)
    for i in range(len(members)):
        ranks[i] = rank = P.ranks[f, members[i] & ROW]
        low, high = min(low, np.uint32(rank)), max(high, rank)  # a missing value, -1, counts for neither
    if high <= low:
        return NO_SPLIT
    for j in range(c):
        known[j], left[j] = desk.totals[j], 0
    scale, occupied = int((BINS << 32) / (high - low + 1)), 0
    for i in range(len(members)):
        if ranks[i] < 0:
            known[desk.tags[i]] -= members[i] >> 32
        else:
            b = (ranks[i] - low) * scale >> 32
            table[np.uintp(b * c + desk.tags[i])] += members[i] >> 32
            occupied |= 1 << b
    whole = 0
    for j in range(c):
        whole += known[j]

    best, cut, purity = -np.inf, 0, 0.0
    while occupied:
        b = trailing_zeros(occupied)
        occupied &= occupied - 1
        on_left = squares = other_squares = 0
        for j in range(c):
            cell = np.uintp(b * c + j)
            left[j] = n = left[j] + table[cell]
            table[cell] = 0
            on_left, squares, other_squares = on_left + n, squares + n * n, other_squares + (known[j] - n) ** 2
        purity = squares / on_left + other_squares / max(whole - on_left, 1)
        better = (purity > best) & (occupied != 0)
        best, cut = purity if better else best, b if better else cut
    return best - purity, np.nan, low + (((cut + 1) << 32) - 1) // scale  # in the end, all were on the left


@kernel(inline=True)
def threshold_at(P: Problem, members: Indices, f: int, cut: int) -> float:
    """The value midway between the members up to that rank and those above it."""
    below, above = -1, 1 << 62
    for i in range(len(members)):
        row = members[i] & ROW
        rank = np.int64(P.ranks[f, row])
        entry, beyond = rank << 32 | row, (cut - rank) >> 63  # all ones if the rank is above the cut
        below, above = max(below, entry | beyond), min(above, entry & beyond | 1 << 62 & ~beyond)
    return _midpoint(P.X[below & ROW, f], P.X[above & ROW, f])


@kernel
def search_categories(P: Problem, desk: Desk, members: Indices, f: int, c: int, size: float, routes: Indices) -> Found:
    """A branch for each category, or under Gini's index for each of two groups.

    `routes` gets a row for each category, with its code and its branch. In place of a threshold comes their number.
    """
    k = _tabulate(P.X, f, members, desk.tags, c, desk.table, desk.known, desk.present, desk.branch)
    present, table = desk.present[:k], desk.table
    for i in range(k):
        desk.values[present[i]] = present[i]
    _sort(present, desk.values)
    purity, information = 0.0, _xlogx(P, size) - _xlogx(P, size - weight_of(desk, desk.known, c))
    for i in range(k):
        routes[i, 0], routes[i, 1] = present[i], i
    if P.impurity == GINI and k > 2:
        purity = _two_groups(desk, present, c, TIE * size)
        on_left = 0.0
        for i in range(k):
            routes[i, 1] = desk.branch[routes[i, 0]] != desk.branch[routes[0, 0]]
            on_left += 0.0 if routes[i, 1] else weight_of(desk, table[routes[i, 0] * c :], c)
        information -= _xlogx(P, on_left) + _xlogx(P, weight_of(desk, desk.known, c) - on_left)
    else:
        for code in present:
            purity += _purity(table[code * c :], desk.weights, c, P.impurity)
            information -= _xlogx(P, weight_of(desk, table[code * c :], c))
    for code in present:
        desk.branch[code] = -1
        for j in range(c):
            table[code * c + j] = 0
    return (purity - _purity(desk.known, desk.weights, c, P.impurity), information, float(k)) if k > 1 else NO_SPLIT


@kernel
def _tabulate(
    X: Matrix,
    f: int,
    members: Indices,
    tags: Indices,
    c: int,
    table: Indices,
    known: Indices,
    present: Indices,
    branch: Indices,
) -> int:
    k = 0
    for j in range(c):
        known[j] = 0
    for i in range(len(members)):
        value = X[members[i] & ROW, f]
        if value == value:
            code = np.uint32(value)
            table[code * c + tags[i]] += members[i] >> 32
            known[tags[i]] += members[i] >> 32
            if branch[code] < 0:
                branch[code], present[k] = 0, code
                k += 1
    return k


@kernel(inline=True)
def _two_groups(desk: Desk, present: Indices, c: int, tie: float) -> float:
    """Leave the best grouping in `desk.branch`, and return its purity.

    With two classes it is a cut of the categories in the order of their share of one class (Breiman and others, 1984).
    With more, all groupings are tried if there are few, and else such cuts for each class.
    """
    k, best = len(present), -np.inf
    exhaustive = c > 2 and k <= _FEW_CATEGORIES
    for leading in range(1 if exhaustive or c == 2 else c):
        for code in present:
            desk.values[code] = desk.table[code * c + leading] / weight_of(desk, desk.table[code * c :], c)
        _sort(present, desk.values)
        for j in range(c):
            desk.left[j] = 0
        chosen = 0
        for step in range(1, 1 << (k - 1) if exhaustive else k):
            # In a Gray code, each grouping differs from the one before in a single category.
            i = trailing_zeros(step) if exhaustive else step - 1
            sign = -1 if exhaustive and step >> (i + 1) & 1 else 1
            on_left = on_right = squares = other_squares = 0.0
            for j in range(c):
                desk.left[j] += sign * desk.table[present[i] * c + j]
                n, other = desk.left[j] * desk.weights[j], (desk.known[j] - desk.left[j]) * desk.weights[j]
                on_left, squares = on_left + n, squares + n * n
                on_right, other_squares = on_right + other, other_squares + other * other
            if squares / on_left + other_squares / on_right > best + tie:
                best, chosen = squares / on_left + other_squares / on_right, step
        for i in range(k if chosen else 0):
            desk.branch[present[i]] = (chosen ^ chosen >> 1) >> i & 1 if exhaustive else i < chosen
    return best


@kernel
def _sort(codes: Indices, keys: Vector) -> None:
    """Shell's sort of the codes by their keys: numba's own sorts take seconds to compile."""
    gap = len(codes)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for i in range(gap, len(codes)):
            code = codes[i]
            while i >= gap and keys[codes[i - gap]] > keys[code]:
                codes[i] = codes[i - gap]
                i -= gap
            codes[i] = code
