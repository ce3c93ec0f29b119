"""Objects as points."""

from itertools import product
from typing import Any

import numpy as np

from prpy.algebra.datasets.convert import as_dataset
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.mapping import is_mapping
from prpy.algebra.routines import sink
from prpy.algebra.support.options import Count, is_blank
from prpy.linalg.arrays import Indices, Vector
from prpy.plotting.canvas import (
    Note,
    Panels,
    arrange_rows,
    drawn,
    feature_name,
    grid_shape,
    leave,
    mark_as_chart,
    name_axes,
    name_axis,
    panels,
    space_axes,
    take_in,
)
from prpy.plotting.legends import add_legend, legend_below
from prpy.plotting.styles import Axes, colour, entry, literal, point_style

_MATRIX_FEATURES = 5  # more are too small to read


def require_objects(A: Dataset, who: str) -> None:
    """Refuse a dataset of which there is nothing to see."""
    if 0 in A.shape:
        raise ValueError(f"{who} cannot draw a dataset with no {'features' if len(A) else 'objects'}.")


def groups(A: Dataset) -> list[tuple[int, str, Indices]]:
    """For each class that has objects: its place in `lablist`, its legend entry and its rows. Unlabelled is -1."""
    if not A.objects.labelled:
        return [(0, "", np.arange(len(A)))]
    found = [(j, entry(label), rows) for j, (label, rows) in enumerate(zip(A.lablist, A.class_rows(), strict=True))]
    return [group for group in [(-1, "unlabelled", np.flatnonzero(A.nlab < 0)), *found] if len(group[2])]


def draw_objects(ax: Any, A: Dataset, scale: float = 1) -> None:
    """The points of a dataset of up to three features."""
    X, placing = A.data, {}
    if A.shape[1] == 1:  # `arrange_rows` sets the heights
        X, placing["transform"] = np.column_stack([X, np.zeros(len(A))]), ax.get_xaxis_transform()
        ax.update_datalim(X[np.isfinite(X[:, 0])], updatey=False)
    for j, label, rows in groups(A):
        points = ax.scatter(*X[rows].T, label=label, **point_style(j, len(A), scale), **placing)
        leave(Note("objects", A.features, A.lablist), points)
    if A.shape[1] == 1:
        arrange_rows(ax)


def copy_objects(source: Axes, ax: Axes) -> None:
    """The points and the limits of another plot. One artist for all classes is far quicker than one for each."""
    from matplotlib.collections import PathCollection
    from matplotlib.transforms import IdentityTransform

    parts = drawn(source, "objects")
    first, owners = parts[0], np.repeat(range(len(parts)), [len(part.get_offsets()) for part in parts])
    points = PathCollection(
        [parts[i].get_paths()[0] for i in owners],
        np.concatenate([part.get_sizes() for part in parts])[owners],
        offsets=np.ma.vstack([part.get_offsets() for part in parts]),
        offset_transform=ax.transData if first.prpy.features.size == 2 else ax.get_xaxis_transform(),
        transform=IdentityTransform(),
        facecolors=np.vstack([part.get_facecolor() for part in parts])[owners],
        linewidths=0,
        rasterized=first.get_rasterized(),
        snap=False,
        zorder=first.zorder,
    )
    leave(first.prpy, ax.add_collection(points, autolim=False))
    ax.set_xlim(source.get_xlim())
    ax.set_ylim(source.get_ylim())


def class_samples(A: Dataset, f: int) -> list[tuple[int, str, Vector]]:
    """As `groups`, with each class's known values of one feature in place of its rows."""
    x = A.data[:, f]
    return [(j, label, known) for j, label, rows in groups(A) if len(known := x[rows][np.isfinite(x[rows])])]


def draw_histograms(ax: Axes, A: Dataset, f: int) -> None:
    """One feature's density in each class, on the same bins; for categories, bars side by side."""
    samples, categories = class_samples(A, f), A.features.categories_of(f)
    x = np.concatenate([[], *(sample for _, _, sample in samples)])
    edges = np.histogram_bin_edges(x, int(np.clip(2 * np.cbrt(len(x)), 5, 50)))
    for i, (j, label, sample) in enumerate(samples):
        look: dict[str, Any] = {"facecolor": (colour(j), 0.3), "edgecolor": colour(j), "linewidth": 1, "label": label}
        if categories is None:
            ax.stairs(np.histogram(sample, edges, density=True)[0], edges, fill=True, **look)
        else:
            shares, width = np.bincount(sample.astype(int)) / len(sample), 0.8 / len(samples)
            ax.bar(np.arange(len(shares)) - 0.4 + i * width, shares, width, align="edge", **look)


def _matrix(A: Dataset, k: int, legend: bool, ax: Any) -> Panels:
    grid = panels(ax, k * k, k, (7.2 / k, 6.6 / k))
    for cell, (row, column) in zip(grid, product(range(k), repeat=2), strict=True):
        if row == column:
            draw_histograms(cell, A, row)
            cell.set(yticks=[], ylabel=feature_name(A.features, row))
        else:
            draw_objects(cell, A[:, [column, row]], scale=1.6 / k)
            name_axis(cell.yaxis, A.features, row)
        if row:
            cell.sharex(grid[column])
        mark_as_chart(cell)
        name_axis(cell.xaxis, A.features, column)
        cell.tick_params(labelsize="small")
        cell.label_outer()
    if legend:
        legend_below(grid, grid[1], own_figure=ax is None)
    if k < A.shape[1] and ax is None:
        grid.figure.suptitle(f"The first {k} of {A.shape[1]} features")
    return grid


def data_first(args: tuple[Any, ...]) -> tuple[Any, ...]:
    """A first vector, nested list or stack of images is data too: these plots have no option that it could be."""
    bare = args and isinstance(args[0], np.ndarray | list) and not (is_blank(args[0]) or is_mapping(args[0]))
    return (as_dataset(args[0]), *args[1:]) if bare else args


def _habits(args: tuple[Any, ...]) -> tuple[Any, ...]:
    """Drop PRTools' words for what is done anyway."""
    return data_first(tuple(arg for arg in args if not (isinstance(arg, str) and arg in ("legend", "gridded"))))


@sink(shorthand=_habits)
def scatterd(A: Dataset, dim: Count | None = None, legend: bool = True, ax: Any = None) -> Any:
    """Scatter plot, with a colour and a marker for each class. It returns the axes.

    One feature gives a row for each class, three a 3-D plot, and more a matrix of all pairs with histograms on its
    diagonal. A second scatter plot opens a new figure, unless `ax` says otherwise.

    Parameters
    ----------
    dim
        Show the first `dim` features (default: all, up to 5).
    ax
        The matplotlib axes to draw on.

    Examples
    --------
    >>> ax = iris()[:, 2:] * scatterd
    >>> ax.get_xlabel(), [text.get_text() for text in ax.get_legend().get_texts()]
    ('petal length', ['setosa', 'versicolor', 'virginica'])
    """
    require_objects(A, "scatterd")
    if A.members:
        grid = panels(ax, len(A.members), grid_shape(len(A.members), 3)[1], (3.8, 3.4))
        for i, (name, member) in enumerate(A.members.items()):
            scatterd(member, min(dim or 2, 2), legend and i == 0, grid[i]).set_title(literal(name))
        return grid
    k = min(dim or _MATRIX_FEATURES, A.shape[1])
    if k > 3:
        return _matrix(A, k, legend, ax)
    A = A[:, :k] if k < A.shape[1] else A
    ax = space_axes(ax, k, unless=("objects", "targets", "fit"))
    draw_objects(ax, A)
    take_in(ax, A.data)
    name_axes(ax, A.features)
    if legend:
        add_legend(ax)
    return ax
