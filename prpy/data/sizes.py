"""How many objects of each class a user asks for."""

from typing import Any

import numpy as np

from prpy.linalg.arrays import Indices, Vector
from prpy.messages import counted


def whole_numbers(values: Any, what: str) -> Indices:
    """The values as integers. Whole floats will do, as in `50 * np.ones(8)`."""
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not (np.isfinite(array) & (array >= 0) & (array == np.floor(array))).all():
        raise ValueError(f"{what} must be whole numbers from 0 up, not {values!r:.80}.")
    return array.astype(np.intp)


def class_sizes(n: Any, priors: Vector, rng: np.random.Generator) -> Indices:
    """A list gives the sizes themselves; one number is a total, split by a multinomial draw with the priors."""
    sizes = whole_numbers(n, "Class sizes")
    if sizes.ndim == 0:
        return rng.multinomial(sizes, priors / priors.sum())
    if sizes.size != len(priors):
        raise ValueError(
            f"Give one total, or one size for each of the {counted(len(priors), 'class')}, not {sizes.size}."
        )
    return sizes.ravel()
