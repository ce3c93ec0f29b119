"""A stream of datasets whose classes move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.support.options import Count, checks_options
from prpy.algebra.support.seeds import Seed, child_seeds
from prpy.data.generators import generated, normal
from prpy.data.sizes import whole_numbers

_RADIUS = 1.5  # of the circle on which the two means move
_TURN = np.radians(120)


@dataclass(frozen=True, eq=False, repr=False)
class DriftingStream(Sequence[Dataset]):
    """Each batch is made when it is asked for, and is the same every time."""

    n: Any
    angles: tuple[float, ...]
    seeds: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.angles)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return DriftingStream(self.n, self.angles[index], self.seeds[index])
        mean = _RADIUS * np.array([np.cos(self.angles[index]), np.sin(self.angles[index])])
        return generated("Drifting", [normal(-mean), normal(mean)], self.n, self.seeds[index])

    def __repr__(self) -> str:
        return f"stream of {len(self)} datasets of {np.sum(self.n)} by 2"


@checks_options
def gendatdrift(
    n: Any = 100, batches: Count = 50, kind: Literal["gradual", "abrupt", "steady"] = "gradual", seed: Seed = None
) -> DriftingStream:
    """A sequence of datasets of n objects each, whose two classes turn by 120 degrees around each other.

    The classes are standard normal with means 3 apart, so the least possible error is always 0.067.

    Parameters
    ----------
    kind
        'gradual' turns a little with each batch, 'abrupt' all at once half-way through, and 'steady' never.

    Examples
    --------
    >>> stream = gendatdrift([50, 50], 20, seed=1)
    >>> W = stream[0] * ldc
    >>> stream[1] * W * testc < 0.15 < 0.5 < stream[-1] * W * testc
    True
    """
    steps = np.arange(batches)
    progress = {"gradual": steps / max(batches - 1, 1), "abrupt": steps >= batches / 2, "steady": 0 * steps}[kind]
    return DriftingStream(
        whole_numbers(n, "Class sizes"), tuple((_TURN * progress).tolist()), tuple(child_seeds(seed, batches))
    )
