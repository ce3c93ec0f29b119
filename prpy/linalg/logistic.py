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

_MOST_STEPS = 1000
_MEMORY = 20
_OBJECTS_PER_PARAMETER = 40


class Fit(NamedTuple):
    """Where the search ended."""

    theta: Matrix  # a row for each score, intercept first
    converged: bool
    separable: bool = False  # it has no penalty and classifies all objects rightly, so there is no maximum


def maximise(likelihood: Likelihood, penalty: float, start: Matrix | None = None) -> Fit:
    """Minimise the loss plus penalty * |w|**2 / 2, where w is all parameters but the intercepts."""
    (scores, n), m = likelihood.shape, likelihood.design.shape[0]
    size = max(1000, _OBJECTS_PER_PARAMETER * scores * n)
    if start is not None or m < 4 * size:
        return _descend(likelihood, penalty, np.zeros((scores, n)) if start is None else start, None)
    sample = likelihood.sample(size)
    # The sample's penalty keeps it from being sure of what only a few of its objects say.
    start = _descend(sample, max(penalty, 0.1 * m / size), np.zeros((scores, n)), None, precision=1e-3).theta
    return _descend(likelihood, penalty, start, _Compass(sample, start, penalty))


def _descend(
    likelihood: Likelihood, penalty: float, theta: Matrix, compass: "_Compass | None", precision: float = 1e-6
) -> Fit:
    def evaluate(theta: Matrix) -> tuple[float, float, Vector]:
        loss, errors, gradient = likelihood.terms(theta)
        return loss + _add_penalty(theta, penalty, gradient) if penalty else loss, errors, gradient

    period = _period(likelihood)
    due, change = max(period, 12) if compass else 0, np.inf
    loss, errors, gradient = evaluate(theta)
    for count in range(_MOST_STEPS):
        if errors == 0 and not penalty:
            return Fit(theta, True, separable=True)
        if compass is None or count >= due:
            compass, due = _Compass(likelihood, theta, penalty), count + period
        step, gain = compass.step(gradient)
        tolerance = max(precision * loss, 1e-9 if penalty else 1e-4)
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
    """How many steps cost as much as one Hessian, by rough timings in nanoseconds."""
    (scores, n), m = likelihood.shape, likelihood.design.shape[0]
    blocks, size = (1, scores * n) if likelihood.coupled else (scores, n)
    step = 20_000 + m * (n / 2 + scores * (2 + n / 10)) + blocks * size**2 / 4
    hessian = scores * (5000 + m * n / 2) + blocks * size**2 * (m / 40 + size / 10)
    return max(1, int(hessian / step))


class _Compass:
    """An inverse Hessian, and the steps that have been taken since it was worked out."""

    def __init__(self, likelihood: Likelihood, theta: Matrix, penalty: float) -> None:
        blocks = likelihood.curvature(theta)
        _stiffen(blocks, theta.shape[1], penalty)
        self.roots = (
            inverse_root(blocks[0], 0)[None] if len(blocks) == 1 else np.array([inverse_root(H, 0) for H in blocks])
        )
        self.shape, self.taken, self.rescale = theta.shape, 0, not likelihood.coupled
        self.history = np.empty((2, _MEMORY, theta.size))

    def learn(self, step: Matrix, gradient_change: Vector) -> None:
        if step.ravel() @ gradient_change > 0:
            self.history[0, self.taken % _MEMORY] = step.ravel()
            self.history[1, self.taken % _MEMORY] = gradient_change
            self.taken += 1

    def step(self, gradient: Vector) -> tuple[Matrix, float]:
        """The step to the minimum of the quadratic model, and what it should gain."""
        step = np.empty(self.shape)
        return step, _quasi_newton(self.roots, self.history, self.taken, self.rescale, gradient, step.ravel())


@kernel
def _add_penalty(theta: Matrix, penalty: float, gradient: Vector) -> float:
    total = 0.0
    for j in range(theta.shape[0]):
        for f in range(1, theta.shape[1]):
            total += theta[j, f] * theta[j, f]
            gradient[j * theta.shape[1] + f] += penalty * theta[j, f]
    return penalty * total / 2


@kernel
def _stiffen(blocks: Matrix, n: int, penalty: float) -> None:
    """Add the penalty's curvature, and just enough more that the inverse acts as a pseudo-inverse."""
    for H in blocks:
        trace = 0.0
        for f in range(len(H)):
            trace += H[f, f]
        for f in range(len(H)):
            H[f, f] += 1e-13 * trace + 1e-12 + (penalty if f % n else 0.0)


@kernel(reorder=True)
def _dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for f in range(len(a)):
        total += a[f] * b[f]
    return total


@kernel
def _add_times(out: Vector, factor: float, a: Vector) -> None:
    for f in range(len(a)):
        out[f] += factor * a[f]


@kernel
def _whiten(roots: Matrix, a: Vector) -> Vector:
    """root.T @ a, block by block."""
    size, out = roots.shape[1], np.zeros(len(a))
    for f in range(len(a)):
        block, row = divmod(f, size)
        _add_times(out[f : (block + 1) * size], a[f], roots[block, row, row:])
    return out


@kernel
def _quasi_newton(roots: Matrix, history: Matrix, taken: int, rescale: bool, gradient: Vector, step: Vector) -> float:
    """The two loops of limited-memory BFGS (Nocedal 1980), around the inverse Hessian root @ root.T."""
    moves, changes, size = history[0], history[1], roots.shape[1]
    shares, curvatures, oldest = np.empty(_MEMORY), np.empty(_MEMORY), max(0, taken - _MEMORY)
    for f in range(len(step)):
        step[f] = -gradient[f]
    for age in range(taken - 1, oldest - 1, -1):
        t = age % _MEMORY
        curvatures[t] = _dot(moves[t], changes[t])
        shares[t] = _dot(moves[t], step) / curvatures[t]
        _add_times(step, -shares[t], changes[t])
    white, scale = _whiten(roots, step), 1.0
    if rescale and taken:
        last = _whiten(roots, changes[(taken - 1) % _MEMORY])
        scale = curvatures[(taken - 1) % _MEMORY] / _dot(last, last)
    for f in range(len(step)):
        block, row = divmod(f, size)
        step[f] = scale * _dot(roots[block, row, row:], white[f : (block + 1) * size])
    for age in range(oldest, taken):
        t = age % _MEMORY
        _add_times(step, shares[t] - _dot(changes[t], step) / curvatures[t], moves[t])
    return -_dot(gradient, step) / 2
