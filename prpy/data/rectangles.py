"""A problem made for trees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.support.options import checks_options
from prpy.algebra.support.seeds import Seed
from prpy.data.generators import Sampler, generated
from prpy.linalg.arrays import Matrix

Rectangle = tuple[float, float, float, float]  # left, bottom, right, top

_FIRST = [(0, 0, 3, 7), (6, 0, 10, 4), (3, 8, 10, 10)]
_SECOND = [(0, 7, 3, 10), (3, 0, 6, 8), (6, 4, 10, 8)]


def _evenly_in(rectangles: Sequence[Rectangle]) -> Sampler:
    lows, highs = np.hsplit(np.array(rectangles), 2)
    areas = (highs - lows).prod(axis=1)

    def sample(rng: Generator, m: int) -> Matrix:
        chosen = rng.choice(len(areas), m, p=areas / areas.sum())
        return rng.uniform(lows[chosen], highs[chosen])

    return sample


@checks_options
def gendatrect(n: Any = (50, 50), seed: Seed = None) -> Dataset:
    """Two classes, each spread evenly over three of six rectangles that fill the square from 0 to 10.

    All boundaries run along the axes, so a tree of six leaves can be perfect, where centroids need many centres.

    Parameters
    ----------
    n
        The two class sizes, or a total that is split at random.

    Examples
    --------
    >>> gendatrect([30, 20])
    Rectangles dataset, 50 by 2, 2 classes: 1 (30), 2 (20)
    """
    return generated("Rectangles", [_evenly_in(_FIRST), _evenly_in(_SECOND)], n, seed)
