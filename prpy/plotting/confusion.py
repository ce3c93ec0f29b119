"""Confusion matrices."""

from typing import Any

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.routines import sink
from prpy.evaluation.measures.confusion import Confusion, Confusions, confmat
from prpy.plotting.canvas import chart_axes, grid_shape, panels
from prpy.plotting.styles import Axes, literal


def _draw_confusion(ax: Any, confusion: Confusion) -> Axes:
    counts = confusion.counts
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1.1)  # the root keeps rare mistakes visible
    every = -(-len(counts) // 30)
    rows, columns = (list(map(literal, names))[::every] for names in (confusion.labels, confusion.columns))
    slanted = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if max(map(len, columns)) * len(columns) > 36 else {}
    )
    ax.set_xticks(range(0, counts.shape[1], every), columns, **slanted)
    ax.set_yticks(range(0, len(counts), every), rows)
    ax.set(xlabel="Estimated", ylabel="True")
    ax.tick_params(length=0)
    for i, j in np.argwhere(counts) if every == 1 else ():
        shade, size = "white" if shares[i, j] > 0.45 else "black", "medium" if len(counts) <= 12 else "x-small"
        ax.text(j, i, str(counts[i, j]), ha="center", va="center", color=shade, fontsize=size)
    return ax


@sink(takes=(Confusion, Confusions))
def plotconf(result: Any, ax: Any = None) -> Any:
    """Draw a confusion matrix, from `confmat` or from a classifier's output. After a stack: one for each member.

    True classes are in rows. The numbers count objects, and the shade shows their share of the row.

    Examples
    --------
    >>> A = iris()
    >>> [text.get_text() for text in plotconf(A, A * ldc).texts]
    ['50', '48', '2', '1', '49']
    """
    result = confmat(result) if isinstance(result, Dataset) else result
    several = {"": result} if isinstance(result, Confusion) else dict(zip(result.names, result, strict=True))
    side = float(np.clip(2.6 + 0.25 * max(len(confusion.labels) for confusion in several.values()), 3.6, 9))
    if isinstance(result, Confusion):
        return _draw_confusion(chart_axes(ax, (side + 0.4, side)), result)
    grid = panels(ax, len(several), grid_shape(len(several), 3)[1], (0.85 * side + 0.4, 0.85 * side))
    for panel, (name, confusion) in zip(grid, several.items(), strict=True):
        _draw_confusion(chart_axes(panel), confusion).set_title(literal(name))
    return grid
