"""Choosing objects to stand for clusters, from a square matrix D whose row i holds the dissimilarities of object i."""

from typing import NamedTuple

import numpy as np

from prpy.linalg.arrays import Indices, Matrix, Vector, frozen
from prpy.linalg.jit import kernel
from prpy.linalg.threads import checkpoint, in_threads, tiles

_THREADED_OBJECTS = 500  # on fewer, a try is mostly Python, and threads would only queue for its lock


class Prototypes(NamedTuple):
    """Each object's cluster, and for each cluster the object at its centre."""

    clusters: Indices
    centres: Indices


def k_centres(D: Matrix, k: int, tries: int, rng: np.random.Generator) -> Prototypes:
    """Of some tries from k random objects, the centres that leave the smallest largest distance to an object."""
    D = frozen(D)

    def settle(centres: Indices) -> tuple[float, Prototypes]:
        clusters, moved = np.empty(len(D), np.intp), True
        while moved:  # it ends, because a centre moves only if that shortens the longest distance in its cluster
            checkpoint()
            radius = _assign(D, centres, clusters)
            moved = _move_centres(D, clusters, np.argsort(clusters, kind="stable"), centres, np.empty(len(D)))
        return radius, Prototypes(clusters, centres)

    starts = [np.sort(rng.choice(len(D), k, replace=False)) for _ in range(tries)]
    results = in_threads(settle, starts) if len(D) > _THREADED_OBJECTS else map(settle, starts)
    return min(results, key=lambda result: result[0])[1]


def seek_modes(D: Matrix, k: int) -> Prototypes:
    """Each object climbs to the one among its k nearest whose own k nearest are closest, until it reaches a mode."""
    D, m = frozen(D), len(D)
    pointers, runs = np.empty(m, np.intp), tiles(m, m, least=8)

    def radii_of(rows: slice) -> Vector:
        distances = D[rows].copy()
        np.fill_diagonal(distances[:, rows], 0)
        distances.partition(k - 1, axis=1)
        return distances[:, k - 1].copy()

    radii = np.concatenate(in_threads(radii_of, runs))
    totals = np.einsum("ij,ij->i", D, D)  # sums of squares tie less often than sums
    in_threads(lambda rows: _point_uphill(D, radii, totals, rows.start, rows.stop, pointers), runs)
    centres, clusters = np.unique(roots(pointers), return_inverse=True)
    return Prototypes(clusters, centres)


def roots(parents: Indices) -> Indices:
    """For each node of a forest, the ancestor that is its own parent."""
    for _ in range(len(parents).bit_length()):  # each round doubles the steps taken
        parents = parents[parents]
    return parents


@kernel
def _assign(D: Matrix, centres: Indices, clusters: Indices) -> float:
    """Give each object to its nearest centre, and return the largest distance. A centre keeps itself."""
    for i in range(len(D)):
        clusters[i] = 0
        for j in range(1, len(centres)):
            if D[i, centres[j]] < D[i, centres[clusters[i]]]:
                clusters[i] = j
    for j in range(len(centres)):
        clusters[centres[j]] = j
    radius = 0.0
    for i in range(len(D)):
        if i != centres[clusters[i]]:
            radius = max(radius, D[i, centres[clusters[i]]])
    return radius


@kernel
def _move_centres(D: Matrix, clusters: Indices, order: Indices, centres: Indices, reach: Vector) -> bool:
    """Move each centre to the member whose farthest fellow is nearest. `order` lists the objects by cluster."""
    moved, end = False, 0
    for j in range(len(centres)):
        start = end
        while end < len(order) and clusters[order[end]] == j:
            reach[order[end]] = 0.0
            end += 1
        members = order[start:end]
        for i in members:
            for candidate in members:
                reach[candidate] = max(reach[candidate], D[i, candidate] if i != candidate else 0.0)
        for candidate in members:
            if reach[candidate] < reach[centres[j]]:
                centres[j], moved = candidate, True
    return moved


@kernel
def _point_uphill(D: Matrix, radii: Vector, totals: Vector, start: int, stop: int, pointers: Indices) -> None:
    """Ties go to the nearest, the most central and then the first, so copies of an object end at the same mode."""
    for i in range(start, stop):
        best = (radii[i], 0.0, totals[i], i)
        for j in range(len(D)):
            if D[i, j] <= radii[i] and j != i and (radii[j], D[i, j], totals[j], j) < best:
                best = (radii[j], D[i, j], totals[j], j)
        pointers[i] = best[3]
