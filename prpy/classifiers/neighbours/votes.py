"""Votes among neighbours: for one k, and the leave-one-out errors of every k at once."""

import math

import numpy as np
from numpy.typing import NDArray

from prpy.linalg.arrays import Indices, Matrix
from prpy.linalg.jit import kernel
from prpy.linalg.neighbours.search import Neighbours, Search, probe_rows
from prpy.linalg.threads import checkpoint, tiles

MOST_PROBES = 20_000  # objects whose leave-one-out errors are counted; more would hardly change k
_MOST_PAIRS = 25_000_000  # objects times neighbours: a larger k is rarely best, and costs time in proportion
_BURST = 1 << 28  # steps in one call of a kernel, which Ctrl-C must wait for


def largest_k(objects: int) -> int:
    """How far the choice of k looks: at every k up to 5,000 objects, and never at fewer than the root of them."""
    return min(objects - 1, max(_MOST_PAIRS // objects, math.isqrt(objects)))


def best_k(search: Search, nlab: Indices, classes: int) -> int:
    """The smallest k with the fewest leave-one-out errors, which are counted on at most `MOST_PROBES` objects."""
    most = largest_k(len(nlab))

    def count(queries: Indices, found: Neighbours) -> Indices:
        errors = np.zeros(most, np.intp)
        _count_errors(queries, found.rows, nlab, classes, errors)
        return errors

    return int(np.argmin(sum(search.leave_one_out(count, most, probe_rows(len(nlab), MOST_PROBES))))) + 1


def best_k_without_each(search: Search, nlab: Indices, classes: int) -> tuple[Indices, NDArray[np.int32]]:
    """For each object the `best_k` of all the others, and its neighbours. There may be `MOST_PROBES` others."""
    m, most = len(nlab), largest_k(len(nlab) - 1)
    rows = np.empty((m, most + 1), np.int32)
    search.leave_one_out(lambda queries, found: rows.__setitem__(queries, found.rows), most + 1)
    errors, changes = np.zeros(most, np.int32), np.zeros((most, m), np.int32)
    for run in tiles(m, most * most, _BURST, 1):
        checkpoint()
        _count_changes(run.start, run.stop, rows, nlab, classes, errors, changes)
    changes += errors[:, None]
    return changes.argmin(axis=0) + 1, rows


@kernel
def share_votes(queries: Indices, rows: Indices, nlab: Indices, out: Matrix) -> None:
    """Write (votes + 1) / (k + c) to those rows of `out`."""
    k, c = rows.shape[1], out.shape[1]
    votes = np.empty((len(queries), c), np.int32)
    votes.fill(1)
    for i in range(len(queries)):
        for n in range(k):
            votes[i, np.uintp(nlab[np.uintp(rows[i, n])])] += 1
    for i in range(len(queries)):
        for j in range(c):
            out[np.uintp(queries[i]), j] = votes[i, j] / (k + c)


@kernel
def share_nearness(D: Matrix, out: Matrix) -> None:
    """Write (1 - D / sum of D) / (c - 1), where the nearest class stays ahead even if a far one swamps the sum."""
    c = D.shape[1]
    for i in range(len(D)):
        total, least = 0.0, np.inf
        for j in range(c):
            total, least = total + D[i, j], min(least, D[i, j])
        behind = (1 - least / total) / (c - 1) * (1 - 2.0**-48)
        for j in range(c):
            share = (1 - D[i, j] / total) / (c - 1) if total else 1 / c
            out[i, j] = share if D[i, j] == least else min(share, behind)


@kernel
def _beats(votes: Indices, first: int, second: int) -> bool:
    return votes[first] + (first < second) > votes[second]


@kernel
def _count_errors(queries: Indices, rows: Indices, nlab: Indices, classes: int, errors: Indices) -> None:
    votes = np.empty(classes, np.intp)
    for i in range(len(queries)):
        for j in range(classes):
            votes[j] = 0
        own, winner = nlab[queries[i]], 0
        for n in range(rows.shape[1]):
            voter = nlab[rows[i, n]]
            votes[voter] += 1
            winner = voter if _beats(votes, voter, winner) else winner
            errors[n] += winner != own


@kernel
def _count_changes(
    start: int,
    stop: int,
    rows: NDArray[np.int32],
    nlab: Indices,
    classes: int,
    errors: NDArray[np.int32],
    changes: NDArray[np.int32],
) -> None:
    """Count the leave-one-out `errors` of each k, and in `changes[k - 1, l]` how they change if object l is gone.

    Without one of its k nearest, an object hears its k + 1 nearest less that vote. This matters only if its own class
    leads or trails by one vote there, and then only the loss of a vote for one class, the pivot, turns the decision.
    """
    votes, voters = np.empty(classes, np.intp), np.empty(rows.shape[1], np.intp)
    for i in range(start, stop):
        for j in range(classes):
            votes[j] = 0
        own, wrong = nlab[i], False
        rival = np.intp(own == 0)
        for k in range(rows.shape[1]):
            voter = voters[k] = nlab[rows[i, k]]
            votes[voter] += 1
            rival = voter if voter != own and _beats(votes, voter, rival) else rival
            lead = votes[own] - votes[rival] - (rival < own)
            if k and (lead == 0 or (lead == -1 and _count_ahead(votes, own) == 1)):
                pivot, sign = (own, 1) if lead == 0 else (rival, -1)
                for n in range(k):
                    changes[k - 1, np.uintp(rows[i, n])] += sign * (np.intp(voters[n] == pivot) - (voter == pivot))
            if k and wrong:
                errors[k - 1] += 1
                changes[k - 1, i] -= 1
            wrong = lead < 0


@kernel
def _count_ahead(votes: Indices, own: int) -> int:
    ahead = 0
    for j in range(len(votes)):
        ahead += _beats(votes, j, own)
    return ahead
