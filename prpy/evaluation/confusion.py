"""Who is confused with whom."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from prpy.algebra.frozen import Copyable, read_only
from prpy.formats.tables import Cells, Tabular
from prpy.linalg.arrays import Indices, Labels

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Confusion"]

_MOST_CLASSES = 30


@dataclass(frozen=True, eq=False, repr=False)
class Confusion(Copyable, Tabular):
    """A confusion matrix: true classes in rows and decisions in columns. `np.asarray` gives the counts alone.

    Rows and columns both follow `labels`, so the diagonal holds the right decisions. If objects were rejected,
    they are in one more column.

    Examples
    --------
    >>> Confusion(np.array(["a", "b"]), np.array([[4, 1], [0, 5]]))
    true \\ estimated  a  b  total
    a                 4  1      5
    b                 0  5      5
    total             4  6     10
    """

    labels: Labels
    counts: Indices

    def __post_init__(self) -> None:
        self.__dict__.update(read_only(self.__dict__))

    @property
    def columns(self) -> list[Any]:
        """The decisions: the labels, and 'reject' if there is that column."""
        return [*self.labels.tolist(), "reject"][: self.counts.shape[1]]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.counts, dtype=dtype)

    def __getitem__(self, index: Any) -> Any:
        return self.counts[index]

    def to_frame(self) -> "pd.DataFrame":
        """A pandas table of the counts."""
        import pandas as pd

        rows, columns = pd.Index(self.labels, name="true"), pd.Index(self.columns, name="estimated")
        return pd.DataFrame(self.counts, rows, columns, copy=True)

    def cells(self) -> Cells:
        counts = np.column_stack([self.counts, self.counts.sum(axis=1)])
        header = ["true \\ estimated", *self.columns, "total"]
        rows = [[name, *row] for name, row in zip(self.labels.tolist(), counts.tolist(), strict=True)]
        rows.append(["total", *counts.sum(axis=0).tolist()])
        if len(self.labels) > _MOST_CLASSES:
            header, *rows = ([*row[:11], "...", row[-1]] for row in [header, *rows[:10], ["..."] * 12, rows[-1]])
        return list(map(str, header)), [list(map(str, row)) for row in rows]
