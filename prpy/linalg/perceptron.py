"""The perceptron's passes over the data."""

import numpy as np

from prpy.linalg.arrays import Matrix, Vector, frozen
from prpy.linalg.jit import kernel
from prpy.linalg.threads import checkpoint

_BURST = 1 << 26  # the cells after which the kernel returns to Python
_RUN = 512


def perceptron(columns: Matrix, signs: Vector, start: Vector, eta: float, passes: int, batch: bool) -> Vector:
    """The weights with the fewest errors among those met. `columns` has a row of ones, then a row for each feature."""
    weights, best, fewest = start.copy(), start.copy(), len(signs) + 1
    burst = max(1, _BURST // columns.size)
    for first in range(0, passes + 1, burst):  # one pass more, to judge the last weights
        checkpoint()
        last = min(first + burst, passes + 1)
        fewest = _run_passes(frozen(columns), frozen(signs), float(eta), batch, first, last, weights, best, fewest)
        if fewest == 0:
            break
    return best


@kernel(reorder=True)
def _run_passes(
    columns: Matrix, signs: Vector, eta: float, batch: bool, first: int, last: int, w: Vector, best: Vector, fewest: int
) -> int:
    m = len(signs)
    pulls, push = np.empty(m), np.empty(len(w))  # an object's pull is its sign if it is misclassified, else 0
    for count in range(first, last):
        errors = 0
        for f in range(len(w)):
            push[f] = 0.0
        for start in range(0, m, _RUN):
            run, sides = pulls[start : start + _RUN], signs[start : start + _RUN]
            for i in range(len(run)):
                run[i] = 0.0
            for f in range(len(w)):
                values, weight = columns[f, start : start + _RUN], w[f]
                for i in range(len(run)):
                    run[i] += weight * values[i]
            for i in range(len(run)):
                run[i] = 0.0 if run[i] * sides[i] > 0 else sides[i]
                errors += run[i] != 0
            for f in range(len(w) if batch else 0):
                values, total = columns[f, start : start + _RUN], 0.0
                for i in range(len(run)):
                    total += run[i] * values[i]
                push[f] += total
        if errors < fewest:
            fewest = errors
            for f in range(len(w)):
                best[f] = w[f]
        if errors == 0:
            break
        one = count * 2654435761 % m  # scattered over the rows, so that no few objects take all the turns
        while pulls[one] == 0:
            one = (one + 1) % m
        for f in range(len(w)):
            w[f] += eta * (push[f] if batch else pulls[one] * columns[f, one])
    return fewest
