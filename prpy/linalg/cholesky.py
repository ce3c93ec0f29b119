"""Cholesky factors for use inside kernels. R is upper triangular, and stands for the matrix R.T @ R."""

import math

import numpy as np

from prpy.linalg.arrays import Matrix, Vector
from prpy.linalg.jit import kernel


@kernel(no_refcounts=True, inner=True)
def factor(R: Matrix, least_pivot: float) -> bool:
    """Turn the upper triangle of a matrix into its Cholesky factor, and tell whether that succeeded.

    It fails if a variable has no more than the share `least_pivot` of its variance left by those before it.
    """
    f = np.uintp(len(R))
    for a in range(f):
        row, least = R[a, a:], max(least_pivot * R[a, a], 0.0)
        for above in range(a):
            other = R[above, a:]
            share = other[0]
            for b in range(len(row)):
                row[b] -= share * other[b]
        if not row[0] > least:
            return False
        scale = 1 / math.sqrt(row[0])
        for b in range(len(row)):
            row[b] *= scale
    return True


@kernel(no_refcounts=True, inner=True)
def solve_forward(R: Matrix, x: Vector) -> None:
    """Replace x by inv(R.T) @ x."""
    f = np.uintp(len(R))
    for a in range(f):
        x[a] = value = x[a] / R[a, a]
        if value != 0:
            for b in range(a + np.uintp(1), f):
                x[b] -= value * R[a, b]


@kernel(reorder=True, no_refcounts=True, inner=True)
def solve_backward(R: Matrix, x: Vector) -> None:
    """Replace x by inv(R) @ x."""
    f = np.uintp(len(R))
    for back in range(f):
        a = f - back - np.uintp(1)
        value = x[a]
        for b in range(a + np.uintp(1), f):
            value -= R[a, b] * x[b]
        x[a] = value / R[a, a]


@kernel(no_refcounts=True, inner=True)
def leave_out(R: Matrix, gone: int, spare: Vector) -> None:
    """Cut one variable loose from a Cholesky factor, by rotating its row into those below."""
    f = np.uintp(len(R))
    for a in range(len(R)):
        spare[a] = R[gone, a] if a > gone else 0.0
        R[min(a, gone), max(a, gone)] = a == gone
    for a in range(np.uintp(gone + 1), f):
        if spare[a] != 0:
            length = math.sqrt(R[a, a] * R[a, a] + spare[a] * spare[a])
            cos, sin = R[a, a] / length, spare[a] / length
            for b in range(a, f):
                R[a, b], spare[b] = cos * R[a, b] + sin * spare[b], cos * spare[b] - sin * R[a, b]
