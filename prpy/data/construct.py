"""Making a dataset from what the user has in memory."""

from collections.abc import Callable
from os import PathLike
from typing import Any, ParamSpec, Protocol

import numpy as np

from prpy.algebra.datasets.convert import (
    as_pandas,
    chunked_maker,
    is_pandas,
    look_like_targets,
    plain_values,
    read_table,
    require_same_index,
)
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import Features
from prpy.algebra.datasets.objects import Objects, checked_prior, encode
from prpy.data.reading import read
from prpy.linalg.arrays import frozen
from prpy.messages import counted, listing

Making = ParamSpec("Making")
Reading = ParamSpec("Reading")


class _Maker(Protocol[Making, Reading]):
    """A function with another as its attribute."""

    read: Callable[Reading, Dataset]

    def __call__(self, *args: Making.args, **kwargs: Making.kwargs) -> Dataset: ...


def _with_read(reader: Callable[Reading, Dataset]) -> Callable[[Callable[Making, Dataset]], _Maker[Making, Reading]]:
    def attach(make: Any) -> Any:
        make.read = reader
        return make

    return attach


@_with_read(read)
def prdataset(
    X: Any, labels: Any = None, prior: Any = None, featlab: Any = None, name: str | None = None, *, copy: bool = True
) -> Dataset:
    """A dataset: a row for each object, a column for each feature. For a file, use `prdataset.read(path)`.

    Parameters
    ----------
    X
        An array, nested lists, a pandas, polars or Arrow table, or a dataset.
        A vector is one feature; a 3-D array holds images.
        Columns of text are categorical; None and NaN are missing. A Dask array or DataFrame stays in its chunks.
    labels
        Each object's class, text or numbers, with None for an unlabelled object; or the name of a column of X.
    prior
        The class priors, in the order of the sorted labels, or by label in a dict or a Series.
        Without them the class frequencies serve.
    featlab
        The names of the features.
    copy
        False saves memory for a C-ordered float64 array, which must then stay unchanged.

    Examples
    --------
    >>> prdataset([[1.8, 80], [1.6, 55], [1.7, 75]], ["m", "f", "m"], featlab=["height", "weight"], name="People")
    People dataset, 3 by 2, 2 classes: 'f' (1), 'm' (2)
    """
    if isinstance(X, Dataset):
        A = X if labels is None else X.with_objects(labelled_objects(labels, len(X)))
        A = A if prior is None else A.with_objects(A.objects.with_prior(prior))
        return (A if featlab is None else A.with_features(_named(A.features, featlab)))._with(name=name or A.name)
    if isinstance(X, str | PathLike):
        raise TypeError(f"prdataset takes data that are in memory. For a file, write prdataset.read({str(X)!r:.80}).")
    if make := chunked_maker(X):
        return prdataset(make(X, labels, featlab, name), prior=prior)
    X, labels = _split_off(X, labels, "labels")
    data, features, known = read_table(X, copy)
    features = features if featlab is None else _named(features, featlab)
    return Dataset(data, labelled_objects(labels, len(data), prior), features, name=name, **known)


def gendatr(X: Any, y: Any, featlab: Any = None, name: str | None = None) -> Dataset:
    """A regression dataset: the objects X with the real targets y, which may also name a column of a DataFrame.

    Examples
    --------
    >>> gendatr([1, 2, 3], [0.5, 1.1, 1.4])
    dataset, 3 by 1, with targets
    """
    if chunked_maker(X):
        raise TypeError("Regression needs all the objects in memory. Give gendatr X.compute(), or a part of it.")
    X, y = _split_off(X, y, "targets")
    A = prdataset(X, featlab=featlab, name=name)
    try:
        targets = np.array(_one_each(y, len(A), "target"), dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"gendatr needs a real target for each object: {error}") from None
    if not np.isfinite(targets).all():
        row = np.flatnonzero(~np.isfinite(targets))[0]
        raise ValueError(f"The target in row {row} is {targets[row]}. Leave out the objects that have no target.")
    return A.with_objects(Objects.unlabelled(len(A), targets))


def labelled_objects(labels: Any, count: int, prior: Any = None) -> Objects:
    """`count` objects with those labels, or with none."""
    if labels is None:
        return Objects.unlabelled(count).with_prior(prior)
    nlab, lablist = encode(_one_each(labels, count, "label"))
    if look_like_targets(lablist, count):
        raise ValueError(
            f"The labels are {len(lablist)} different real numbers ({listing(lablist, 3)}), which look like targets. "
            "For regression use gendatr(X, y); if they are classes, give them as text."
        )
    return Objects(nlab, lablist, checked_prior(prior, lablist))


def _one_each(values: Any, count: int, noun: str) -> Any:
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), None, values.data.astype(object))  # type: ignore[call-overload]
    elif type(values) is not np.ndarray:
        if is_pandas(values) and values.shape[1] == 1:
            values = values.iloc[:, 0]
        if is_pandas(values, "Series"):
            values = plain_values(values)
        else:  # as objects, or numpy would turn the 1 in [1, 'a'] into text
            values = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if values.shape not in ((count,), (count, 1), (1, count)):
        found = f"there are {len(values):,}" if values.ndim == 1 else f"they have shape {values.shape}"
        raise ValueError(f"Each of the {counted(count, 'object')} needs one {noun}, but {found}.")
    return values.ravel()


def _split_off(X: Any, column: Any, noun: str) -> tuple[Any, Any]:
    """The features and the labels or targets, which a DataFrame may hold together."""
    if type(X) is np.ndarray:
        return X, column
    if is_pandas(X := as_pandas(X)) and isinstance(column, str | int):
        if column not in X.columns:
            raise ValueError(f"There is no column {column!r} for the {noun}. There are {listing(X.columns, 20)}.")
        return X.drop(columns=column), X[column]
    require_same_index(X, column, f"The {noun} have another index than the data")
    return X, column


def _named(features: Features, featlab: Any) -> Features:
    labels = np.array([featlab] if isinstance(featlab, str) else list(featlab))
    if labels.shape != (features.size,):
        raise ValueError(f"Give one name for each of the {counted(features.size, 'feature')}, not {len(labels)}.")
    return features._replace(labels=frozen(labels))
