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
_HALVINGS = 4  # to within a 32nd of a cell, which is far below a pixel


class Stretch(NamedTuple):
    """A border from one junction to the next, or all the way round, with a class on either hand."""

    path: list[int]
    left: int
    right: int


class Borders(NamedTuple):
    """All stretches, as paths through `points`."""

    points: Matrix
    stretches: list[Stretch]

    def lines(self) -> list[Matrix]:
        """Each stretch of border between two classes, once."""
        return [self.points[path] for path, left, _ in self.stretches if left != _OUTSIDE]

    def regions(self) -> dict[int, list[Matrix]]:
        """For each class the loops that enclose it. They keep it on their left, so those of holes run the other way."""
        sides = defaultdict(list)
        for path, left, right in self.stretches:
            sides[left].append(path)
            sides[right].append(path[::-1])
        return {j: [self.points[loop] for loop in _loops(paths)] for j, paths in sorted(sides.items()) if j != _OUTSIDE}


def _loops(paths: list[list[int]]) -> Iterator[list[int]]:
    """Paths strung together, each going on where another ends."""
    onward = defaultdict(list)
    for path in paths:
        onward[path[0]].append(path)
    for start in list(onward):
        loop = [start]
        while onward[loop[-1]]:
            loop += onward[loop[-1]].pop()[1:]
        if len(loop) > 1:
            yield loop


def crossings(decide: Decide, inside: Matrix, beyond: Matrix, classes: Indices, halvings: int = _HALVINGS) -> Matrix:
    """On the way from each point `inside` one of `classes` to a point `beyond` it, where that class ends."""
    for _ in range(halvings if len(inside) else 0):
        middle = (inside + beyond) / 2
        stays = (decide(middle) == classes)[:, None]
        inside, beyond = np.where(stays, middle, inside), np.where(stays, beyond, middle)
    return (inside + beyond) / 2


def grid_points(xs: Vector, ys: Vector) -> Matrix:
    """All points of a grid, row by row."""
    points = np.empty((len(ys), len(xs), 2))
    points[..., 0], points[..., 1] = xs, ys[:, None]
    return points.reshape(-1, 2)


def trace_line(decide: Decide, xs: Vector, objects: Matrix) -> tuple[Vector, Indices]:
    """For one feature: the thresholds, and the class of each stretch before, between and after them."""
    xs = np.union1d(xs, objects[(xs[0] < objects) & (objects < xs[-1])])
    classes = decide(xs[:, None])
    steps = np.flatnonzero(np.diff(classes))
    thresholds = crossings(decide, xs[steps, None], xs[steps + 1, None], classes[steps], 5 * _HALVINGS)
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
    # Follow each border in the direction that has the lower class on its left.
    passing, forward = counts[cell] == 2, lefts < rights
    # Of a cell's two points, the other is their sum less this one.
    onward = np.where(passing, np.add.reduceat(entries, heads)[cell] - entries, len(points) + cell)
    following = dict(zip(entries[forward].tolist(), onward[forward].tolist(), strict=True))
    sides = np.empty((len(points), 2), np.intp)
    sides[entries] = np.sort([lefts, rights], axis=0).T
    leaving = ~passing & ~forward
    starts = np.column_stack([len(points) + cell[leaving], entries[leaving]]).tolist()
    stretches = [Stretch(path, *sides[path[1]].tolist()) for path in _paths(starts, following)]
    return Borders(np.vstack([points, junctions]), stretches)


def _paths(starts: list[list[int]], following: dict[int, int]) -> Iterator[list[int]]:
    """First those that start at a junction, then the rings that are left."""
    while following:
        path = starts.pop() if starts else list(following.popitem())
        while path[-1] in following:
            path.append(following.pop(path[-1]))
        yield path
