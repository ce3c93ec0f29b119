"""Curves, comparisons and confusion matrices."""

import textwrap
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from prpy.algebra.dataset import Dataset
from prpy.algebra.routines import sink
from prpy.evaluation.confusion import Confusion
from prpy.evaluation.curve import Curve
from prpy.evaluation.results import Comparison, Estimate
from prpy.linalg.arrays import Vector
from prpy.messages import counted
from prpy.plotting.canvas import add_legend, chart_axes, current_axes, drawn, grid_shape, panels
from prpy.plotting.styles import NEUTRAL, TINT, colour, distinct, entry, ink, literal, marker

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plotconf", "plote"]

_SIZE = (5.8, 3.9)


def _set_xaxis(ax: "Axes", x: Vector, log: bool | None) -> None:
    """A logarithmic axis if that spreads the values more evenly; ticks at the values if they are few."""
    from matplotlib.ticker import MaxNLocator

    x = np.unique(x)
    if log is None:
        log = (
            len(x) > 2
            and 0 < 8 * x[0] <= x[-1]
            and np.diff(np.log(x)).max() / np.log(x[-1] / x[0]) < np.diff(x).max() / np.ptp(x)
        )
    if log:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
    places = np.log(x) if log and x[0] > 0 else x
    if 1 < len(x) <= 12 and np.diff(places).min() > np.ptp(places) / 25:
        ax.set_xticks(x, [f"{value:.3g}" if value % 1 else f"{value:.0f}" for value in x])
        ax.minorticks_off()
    elif not log and not (x % 1).any():
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))


def _draw_line(ax: "Axes", line: Curve, i: int, apparent: bool) -> None:
    x, look = line.xvalues, {"color": colour(i)}
    points = {"marker": marker(i), "markersize": 5, "markevery": 1 if len(x) <= 25 else 0.12}
    ax.plot(x, line.error, label=entry(line.names[0]), **look, **({} if line.marks is not None else points))
    if line.std is not None and line.std.any():
        ax.fill_between(x, line.error - line.std, line.error + line.std, alpha=TINT, linewidth=0, **look)
    if apparent and line.apperror is not None:
        ax.plot(x, line.apperror, "--", linewidth=1.1, **look)
    if line.marks is not None and not line.marks[:-1].all():  # retraining all the time is no event
        ax.plot(x[line.marks], line.error[line.marks], "v", **look)


def _draw_curves(curves: Sequence[Curve], apparent: bool, log: bool | None, ax: Any) -> "Axes":
    first, current = curves[0], current_axes()
    labels = literal(first.xlabel), literal(first.ylabel)
    if ax is None and current and drawn(current, "chart") and (current.get_xlabel(), current.get_ylabel()) == labels:
        ax = current
    ax = chart_axes(ax, (4.6, 4.4) if first.kind == "roc" else _SIZE)
    keys = {"on the training set": {"linestyle": "--", "linewidth": 1.1}, "retrained": {"marker": "v", "linestyle": ""}}
    for key in [line for line in ax.lines if line.get_label() in keys]:
        key.remove()
    for line in (line for curve in curves for line in curve.lines()):
        earlier = ax.get_legend_handles_labels()[1]
        _draw_line(ax, line._with(names=(distinct(line.names[0], earlier),)), len(earlier), apparent)
    for (label, look), feature in zip(keys.items(), ("--", "v"), strict=True):
        if any(
            feature in (line.get_linestyle(), line.get_marker()) and str(line.get_label()).startswith("_")
            for line in ax.lines
        ):
            ax.plot([], [], color=ink(), label=label, **look)
    _set_xaxis(
        ax,
        np.concatenate([line.get_xdata() for line in ax.lines]),
        False if first.kind in ("roc", "reject", "drift") and not log else log,
    )
    ax.set(xlabel=labels[0], ylabel=labels[1], title=literal(first.title) or ax.get_title())
    _finish(ax)
    add_legend(ax)
    return ax


def _finish(ax: "Axes") -> None:
    """Errors are read from zero."""
    ax.autoscale(axis="y")
    if ax.dataLim.ymin >= -0.05 * ax.dataLim.ymax:
        ax.set_ylim(bottom=-0.015 * ax.get_ylim()[1])
    ax.grid(color=NEUTRAL, alpha=0.25)


def _draw_bars(result: Comparison, ax: Any) -> "Axes":
    names = [literal(textwrap.fill(name, 40, max_lines=2, placeholder=" ...")) for name in result.names]
    ax = chart_axes(ax, (7.2, min(0.9 + 0.38 * len(names), 14)))
    values, (low, high) = np.asarray(result), np.array([estimate.interval for estimate in result]).T
    places = np.arange(len(values))
    ax.barh(places, values, 0.62, color=colour(0), alpha=0.55)
    ax.hlines(places, low, high, color=ink(), linewidth=1.2)
    for place, value, end in zip(places, values, np.fmax(values, high), strict=True):
        ax.annotate(f"{value:.3f}", (end, place), (5, 0), textcoords="offset points", va="center", fontsize="small")
    ax.set_yticks(places, names)
    ax.set(ylim=(len(names) - 0.4, -0.6), xmargin=0.12, xlabel=_measure_label(result))
    return ax


def _measure_label(result: Comparison) -> str:
    known = np.isfinite([estimate.interval for estimate in result]).any()
    return literal(result.measure[:1].upper() + result.measure[1:] + ", with 95 % interval" * bool(known))


def _draw_against(result: Comparison, xvalues: Sequence[float], xlabel: str, log: bool | None, ax: Any) -> "Axes":
    if len(xvalues) != len(result):
        raise ValueError(
            f"plote needs an x value for each of the {counted(len(result), 'result')}, not {len(xvalues)}."
        )
    ax = chart_axes(ax, _SIZE)
    x, values, low, high = np.array(sorted((x, e, *e.interval) for x, e in zip(xvalues, result, strict=True))).T
    i = len(ax.lines)
    ax.plot(x, values, color=colour(i), marker=marker(i), markersize=5)
    ax.fill_between(x, low, high, color=colour(i), alpha=TINT, linewidth=0)
    _set_xaxis(ax, x, log)
    ax.set(xlabel=literal(xlabel), ylabel=_measure_label(result))
    _finish(ax)
    return ax


@sink(takes=(Curve, Comparison, list, tuple))
def plote(
    result: Any,
    xvalues: Sequence[float] | None = None,
    xlabel: str = "",
    apparent: bool = True,
    log: bool | None = None,
    ax: Any = None,
) -> Any:
    """Draw a learning, feature, ROC, reject or drift curve, or a list of them; or a comparison of errors, as bars.

    The band around a curve is one standard error. A second curve of the same kind joins the first.

    Parameters
    ----------
    xvalues, xlabel
        Draw a comparison, or a list of errors, against these values: the option that varies, say.
    apparent
        Also draw the error on the training set, dashed.
    log
        Whether the x axis is logarithmic (default: if that spreads the points more evenly).

    Examples
    --------
    >>> A = iris()
    >>> ax = A * (A * [pcam(n) * ldc for n in (1, 2, 3)]) * testc * plote(xvalues=[1, 2, 3], xlabel="Components")
    >>> ax.lines[0].get_ydata().round(3)
    array([0.067, 0.04 , 0.013])
    """
    items = list(result) if isinstance(result, list | tuple) else [result]
    if items and all(isinstance(item, Curve) for item in items) and xvalues is None:
        return _draw_curves(items, apparent, log, ax)
    if items and all(isinstance(item, Real) for item in items) and xvalues is not None:
        result = Comparison(list(map(str, items)), [e if isinstance(e, Estimate) else Estimate(e) for e in items])
    if not isinstance(result, Comparison):
        raise TypeError(
            "plote draws a curve, as in plote(cleval(A, [nmc, ldc])), or the errors of several classifiers, as in "
            "plote(errors) or errors * plote(xvalues=[1, 3, 9]). A plain list of errors needs xvalues."
        )
    return _draw_bars(result, ax) if xvalues is None else _draw_against(result, xvalues, xlabel, log, ax)


def _draw_confusion(ax: "Axes", confusion: Confusion) -> "Axes":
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


@sink(takes=(Confusion, dict))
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
    several = {"": result} if isinstance(result, Confusion) else dict(result)
    side = float(np.clip(2.6 + 0.25 * max(len(confusion.labels) for confusion in several.values()), 3.6, 9))
    if isinstance(result, Confusion):
        return _draw_confusion(chart_axes(ax, (side + 0.4, side)), result)
    grid = panels(ax, len(several), grid_shape(len(several), 3)[1], (0.85 * side + 0.4, 0.85 * side))
    for panel, (name, confusion) in zip(grid, several.items(), strict=True):
        _draw_confusion(chart_axes(panel), confusion).set_title(literal(name))
    return grid
