"""A histogram for each feature, all in one table.

Feature f has the rows starts[f] up to starts[f + 1], for equal bins from lows[f] to lows[f] + spans[f].
"""

import numpy as np

from prpy.linalg.arrays import LARGEST, Indices, Matrix, Vector, by_rows, frozen
from prpy.linalg.jit import kernel
from prpy.linalg.threads import in_threads, tiles


def finite_ranges(X: Matrix) -> tuple[Vector, Vector]:
    """Each feature's least and greatest finite value; inf and -inf if it has none."""

    def extremes(rows: slice) -> tuple[Vector, Vector]:
        lows, highs = np.full(X.shape[1], np.inf), np.full(X.shape[1], -np.inf)
        _widen(X[rows], lows, highs)
        return lows, highs

    found = np.array(in_threads(extremes, tiles(len(X), X.shape[1], 1 << 19)))
    return found[:, 0].min(axis=0), found[:, 1].max(axis=0)


def bin_counts(X: Matrix, nlab: Indices, classes: int, lows: Vector, spans: Vector, starts: Indices) -> Matrix:
    """The table of each bin's objects of each class. Missing values are not counted."""
    grid = frozen(lows), frozen(spans), frozen(starts)

    def count(rows: slice) -> Matrix:
        counts = np.zeros((classes, starts[-1] + 1))
        _count(X[rows], nlab[rows], *grid, np.empty(X.shape[1], np.uint32), counts)
        return counts

    parts = in_threads(count, tiles(len(X), X.shape[1], max(1 << 19, 16 * classes * int(starts[-1]))))
    return sum(parts[1:], parts[0])[:, :-1].T


def summed_entries(X: Matrix, lows: Vector, spans: Vector, starts: Indices, table: Matrix, base: Vector) -> Matrix:
    """For each object, `base` plus the table's rows for the bins of its known values."""
    grid, table = (frozen(lows), frozen(spans), frozen(starts)), frozen(np.vstack([table, np.zeros(len(base))]))

    def fill(rows: Matrix, out: Matrix) -> None:
        out[:] = base
        _add_entries(rows, *grid, np.empty(X.shape[1], np.uint32), table, out)

    return by_rows(fill, X, len(base), 1 << 18)


@kernel
def level_ties(logs: Matrix) -> None:
    """Raise to its row's top what only rounding keeps below it: equal products of counts have unequal sums of logs."""
    for i in range(logs.shape[0]):
        top = -np.inf
        for j in range(logs.shape[1]):
            top = max(top, logs[i, j])
        for j in range(logs.shape[1]):
            logs[i, j] = top if top - logs[i, j] < 1e-12 * (1 + abs(top)) else logs[i, j]


@kernel
def _widen(X: Matrix, lows: Vector, highs: Vector) -> None:
    for i in range(X.shape[0]):
        for f in range(X.shape[1]):
            value = X[i, f]
            lows[f] = value if (value < lows[f]) & (abs(value) <= LARGEST) else lows[f]
            highs[f] = value if (value > highs[f]) & (abs(value) <= LARGEST) else highs[f]


@kernel(inline=True)
def _find_bins(X: Matrix, i: int, lows: Vector, spans: Vector, starts: Indices, bins: Indices) -> None:
    """A bin includes its upper edge. A missing value, or a feature without bins, gets the row after the last."""
    nowhere = starts[-1]
    for f in range(X.shape[1]):
        size = starts[f + 1] - starts[f]
        place = np.ceil(size * (X[i, f] - lows[f]) / spans[f])
        inside = 1.0 if not place > 1 else size if place > size else place
        bins[f] = starts[f] + np.int32(inside) - 1 if (size > 0) & (place == place) else nowhere


@kernel
def _count(
    X: Matrix, nlab: Indices, lows: Vector, spans: Vector, starts: Indices, bins: Indices, counts: Matrix
) -> None:
    for i in range(X.shape[0]):
        _find_bins(X, i, lows, spans, starts, bins)
        j = np.uintp(nlab[i])
        for f in range(X.shape[1]):
            counts[j, bins[f]] += 1


@kernel
def _add_entries(
    X: Matrix, lows: Vector, spans: Vector, starts: Indices, bins: Indices, table: Matrix, out: Matrix
) -> None:
    for i in range(X.shape[0]):
        _find_bins(X, i, lows, spans, starts, bins)
        for j in range(table.shape[1]):
            total = out[i, j]
            for f in range(X.shape[1]):
                total += table[bins[f], j]
            out[i, j] = total
