"""prpy's own random numbers. numpy's global generator is never touched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

import numpy as np

Seed: TypeAlias = "int | np.random.Generator | None"

SEEDS = 1 << 62  # too many for two draws to meet, and each still fits an int64
SKLEARN_SEEDS = 1 << 31  # all that a `random_state` takes


class _Source:
    """Hands out seeds. Its generator is made on first use, because most sources are never asked."""

    def __init__(self, seed: int | None) -> None:
        self.reset(seed)

    def reset(self, seed: int | None) -> None:
        self.seed = seed
        self.generator: np.random.Generator | None = None

    def draw(self) -> int:
        if self.generator is None:  # a stream apart from that of default_rng(seed), which the routine itself uses
            self.generator = np.random.default_rng(None if self.seed is None else [self.seed, 1])
        return int(self.generator.integers(SEEDS))


_global = _Source(None)
_source: ContextVar[_Source] = ContextVar("source", default=_global)

if hasattr(os, "register_at_fork"):  # forked workers must not repeat each other's unseeded draws
    os.register_at_fork(after_in_child=lambda: _global.reset(None) if _global.seed is None else None)


def randreset(seed: int | None = 1) -> None:
    """Restart the generator that routines draw from when they are given no `seed`.

    Examples
    --------
    >>> randreset(7); first = gendatb()
    >>> randreset(7); np.array_equal(first, gendatb())
    True
    """
    _global.reset(None if seed is None else as_seed(seed))


def as_seed(seed: Seed) -> int:
    """The seed as an int; a fresh one from prpy's generator if there is none."""
    if seed is None:
        return _source.get().draw()
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(SEEDS))
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"A seed is a whole number from 0 up, or a numpy Generator, not {seed!r}.")
    return int(seed)


def generator(seed: Seed) -> np.random.Generator:
    """A generator for one call of a random routine."""
    return np.random.default_rng(as_seed(seed))


def child_seeds(seed: Seed, count: int) -> list[int]:
    """A seed for each member, fold or repeat, so that none depends on the order in which they run."""
    return np.random.default_rng([as_seed(seed), 2]).integers(SEEDS, size=count).tolist()


@contextmanager
def drawing_from(seed: int) -> Iterator[None]:
    """Inside, and in this thread alone, routines without a seed of their own get one that follows from `seed`."""
    token = _source.set(_Source(seed))
    try:
        yield
    finally:
        _source.reset(token)
