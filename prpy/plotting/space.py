"""A trained mapping over the one or two features of a plot."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np

from prpy.algebra.datasets.convert import as_dataset
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import Features
from prpy.algebra.datasets.objects import places_in
from prpy.algebra.mapping import Composite, Mapping, Trained, TrainedStack, bracketed
from prpy.algebra.support.options import Rule
from prpy.linalg.arrays import Indices, Matrix, Vector
from prpy.messages import counted
from prpy.plotting.canvas import Kind, current_axes, drawn, name_axes, space_axes
from prpy.plotting.styles import Axes
from prpy.plotting.tracing import grid_points

Resolution = Annotated[int, Rule("a whole number from 2 to 2000", lambda n: 2 <= n <= 2000)]


class View(NamedTuple):
    """One mapping, or one member of a stack, as a function of the points of a plot."""

    name: str
    mapping: Trained
    features: Features
    path: tuple[str, ...] = ()  # the way to this member through the mapping's output

    def output(self, X: Matrix) -> Dataset:
        """What it makes of the points."""
        for f in self.features.categorical():
            X = X.copy()
            X[:, f] = X[:, f].round().clip(0, len(self.features.categories_of(f)) - 1)  # type: ignore[arg-type]
        return self.applied(as_dataset(X, copy=False)._with(features=self.features))

    def applied(self, A: Any) -> Dataset:
        """What it makes of a dataset."""
        D = self.mapping._pipe(A)
        for name in self.path:
            D = D.members[name]
        return D

    def decide(self, X: Matrix) -> Indices:
        """The winning column for each point."""
        return self.output(X).winners()

    def sample(self) -> Dataset:
        """An output, to see its columns."""
        return self.output(np.ones((1, self.features.size)))

    def class_places(self, ax: Axes) -> Indices:
        """For each column, the place of its class among those of the scatter plot, which decides its colour."""
        labels = self.sample().featlab
        shown = [points.prpy.lablist for points in drawn(ax, "objects")]
        places = places_in(shown[0], labels) if shown else np.full(len(labels), -1)
        return places if places.max() >= 0 else np.arange(len(labels))


def views(view: View) -> Iterator[View]:
    """The view itself, or one for each member of a stack."""
    W = view.mapping
    if isinstance(W, TrainedStack) and W.sizes is None:  # each member can then be applied without the others
        for name, member in zip(W.names, W.members, strict=True):
            yield from views(View(name, member, view.features))
    elif members := view.sample().members:
        for name in members:
            yield from views(view._replace(name=name, path=(*view.path, name)))
    else:
        yield view


def placed(W: Any, ax: Any, who: str, scatter: Kind = "objects", margin: float = 0.08) -> tuple[Any, list[View]]:
    """The axes on which to draw a mapping, with their limits set, and its views there."""
    _require_trained(W, who)
    extent, current = _extent(W), ax or current_axes()
    shown = next((a.prpy.features for a in drawn(current) if a.prpy.features), None) if current else None
    size = W.size_in or (len(extent) if extent else shown.size if shown else 2)
    if size > 2:
        raise ValueError(_too_many_features(who, W, size))
    if shown and shown.size != size and (ax or drawn(current, scatter)):  # type: ignore[arg-type]
        raise ValueError(
            f"{who}: the plot shows {counted(shown.size, 'feature')}, but {W.name} was trained on {size}. "
            "Plot the data that it was trained on, or open a new figure with plt.figure()."
        )
    ax = space_axes(ax, size, unless=("targets", "fit") if scatter == "objects" else ("objects", "border", "values"))
    features = shown if shown and ax is current else W._inputs or Features(size)
    try:
        found = list(views(View(W.name, W, features)))
    except ValueError as error:
        if W.size_in or extent:
            raise
        raise ValueError(_too_many_features(who, W, "more")) from error  # a fixed first stage hid how many
    if not ax.has_data() and not drawn(ax):
        _span(ax, extent or _searched_extent(found[0]), margin)
    elif size == 1 and ax.get_autoscalex_on():
        ax.margins(x=margin)
    name_axes(ax, features)
    return ax, found


def _span(ax: Axes, extent: Any, margin: float) -> None:
    """Set the limits of an empty plot, but not those that the user has set."""
    for letter, (low, high) in zip("xy", extent, strict=False):
        room = margin * (high - low) or 1
        if getattr(ax, f"get_autoscale{letter}_on")():
            ax.set(**{f"{letter}lim": (low - room, high + room)})


def _too_many_features(who: str, W: Trained, size: int | str) -> str:
    scatter = "scatterr" if who == "plotr" else "scatterd"
    learner = text if len(text := bracketed(W.learner)) <= 80 else "W.learner"
    return (
        f"{who} draws over one or two features, but {W.name} was trained on {size}. Choose two, B = A[:, [0, 1]], "
        f"or extract two, B = A * (A * pcam(2)); then {scatter}(B); {who}(B * {learner})."
    )


def _require_trained(W: Any, who: str) -> None:
    if isinstance(W, Dataset):
        raise TypeError(f"{who} draws a trained mapping, not data. Write scatterd(A); {who}(W), with W trained on A.")
    if not isinstance(W, Trained):
        raise TypeError(f"{who} needs a trained mapping. Train it first: {who}(A * {bracketed(W)}).")


def _extent(W: Mapping[Any]) -> Any:
    """The range of the data that it was trained on, if it knows."""
    known = W.extent if isinstance(W, Trained) else None
    if known is None and isinstance(W, Composite) and W.sizes is None:
        return _extent(W.parts[0])
    return known


def _searched_extent(view: View) -> list[tuple[float, float]]:
    """For a mapping that was given, not learned: zoom out from the origin until a second class shows well."""
    for reach in 2.0 ** np.arange(1, 30):
        side = np.linspace(-reach, reach, 30)
        classes = view.decide(side[:, None] if view.features.size == 1 else grid_points(side, side))
        if np.bincount(classes).max() < 0.85 * len(classes):
            return [(-reach, reach)] * view.features.size
    return [(-4.0, 4.0)] * view.features.size


def grid_lines(ax: Axes, dimensions: int, resolution: int) -> list[Vector]:
    """For each feature, evenly spread values across the plot. Its limits stay as they are from here on."""
    spans = [(ax.set_xlim(ax.get_xlim()), ax.get_xscale())]
    if dimensions == 2:
        spans.append((ax.set_ylim(ax.get_ylim()), ax.get_yscale()))
    points = resolution * (5 if dimensions == 1 else 1)
    return [
        np.geomspace(min(s), max(s), points) if scale == "log" else np.linspace(min(s), max(s), points)
        for s, scale in spans
    ]
