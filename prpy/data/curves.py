"""Artificial regression problems."""

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.support.options import NotNegative, Numbers, Whole, checks_options
from prpy.algebra.support.seeds import Seed, generator
from prpy.data.construct import gendatr
from prpy.linalg.arrays import require_memory


@checks_options
def gendatsinc(n: Whole = 25, sigma: NotNegative = 0.1, seed: Seed = None) -> Dataset:
    """n objects x, uniform from -5 to 5, with the target sin(pi x) / (pi x) plus normal noise of deviation `sigma`.

    Examples
    --------
    >>> gendatsinc(seed=1)
    Sinc dataset, 25 by 1, with targets
    """
    require_memory(6 * n, f"Generating {n:,} objects")
    rng = generator(seed)
    x = rng.uniform(-5, 5, n)
    return gendatr(x, np.sinc(x) + sigma * rng.standard_normal(n), name="Sinc")


@checks_options
def gendatlin(n: Whole = 25, b0: float = 2, b1: Numbers = -1, sigma: NotNegative = 0.1, seed: Seed = None) -> Dataset:
    """n objects x, uniform from 0 to 1, with the target b0 + x.b1 plus normal noise of deviation `sigma`.

    There is a feature for each slope in `b1`.

    Examples
    --------
    >>> (gendatlin(1000, 2, [-1, 3], seed=1) * linearr).theta.round(1)
    array([ 2., -1.,  3.])
    """
    slopes = np.array(b1, dtype=float).ravel()
    require_memory(n * (2 * len(slopes) + 4), f"Generating {n:,} objects")
    rng = generator(seed)
    X = rng.random((n, len(slopes)))
    return gendatr(X, b0 + X @ slopes + sigma * rng.standard_normal(n), name="Linear")
