"""From numpy's kinds of index to positions."""

from typing import Any

import numpy as np

from prpy.algebra.datasets.features import Features
from prpy.linalg.arrays import Indices
from prpy.messages import counted


def is_all(index: Any) -> bool:
    """Whether this is `:` or `...`."""
    return index is Ellipsis or (isinstance(index, slice) and index == slice(None))


def positions(index: Any, size: int, noun: str) -> Indices:
    """A numpy index along one axis, as a vector of positions."""
    if isinstance(index, slice):
        return np.arange(size)[index]
    index = np.asarray(index)
    try:
        return np.arange(size)[index.ravel() if index.size else []]
    except IndexError as error:
        raise IndexError(f"There are {counted(size, noun)}, numbered from 0: {error}.") from None


def column_positions(index: Any, features: Features) -> Indices:
    """As `positions`, but names will do too."""
    if not isinstance(index, slice) and np.asarray(index).dtype.kind in "UO":
        return features.find(np.asarray(index).ravel())
    return positions(index, features.size, "feature")
