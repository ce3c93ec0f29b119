"""Maximum likelihood for logistic models.

Where the Hessian is cheap this is Newton's method. Where it is not, one Hessian serves for several steps, corrected by
the changes in the gradient (limited-memory BFGS). Of many objects, a sample gives the start and the first Hessian.
"""

from typing import NamedTuple

import numpy as np

from prpy.linalg.arrays import Matrix, Vector
from prpy.linalg.jit import kernel
from prpy.linalg.likelihood import Likelihood
from prpy.linalg.spectra import inverse_root

SLIGHT_PENALTY = 1e-3

_MOST_STEPS = 1000
_MEMORY = 20
_OBJECTS_PER_PARAMETER = 40


class Fit(NamedTuple):
    """Where the search ended."""

    theta: Matrix  # a row for each score, intercept first
    converged: bool


def maximise(likelihood: Likelihood, penalty: float, precision: float = 1e-6) -> Fit:
    """Minimise the loss plus penalty * |w|**2 / 2, where w is all parameters but the intercepts.

    It ends when a step gains less than `precision` times the loss, or without a penalty less than 1e-4. A logit without
    a penalty that comes to make no errors has no optimum, and gets the `SLIGHT_PENALTY` from then on.
    """
    (scores, n), m = likelihood.shape, likelihood.design.shape[0]
    least, penalties = max(1000, _OBJECTS_PER_PARAMETER * scores * n), np.full(scores, float(penalty))
    if m < 4 * least:
        return _descend(likelihood, penalties, likelihood.guess(), None, precision)
    sample = likelihood.sample(max(least, m // 8))
    # The sample's penalty keeps it from being sure of what only a few of its objects say.
    start = maximise(sample, max(penalty, 0.1 * m / sample.design.shape[0]), precision=1e-4).theta
    return _descend(likelihood, penalties, start, _Compass(sample, start, penalties), precision)


def _descend(
    likelihood: Likelihood, penalties: Vector, theta: Matrix, compass: "_Compass | None", precision: float
) -> Fit:
    def evaluate(theta: Matrix) -> tuple[float, Vector, Vector]:
        loss, errors, gradient = likelihood.terms(theta)
        return loss + _add_penalty(theta, penalties, gradient), errors, gradient

    period, all_penalised = _period(likelihood), penalties.all()
    due, change = max(period, 12) if compass else 0, np.inf
    loss, errors, gradient = evaluate(theta)
    for count in range(_MOST_STEPS):
        if not all_penalised and _penalise_separated(errors, penalties):
            (loss, errors, gradient), all_penalised, change = evaluate(theta), penalties.all(), np.inf
        if compass is None or count >= due:
            compass, due = _Compass(likelihood, theta, penalties), count + period
        step, gain = compass.step(gradient)
        tolerance = max(precision * loss, 1e-9 if all_penalised else 1e-4)
        if gain <= tolerance and change <= (tolerance if period == 1 else 30 * tolerance):
            return Fit(theta + step, True)
        for _ in range(60):
            moved = theta + step
            new_loss, errors, new_gradient = evaluate(moved)
            if new_loss <= loss * (1 + 1e-13):
                break
            step, due = step / 2, due - period // 3 - 1
        else:
            break
        if count + 1 < due:
            compass.learn(step, new_gradient - gradient)
        theta, loss, gradient, change = moved, new_loss, new_gradient, loss - new_loss
    return Fit(theta, False)


def _period(likelihood: Likelihood) -> int:
    """How many steps one Hessian should serve, from rough timings of both in nanoseconds."""
    (scores, n), m = likelihood.shape, likelihood.design.shape[0]
    blocks, size = (1, scores * n) if likelihood.coupled else (scores, n)
    step = 20_000 + m * (n / 2 + scores * (2 + n / 10)) + blocks * size**2 / 4
    hessian = scores * (2000 + m * n / 2) + blocks * size**2 * (m / 40 + size / 10)
    return max(1, int(hessian / step * (3 if likelihood.softmax else 1)))


class _Compass:
    """An inverse Hessian, and the steps that have been taken since it was worked out."""

    def __init__(self, likelihood: Likelihood, theta: Matrix, penalties: Vector) -> None:
        blocks = likelihood.curvature(theta)
        _stiffen(blocks, theta.shape[1], penalties)
        self.roots = np.array([inverse_root(H, 0) for H in blocks])
        self.shape, self.taken = theta.shape, 0
        self.history = np.empty((2, _MEMORY, theta.size))

    def learn(self, step: Matrix, gradient_change: Vector) -> None:
        if step.ravel() @ gradient_change > 0:
            self.history[0, self.taken % _MEMORY] = step.ravel()
            self.history[1, self.taken % _MEMORY] = gradient_change
            self.taken += 1

    def step(self, gradient: Vector) -> tuple[Matrix, float]:
        """The step to the minimum of the quadratic model, and what it should gain."""
        step = np.empty(self.shape)
        return step, _quasi_newton(self.roots, self.history, self.taken, gradient, step.ravel())


@kernel
def _penalise_separated(errors: Vector, penalties: Vector) -> bool:
    changed = False
    for j in range(len(errors)):
        if errors[j] == 0 and penalties[j] == 0:
            penalties[j], changed = SLIGHT_PENALTY, True
    return changed


@kernel
def _add_penalty(theta: Matrix, penalties: Vector, gradient: Vector) -> float:
    total = 0.0
    for j in range(theta.shape[0]):
        for f in range(1, theta.shape[1]):
            total += penalties[j] * theta[j, f] * theta[j, f]
            gradient[j * theta.shape[1] + f] += penalties[j] * theta[j, f]
    return total / 2


@kernel
def _stiffen(blocks: Matrix, n: int, penalties: Vector) -> None:
    """Add the penalty's curvature, and just enough more that the inverse acts as a pseudo-inverse."""
    for block in range(len(blocks)):
        H, trace = blocks[block], 0.0
        for f in range(len(H)):
            trace += H[f, f]
        for f in range(len(H)):
            H[f, f] += 1e-13 * trace + 1e-12 + (penalties[block + f // n] if f % n else 0.0)


@kernel(reorder=True, borrow=True)
def _dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for f in range(len(a)):
        total += a[f] * b[f]
    return total


@kernel(borrow=True)
def _add_times(out: Vector, factor: float, a: Vector) -> None:
    for f in range(len(a)):
        out[f] += factor * a[f]


@kernel(reorder=True, borrow=True)
def _inverse_times(roots: Matrix, a: Vector, out: Vector) -> None:
    """Write root @ root.T @ a, block by block. The roots are upper triangular."""
    size = roots.shape[1]
    for f in range(len(out)):
        out[f] = 0.0
    for block in range(len(roots)):
        own, result = a[block * size : (block + 1) * size], out[block * size : (block + 1) * size]
        for f in range(size):
            _add_times(result[f:], own[f], roots[block, f, f:])
        for f in range(size):
            result[f] = _dot(roots[block, f, f:], result[f:])


@kernel
def _quasi_newton(roots: Matrix, history: Matrix, taken: int, gradient: Vector, step: Vector) -> float:
    """The two loops of limited-memory BFGS (Nocedal 1980), around the inverse Hessian root @ root.T."""
    moves, changes, oldest = history[0], history[1], max(0, taken - _MEMORY)
    shares, curvatures, rest = np.empty(_MEMORY), np.empty(_MEMORY), np.empty(len(step))
    for f in range(len(step)):
        rest[f] = -gradient[f]
    for age in range(taken - 1, oldest - 1, -1):
        t = age % _MEMORY
        curvatures[t] = _dot(moves[t], changes[t])
        shares[t] = _dot(moves[t], rest) / curvatures[t]
        _add_times(rest, -shares[t], changes[t])
    if taken:  # scale the inverse to the curvature that the last step met
        last = (taken - 1) % _MEMORY
        _inverse_times(roots, changes[last], step)
        _add_times(rest, curvatures[last] / _dot(changes[last], step) - 1, rest)
    _inverse_times(roots, rest, step)
    for age in range(oldest, taken):
        t = age % _MEMORY
        _add_times(step, shares[t] - _dot(changes[t], step) / curvatures[t], moves[t])
    return -_dot(gradient, step) / 2
