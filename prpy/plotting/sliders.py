"""Sliders that retrain a classifier and redraw it."""

import io
import textwrap
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.mapping import Trained, as_mapping
from prpy.evaluation.measures.errors import testc
from prpy.evaluation.measures.regression import testr
from prpy.formats.display import block, literal
from prpy.messages import collected_warnings
from prpy.plotting import styles
from prpy.plotting.boundaries import plane_data, plotc
from prpy.plotting.regression import plotr, scatterr
from prpy.plotting.scatter import scatterd


def _control(name: str, values: Any) -> Any:
    """A slider for a range or a list of numbers, and a menu for other choices."""
    import ipywidgets as widgets

    if isinstance(values, widgets.ValueWidget):
        values.description = values.description or name
        return values
    if isinstance(values, tuple) and len(values) in (2, 3) and all(isinstance(value, Real) for value in values):
        low, high, *step = values
        if low >= high:
            raise ValueError(f"explore: the range of {name} must rise, as in {name}=(1, 25), but it is {values}.")
        if all(isinstance(value, Integral) for value in values):
            return widgets.IntSlider(low, low, high, *step, description=name)
        if not step and 0 < 100 * low <= high:
            low, high = np.log10([low, high])
            return widgets.FloatLogSlider(10 ** ((low + high) / 2), min=low, max=high, step=0.05, description=name)
        size = step[0] if step else (high - low) / 50
        return widgets.FloatSlider(low, min=low, max=high, step=size, readout_format=".5g", description=name)
    choices = np.asarray(values).tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(choices, list | tuple | range) or not choices:
        raise TypeError(
            f"explore: {name} needs a range, as in {name}=(1, 25), or a list of choices, not {values!r:.60}."
        )
    kind = widgets.SelectionSlider if all(isinstance(choice, Real) for choice in choices) else widgets.Dropdown
    return kind(options=[(f"{c:.4g}" if isinstance(c, float) else str(c), c) for c in choices], description=name)


def _value(control: Any) -> Any:
    """0.4, not 0.4000000000000001; and from a logarithmic slider just the three digits that it shows."""
    if not (hasattr(control, "step") and type(control.value) is float):
        return control.value
    return float(format(control.value, ".3g" if hasattr(control, "base") else ".12g"))


def _picture_and_errors(A: Dataset, U: Any, test: Any) -> tuple[bytes, str]:
    from matplotlib.figure import Figure  # not pyplot's, which a notebook would show a second time

    W = U if isinstance(U := as_mapping(U), Trained) else U._pipe(A)
    ax = Figure((6.4, 4.6), layout="constrained").add_subplot()
    several = bool(W._pipe(A.sample()).members)
    if W.role == "regressor":
        plotr(W, legend=several, ax=scatterr(A, ax=ax))
    else:
        plotc(W, fill=not several, legend=several, ax=scatterd(A, ax=ax))
    # In the legend, the name would make the plot jump about as its length changes.
    ax.set_title("" if several else styles.literal(textwrap.shorten(W.name, 70)), fontsize="medium")
    picture = io.BytesIO()
    ax.figure.figure.savefig(picture, format="png", dpi=100)
    measure = testr if W.role == "regressor" else testc
    errors = {name: np.atleast_1d(measure(B, W)) for name, B in [("training", A), ("test", test)] if B is not None}
    return picture.getvalue(), "; ".join(f"{n} error {', '.join(f'{e:.3f}' for e in es)}" for n, es in errors.items())


def explore(A: Any, recipe: Callable[..., Any], /, test: Any = None, **ranges: Any) -> Any:
    """In a notebook: sliders for the options of a classifier or regressor, which redraw it with its errors.

    Parameters
    ----------
    recipe
        A function from the values of the sliders to a mapping, such as `lambda k: knnc(k)`, or just `knnc`.
    test
        A dataset for the test error.
    ranges
        For each of the recipe's arguments `(low, high)`, `(low, high, step)`, a list of choices, or a widget.
        Whole numbers give whole steps. A range of fractions that spans a factor of 100 is logarithmic.

    Examples
    --------
    >>> slider, errors, picture = explore(gendatb(seed=1), lambda k: knnc(k), k=(1, 25)).children
    >>> slider.value, "training error 0.000" in errors.value
    (1, True)
    """
    try:
        import ipywidgets as widgets
    except ImportError:
        raise ImportError("explore needs ipywidgets. Install it with: pip install ipywidgets") from None
    A = plane_data(A, "explore")
    controls = {name: _control(name, values) for name, values in ranges.items()}
    image, report = widgets.Image(format="png", width=640, layout={"max_width": "100%"}), widgets.HTML()

    def redraw(change: Any = None) -> None:
        with collected_warnings() as warnings:
            try:
                U = recipe(**{name: _value(control) for name, control in controls.items()})
                image.value, text = _picture_and_errors(A, U, test)
            except Exception as error:
                if change is None:
                    raise
                # Raised in a callback, it would go to a log that nobody reads.
                text = f"{type(error).__name__}: {error}"
        report.value = block("<br>".join(map(literal, [text, *dict.fromkeys(warnings)])))

    class Explorer(widgets.VBox):
        def _repr_mimebundle_(self, **options: Any) -> Any:
            """Where widgets cannot run, as in a saved notebook on the web, the picture shows alone."""
            return {**super()._repr_mimebundle_(**options), "image/png": bytes(image.value), "text/plain": "<explore>"}

    redraw()
    for control in controls.values():
        control.continuous_update = False
        control.observe(redraw, "value")
    return Explorer([*controls.values(), report, image])
