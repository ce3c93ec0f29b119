"""The kernels of the neighbour search.

Query i has a shortlist, `distances[i]` and `rows[i]`, in rising order of distance and then of row. Every distance is
summed by `_with_gap` from the first feature to the last, so that all routes agree to the last bit, and so on every tie.
A block holds a few objects by feature, padded with infinity, so that their distances are found side by side.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from prpy.linalg.arrays import Indices, Matrix, Vector
from prpy.linalg.jit import kernel

SQUARES, SUM, LARGEST = range(3)  # how the gaps along the features make a distance
NOBODY = np.iinfo(np.intp).max  # the row of an empty place


def scattered(count: int) -> Indices:
    """The rows in a fixed, mixed order. Met in sorted order, each object could displace the one before."""
    return np.arange(count) * 2_654_435_761 % count  # a prime


@kernel
def _with_gap(distance: float, gap: float, norm: int) -> float:
    if norm == SQUARES:
        return distance + gap * gap
    return distance + abs(gap) if norm == SUM else max(distance, abs(gap))


@kernel
def _precedes(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@kernel(inline=True)
def _insert(distance: float, row: int, distances: Matrix, rows: Indices, i: int, last: int) -> None:
    """Put an object in its place on shortlist i, if that is not beyond `last`."""
    one, place = np.uintp(1), np.uintp(last)
    if _precedes(distance, row, distances[i, place], rows[i, place]):
        while place and _precedes(distance, row, distances[i, place - one], rows[i, place - one]):
            distances[i, place], rows[i, place] = distances[i, place - one], rows[i, place - one]
            place -= one
        distances[i, place], rows[i, place] = distance, row


@kernel(inline=True)
def _offer(
    values: NDArray[Any], at: int, owners: Indices, first: int, count: int, distances: Matrix, rows: Indices, i: int
) -> None:
    """Offer shortlist i up to 64 `values`, from `at` on, whose rows are in `owners` from `first` on.

    Nearly all fail, so they are tested at once, without a branch, into the bits of one word.
    """
    last = distances.shape[1] - 1
    worst, hits = distances[i, last], np.uint64(0)
    for n in range(count):
        hits |= np.uint64(values[np.uintp(at + n)] <= worst) << np.uint64(n)
    while hits:
        n = np.intp(trailing_zeros(hits))
        _insert(values[np.uintp(at + n)], owners[np.uintp(first + n)], distances, rows, i, last)
        hits &= hits - np.uint64(1)


@kernel(inline=True)
def _measure_block(X: Matrix, i: int, blocks: Matrix, b: int, norm: int, out: Vector) -> None:
    for n in range(blocks.shape[2]):
        out[n] = _with_gap(0.0, X[i, 0] - blocks[b, 0, n], norm)
    for f in range(1, X.shape[1]):
        x = X[i, np.uintp(f)]
        for n in range(blocks.shape[2]):
            out[n] = _with_gap(out[n], x - blocks[b, np.uintp(f), n], norm)


@kernel
def fill_blocks(Y: Matrix, owners: Indices, blocks: Matrix) -> None:
    """Copy the rows `owners` of Y to the blocks."""
    width = blocks.shape[2]
    for b in range(blocks.shape[0]):
        for n in range(width):
            row = owners[b * width + n]
            for f in range(Y.shape[1]):
                blocks[b, f, n] = np.inf if row == NOBODY else Y[row, f]


@kernel
def scan_blocks(X: Matrix, blocks: Matrix, owners: Indices, norm: int, distances: Matrix, rows: Indices) -> None:
    """Offer every object to every query."""
    width = blocks.shape[2]
    measured = np.empty(width)
    for b in range(blocks.shape[0]):
        for i in range(X.shape[0]):
            _measure_block(X, i, blocks, b, norm, measured)
            _offer(measured, 0, owners, b * width, width, distances, rows, i)


@kernel
def make_keys(X: Matrix, blocks: Matrix, owners: Indices, norm: int, mask: int, D: Matrix, keys: Indices) -> None:
    """All the distances D, and whole numbers that sort nearly as they do: their bits, with the row under `mask`."""
    width = blocks.shape[2]
    measured = np.empty(width)
    for b in range(blocks.shape[0]):
        for i in range(X.shape[0]):
            _measure_block(X, i, blocks, b, norm, measured)
            for n in range(min(width, D.shape[1] - b * width)):
                row = np.uintp(owners[np.uintp(b * width + n)])
                D[i, row], keys[i, row] = measured[n], np.float64(measured[n]).view(np.int64) & ~mask | np.intp(row)


@kernel
def read_keys(keys: Indices, mask: int, D: Matrix, distances: Matrix, rows: Indices) -> None:
    """Fill the shortlists from keys whose first k are the lowest, and sorted. Little is then left to move."""
    k = distances.shape[1]
    for i in range(keys.shape[0]):
        limit = keys[i, k - 1] | mask
        for n in range(keys.shape[1]):
            if keys[i, n] <= limit:
                row = keys[i, n] & mask
                _insert(D[i, row], row, distances, rows, i, min(n, k - 1))


@kernel
def offer_bounds(bounds: NDArray[np.float32], owners: Indices, distances: Matrix, rows: Indices) -> None:
    """Offer each query its run of `bounds`, which has one value for each of `owners`."""
    width = len(owners)
    for i in range(distances.shape[0]):
        for start in range(0, width, 64):
            _offer(bounds, i * width + start, owners, start, min(64, width - start), distances, rows, i)


@kernel
def settle(X: Matrix, Y: Matrix, candidates: Indices, distances: Matrix, rows: Indices) -> None:
    """Offer each query its own candidates, at their squared Euclidean distances."""
    for i in range(X.shape[0]):
        for n in range(candidates.shape[1]):
            row, distance = candidates[i, n], 0.0
            for f in range(X.shape[1]):
                distance = _with_gap(distance, X[i, f] - Y[np.uintp(row), f], SQUARES)
            _insert(distance, row, distances, rows, i, min(n, distances.shape[1] - 1))


@kernel(inline=True)
def _box_distance(X: Matrix, i: int, boxes: Matrix, node: int, norm: int) -> float:
    """Rounding is monotone, so this never exceeds the computed distance to an object in the box."""
    distance, box = 0.0, np.uintp(node)
    for f in range(X.shape[1]):
        distance = _with_gap(distance, X[i, f] - min(max(X[i, f], boxes[box, f, 0]), boxes[box, f, 1]), norm)
    return distance


@kernel
def walk_tree(
    X: Matrix,
    links: Indices,
    boxes: Matrix,
    blocks: Matrix,
    owners: Indices,
    norm: int,
    distances: Matrix,
    rows: Indices,
) -> None:
    """Offer each query the leaves that could improve its shortlist, going to the nearer child first.

    `links[node]` holds its first child (for a leaf, ~block) and its lowest row, which rules out most duplicates.
    """
    width, last = blocks.shape[2], distances.shape[1] - 1
    measured, waiting, gaps = np.empty(width), np.empty(len(links), np.intp), np.empty(len(links))
    for i in range(X.shape[0]):
        node, gap, depth = 0, 0.0, 0
        while depth >= 0:
            child, lowest = links[np.uintp(node), 0], links[np.uintp(node), 1]
            if _precedes(gap, lowest, distances[i, last], rows[i, last]):
                if child >= 0:
                    left, right = _box_distance(X, i, boxes, child, norm), _box_distance(X, i, boxes, child + 1, norm)
                    node, gap = child + (right < left), min(left, right)
                    waiting[depth], gaps[depth] = child + (right >= left), max(left, right)
                    depth += 1
                    continue
                _measure_block(X, i, blocks, ~child, norm, measured)
                _offer(measured, 0, owners, ~child * width, width, distances, rows, i)
            depth -= 1
            node, gap = waiting[depth], gaps[depth]


@kernel
def drop_own(own: Indices, distances: Matrix, rows: Indices, fewer_distances: Matrix, fewer_rows: Indices) -> None:
    """Copy shortlist i without the row `own[i]`; or without its last, if copies of that row have crowded it out."""
    for i in range(len(own)):
        passed = False
        for n in range(fewer_rows.shape[1]):
            passed |= rows[i, n] == own[i]
            fewer_distances[i, n], fewer_rows[i, n] = distances[i, n + passed], rows[i, n + passed]
