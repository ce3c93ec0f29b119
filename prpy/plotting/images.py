"""Objects and components as images."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from prpy.algebra.affine import Affine
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.mapping import Mapping
from prpy.algebra.routines import sink
from prpy.algebra.support.options import Count
from prpy.linalg.arrays import Indices, Matrix
from prpy.messages import counted
from prpy.plotting.canvas import chart_axes
from prpy.plotting.scatter import data_first, require_objects
from prpy.plotting.styles import literal

_MOST_IMAGES = 200  # more would be too small to see


def _image_shape(shape: tuple[int, ...] | None, features: int) -> tuple[int, ...]:
    if shape is None or len(shape) < 2 or shape[2:] not in ((), (1,), (3,)):
        side = math.isqrt(features)
        example = [side, side] if side * side == features else "[height, width]"
        raise ValueError(
            f"show needs grey or RGB images, but the {counted(features, 'feature')} have "
            f"{'no image size' if shape is None else f'the size {list(shape)}'}. Use setfeatsize(A, {example})."
        )
    return shape if shape[2:] == (3,) else shape[:2]


def _components(W: Any) -> tuple[Matrix, tuple[int, ...], list[str]]:
    """The weights of a linear mapping, or of a chain's first stage: a row for each output, scaled to fill -1 to 1."""
    first = W.stages[0]
    if not (isinstance(first, Affine) and first.weights.ndim == 2 and first._inputs):
        raise TypeError(f"show draws images, or a trained linear mapping as in show(A * pcam(10)), but not {W.name}.")
    rows = first.weights.T
    shares = getattr(first, "explained", None)
    names = [f"{share:.1%}" for share in shares] if shares is not None else [] if first.labels is None else first.labels
    scaled = rows / np.maximum(abs(rows).max(axis=1, keepdims=True), np.finfo(float).tiny)
    return scaled, _image_shape(first._inputs.image, first._inputs.size), list(names)


def _table(count: int, columns: int | None) -> Indices:
    """The numbers of the images in reading order, with -1 for the gaps in the last row."""
    columns = min(count, columns or (10 if count <= 100 else 20))
    return np.pad(np.arange(count), (0, -count % columns), constant_values=-1).reshape(-1, columns)


def _table_by_class(A: Dataset, columns: int) -> Indices:
    rows = [rows[:columns] for rows in A.class_rows()[:20] if len(rows)]
    return np.array([np.pad(row, (0, columns - len(row)), constant_values=-1) for row in rows])


def _montage(X: Matrix, table: Indices, shape: tuple[int, ...], gaps: tuple[int, int]) -> Matrix:
    """One picture of all images in the table, with NaN above and to the left of each."""
    images = np.where((table >= 0)[..., None], X[table], np.nan).reshape(*table.shape, *shape)
    framed = np.pad(images, [(0, 0), (0, 0), (gaps[0], 0), (gaps[1], 0), (0, 0)][: images.ndim], constant_values=np.nan)
    return np.concatenate(np.concatenate(framed, axis=1), axis=1)


@sink(takes=Mapping, shorthand=data_first)
def show(A: Any, columns: Count | None = None, titles: Sequence[Any] | None = None, ax: Any = None) -> Any:
    """Show the images of a dataset, or the components of a trained `pcam` or another linear mapping.

    Of more than 200 images it shows the first of each class, in a row for each. High values are dark;
    in a component, positive weights are red and negative ones blue.

    Parameters
    ----------
    columns
        The number of images in a row.
    titles
        A caption for each image (default: for components, their share of the variance).

    Examples
    --------
    >>> show(digits()).get_title()
    '200 of 1,797 images'
    """
    if isinstance(A, Mapping):
        (X, shape, names), colours = _components(A), {"cmap": "RdBu_r", "vmin": -1, "vmax": 1}
    else:
        require_objects(A, "show")
        X, shape, names, colours = A.data, _image_shape(A.featsize, A.shape[1]), [], {"cmap": "gray_r"}
    if titles is not None and len(titles) != len(X):
        raise ValueError(f"show needs a title for each of the {counted(len(X), 'image')}, but got {len(titles)}.")
    captions = names if titles is None else titles
    by_class = len(X) > _MOST_IMAGES and isinstance(A, Dataset) and A.objects.labelled > 0
    table = _table_by_class(A, columns or 20) if by_class else _table(min(len(X), _MOST_IMAGES), columns)
    gaps = math.ceil(shape[0] * (0.4 if len(captions) else 0.1)), math.ceil(shape[1] * 0.1)
    picture = _montage(X, table, shape, gaps)
    if picture.ndim == 3:
        picture = np.nan_to_num((picture - np.nanmin(picture)) / (np.nanmax(picture) - np.nanmin(picture) or 1), nan=1)

    inches = min(8 / picture.shape[1], 8 / picture.shape[0], 1.2 / shape[1])
    ax = chart_axes(ax, (inches * picture.shape[1] + 0.4, inches * picture.shape[0] + 0.4))
    ax.imshow(picture, interpolation="nearest" if max(picture.shape) < 800 else "antialiased", **colours)
    height, width = shape[0] + gaps[0], shape[1] + gaps[1]
    for (row, column), i in np.ndenumerate(table):
        if i >= 0 and len(captions):
            x, y = column * width + gaps[1] + (shape[1] - 1) / 2, row * height + gaps[0] - 0.5
            ax.text(x, y, literal(captions[int(i)]), ha="center", va="bottom", fontsize="small")
    ax.set(xticks=[], yticks=[], frame_on=False)
    if by_class:
        ax.set_yticks(
            np.arange(len(table)) * height + gaps[0] + (shape[0] - 1) / 2, map(literal, A.labels[table[:, 0]])
        )
        ax.tick_params(length=0)
    if (shown := (table >= 0).sum()) < len(X):
        ax.set_title(f"{shown} of {len(X):,} images", fontsize="medium")
    return ax
