"""The borders between a classifier's regions, as lines. Nothing here draws.

Contouring the outputs doubles the lines where three classes meet, and makes stairs of a tree's or a vote's jumps.
So only decisions are used: a grid finds the edges whose ends differ, and bisection finds the border on each.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from prpy.linalg.arrays import Indices, Matrix, Vector

Decide = Callable[[Matrix], Indices]  # from points to class numbers
_OUTSIDE = -1
_HALVINGS = 5  # to a 32nd of a cell, which is far below a pixel


class Borders(NamedTuple):
    """Short pieces of border, each from one of `points` to another, with a class on either hand."""

    points: Matrix
    starts: Indices
    ends: Indices
    lefts: Indices
    rights: Indices

    def lines(self) -> list[Matrix]:
        """Each stretch of border between two classes, once."""
        inner = (self.lefts != _OUTSIDE) & (self.rights != _OUTSIDE)
        pairs = np.unique(np.sort([self.lefts[inner], self.rights[inner]], axis=0), axis=1)
        return [line for a, b in pairs.T for line in self._around(a, (self.lefts == b) | (self.rights == b))]

    def regions(self) -> dict[int, list[Matrix]]:
        """For each class the loops that enclose it. They keep it on their left, so those of holes run the other way."""
        return {j: self._around(j, True) for j in np.union1d(self.lefts, self.rights).tolist() if j != _OUTSIDE}

    def _around(self, j: int, among: np.ndarray | bool) -> list[Matrix]:
        forward, backward = (self.lefts == j) & among, (self.rights == j) & among
        starts = np.concatenate([self.starts[forward], self.ends[backward]])
        ends = np.concatenate([self.ends[forward], self.starts[backward]])
        return [self.points[path] for path in _joined(starts.tolist(), ends.tolist())]


def _joined(starts: list[int], ends: list[int]) -> Iterator[list[int]]:
    """Pieces strung into paths: first those with a loose end, then the loops."""
    onward = defaultdict(list)
    for start, end in zip(starts, ends, strict=True):
        onward[start].append(end)
    for start in [*sorted(set(starts) - set(ends)), *starts]:
        if onward[start]:
            path = [start]
            while onward[path[-1]]:
                path.append(onward[path[-1]].pop())
            yield path


def crossings(decide: Decide, inside: Matrix, beyond: Matrix, classes: Indices, halvings: int = _HALVINGS) -> Matrix:
    """On the way from each point `inside` one of `classes` to a point `beyond` it, where that class ends."""
    for _ in range(halvings if len(inside) else 0):
        middle = (inside + beyond) / 2
        stays = (decide(middle) == classes)[:, None]
        inside, beyond = np.where(stays, middle, inside), np.where(stays, beyond, middle)
    return (inside + beyond) / 2


def grid_points(xs: Vector, ys: Vector) -> Matrix:
    """All points of a grid, row by row."""
    return np.column_stack([np.tile(xs, len(ys)), np.repeat(ys, len(xs))])


def trace_line(decide: Decide, xs: Vector, objects: Matrix) -> tuple[Vector, Indices]:
    """For one feature: the thresholds, and the class of each stretch before, between and after them."""
    xs = np.union1d(xs, objects[(xs[0] < objects) & (objects < xs[-1])])
    classes = decide(xs[:, None])
    steps = np.flatnonzero(np.diff(classes))
    thresholds = crossings(decide, xs[steps, None], xs[steps + 1, None], classes[steps], 4 * _HALVINGS)
    return thresholds[:, 0], classes[[0, *(steps + 1)]]


def _decided_grid(decide: Decide, xs: Vector, ys: Vector, objects: Matrix) -> tuple[Vector, Vector, Indices]:
    """The grid with its classes, and with further lines through the objects whose region falls between its points."""
    objects = objects[((objects > [xs[0], ys[0]]) & (objects < [xs[-1], ys[-1]])).all(axis=1)]
    classes, own = np.split(decide(np.vstack([grid_points(xs, ys), objects])), [len(xs) * len(ys)])
    classes, column, row = (
        classes.reshape(len(ys), len(xs)),
        xs.searchsorted(objects[:, 0]),
        ys.searchsorted(objects[:, 1]),
    )
    corners = classes[[row, row, row - 1, row - 1], [column, column - 1, column, column - 1]]
    missed = objects[(corners != own).all(axis=0)][: len(xs)]
    if len(missed) == 0:
        return xs, ys, classes
    all_xs, all_ys = np.union1d(xs, missed[:, 0]), np.union1d(ys, missed[:, 1])
    known = np.isin(all_ys, ys)[:, None] & np.isin(all_xs, xs)
    finer = np.empty(known.shape, np.intp)
    finer[known], finer[~known] = classes.ravel(), decide(grid_points(all_xs, all_ys)[~known.ravel()])
    return all_xs, all_ys, finer


def trace_plane(decide: Decide, xs: Vector, ys: Vector, objects: Matrix) -> Borders:
    """For two features: the borders within a grid. The region of each of `objects` is found, however thin."""
    xs, ys, classes = _decided_grid(decide, xs, ys, objects)
    # A rim of no width around the grid closes every region.
    classes = np.pad(classes, 1, constant_values=_OUTSIDE).ravel()
    xs, ys, width = np.pad(xs, 1, mode="edge"), np.pad(ys, 1, mode="edge"), len(xs) + 2

    def place(nodes: Indices) -> Matrix:
        return np.column_stack([xs[nodes % width], ys[nodes // width]])

    across, up = np.flatnonzero(classes[:-1] != classes[1:]), np.flatnonzero(classes[:-width] != classes[width:])
    firsts, seconds = np.concatenate([across, up]), np.concatenate([across + 1, up + width])
    points = crossings(decide, place(firsts), place(seconds), classes[firsts])

    # A border passes each such point from one cell, known by its lower left node, into the next.
    cells = np.concatenate([across, up - 1, across - width, up])
    order = np.argsort(cells, kind="stable")
    entries, inward = order % len(points), order < len(points)
    lefts = classes[np.where(inward, firsts[entries], seconds[entries])]
    rights = classes[np.where(inward, seconds[entries], firsts[entries])]
    return _within_cells(points, cells[order], entries, lefts, rights)


def _within_cells(points: Matrix, cells: Indices, entries: Indices, lefts: Indices, rights: Indices) -> Borders:
    """Join the points at which borders enter each cell: two directly, and three or four at a junction between them."""
    _, heads, cell, counts = np.unique(cells, return_index=True, return_inverse=True, return_counts=True)
    weights = np.where(np.minimum(lefts, rights) == _OUTSIDE, 1e-9, 1)[:, None]  # the rim must not bend a line's end
    junctions = np.add.reduceat(weights * points[entries], heads) / np.add.reduceat(weights, heads)
    passing = counts[cell] == 2
    ends = np.where(passing, np.roll(entries, -1), len(points) + cell)
    kept = ~passing | (np.arange(len(cells)) == heads[cell])
    return Borders(np.vstack([points, junctions]), entries[kept], ends[kept], lefts[kept], rights[kept])
