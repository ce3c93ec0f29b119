"""Targets, and the curves that regressors fit to them."""

from typing import Any

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.requirements import with_targets
from prpy.algebra.mapping import Mapping
from prpy.algebra.routines import sink
from prpy.algebra.support.options import Positive
from prpy.plotting.canvas import Note, drawn, leave, name_axes, space_axes, take_in
from prpy.plotting.legends import add_legend
from prpy.plotting.scatter import require_objects
from prpy.plotting.space import Resolution, grid_lines, placed
from prpy.plotting.styles import line_look, point_style
from prpy.plotting.tracing import grid_points


@sink
def scatterr(A: Dataset, ax: Any = None) -> Any:
    """Scatter plot of regression data: the target against one feature, or as the colour of points in the plane of two.

    Examples
    --------
    >>> scatterr(gendatsinc(seed=1)).get_ylabel()
    'target'
    """
    require_objects(A, "scatterr")
    A = with_targets(A, "scatterr")
    if A.shape[1] > 2:
        raise ValueError(
            f"scatterr draws one or two features, but this dataset has {A.shape[1]}. Choose some: scatterr(A[:, 0])."
        )
    ax = space_axes(ax, A.shape[1], unless=("objects", "border", "values", "targets"))
    style = point_style(0, len(A))
    if A.shape[1] == 1:
        points = ax.scatter(A.data[:, 0], A.targets, **style)
        ax.set_ylabel("target")
    else:
        points = ax.scatter(*A.data.T, c=A.targets, cmap="viridis", **{**style, "color": None})
        ax.figure.colorbar(points, ax=ax, label="target")
    leave(Note("targets", A.features), points)
    take_in(ax, A.data)
    name_axes(ax, A.features)
    return ax


@sink(takes=Mapping)
def plotr(
    W: Any,
    style: str | None = None,
    linewidth: Positive = 1.6,
    legend: bool = True,
    resolution: Resolution = 200,
    ax: Any = None,
) -> Any:
    """Draw a regressor's predictions over the current `scatterr` plot: a curve for one feature, contours for two.

    Each regressor of a list gets its own line and legend entry. `style` is a matplotlib format, such as 'r--'.

    Examples
    --------
    >>> A = gendatsinc(seed=1)
    >>> ax = scatterr(A)
    >>> [line.get_label() for line in plotr(A * [linearr, linearr(order=4)]).lines]
    ['linearr', 'linearr(order=4)']
    """
    ax, found = placed(W, ax, "plotr", scatter="targets")
    grid = grid_lines(ax, found[0].features.size, resolution)
    for view in found:
        D = view.output(grid_points(*grid) if len(grid) == 2 else grid[0][:, None])
        if D.shape[1] != 1:
            raise ValueError(f"plotr draws regressors, but {view.name} has {D.shape[1]} outputs. Use plotc or plotm.")
        format, look = line_look(view.name, [line.get_label() for line in drawn(ax, "fit")], style, linewidth)
        if len(grid) == 1:
            (line,) = ax.plot(grid[0], D.data[:, 0], *format, **look)
            ax.set_ylabel(ax.get_ylabel() or "target")
        else:
            (line,) = ax.plot([], [], *format, **look)
            Z = D.data.reshape(-1, len(grid[0]))
            contours = ax.contour(*grid, Z, colors=[line.get_color()], linestyles=line.get_linestyle(), linewidths=1)
            ax.clabel(contours, fontsize="small")
        leave(Note("fit", view.features), line)
    if len(grid) == 1 and (shown := drawn(ax, "targets")):  # a wild polynomial must not flatten the data
        targets = shown[0].get_offsets()[:, 1]
        low, high, room = targets.min(), targets.max(), 0.4 * (targets.max() - targets.min()) or 1
        if ax.get_autoscaley_on():
            ax.set_ylim(max(ax.get_ylim()[0], low - room), min(ax.get_ylim()[1], high + room), auto=True)
    if legend:
        add_legend(ax)
    return ax
