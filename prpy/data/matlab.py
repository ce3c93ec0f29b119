"""Datasets in MATLAB files: PRTools objects of versions 3 to 5, or a plain matrix with its labels."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from prpy.algebra.datasets.convert import read_table
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.objects import Objects, encode
from prpy.formats.files.cells import cleaned
from prpy.formats.files.columns import Coded, Column, ReadOptions, Table, outcome_column
from prpy.linalg.arrays import Indices, Labels, Vector, frozen
from prpy.messages import listing

_EMPTY = np.empty((0, 0))


def read_matlab(path: Path, options: ReadOptions, variable: str | None) -> Dataset | Table:
    """The file's one PRTools dataset, or else the table of its one matrix."""
    contents = _load(path)
    if variable is not None and variable not in contents:
        raise ValueError(f"there is no variable {variable!r}. {_inventory(contents)}")
    offered = contents if variable is None else {variable: contents[variable]}
    datasets = [value for value in offered.values() if _class_name(value) in ("dataset", "prdataset")]
    outcome = options.labels if options.targets is None else options.targets
    numeric = [name for name, value in offered.items() if _is_numeric(value) and name != outcome]
    matrices = [name for name in numeric if min(contents[name].shape) > 1] or numeric
    if len(datasets or matrices) > 1:
        raise ValueError(f"it is unclear which data are meant. {_inventory(contents)}. Choose with variable=")
    if datasets:
        return _prtools_dataset(datasets[0][0, 0], options)
    if not matrices:
        raise ValueError(
            f"it holds no dataset or matrix. {_inventory(contents)}. "
            "In MATLAB, convert a datafile with prdataset, or a table with writetable"
        )
    return _plain_table(matrices[0], contents, options)


def _load(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        contents = loadmat(path)
    except (MatReadError, NotImplementedError, ValueError, TypeError, LookupError, OSError, zlib.error):
        raise ValueError(
            "it is damaged, or in a format that scipy does not read, such as version 7.3 or Octave's text. "
            "In MATLAB or Octave, save with -v7"
        ) from None
    return {name: value for name, value in contents.items() if not name.startswith("__")}


def _class_name(value: Any) -> str | None:
    return getattr(value, "classname", None)


def _is_numeric(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in "biuf" and min(value.shape, default=0) > 0


def _inventory(contents: dict[str, Any]) -> str:
    def described(value: Any) -> str:
        kind = {"O": "cell array", "V": "struct or object", "U": "text"}.get(np.asarray(value).dtype.kind, "array")
        return f"{' by '.join(map(str, value.shape))} matrix" if _is_numeric(value) else _class_name(value) or kind

    variables = [f"{name} ({described(value)})" for name, value in contents.items()]
    return f"It has {', '.join(variables[:20]) or 'no variables'}{', ...' * (len(variables) > 20)}"


def _entries(value: Any) -> list[Any]:
    """The numbers of a vector, the rows of a character matrix, or the contents of a cell array."""
    if value.dtype == object:
        return [next(iter(_entries(cell)), None) for cell in value.ravel()]
    return [cleaned(entry.strip("\0")) if isinstance(entry, str) else entry for entry in value.ravel().tolist()]


def _plain_table(name: str, contents: dict[str, Any], options: ReadOptions) -> Table:
    """The labels are the variable that is named, or the one vector that fits, or else a column of the matrix."""
    X = contents[name]
    if X.ndim > 2:
        raise ValueError(f"{name} has {X.ndim} dimensions. Reshape it to a row for each object")
    outcome = options.labels if options.targets is None else options.targets
    vectors = {
        other: value
        for other, value in contents.items()
        if other != name and type(value) is np.ndarray and value.dtype.kind != "V" and value.size in value.shape
    }
    fitting = [other for other, value in vectors.items() if value.size == X.shape[0]]
    if outcome is None and len(fitting) > 1:
        raise ValueError(f"any of {listing(fitting)} may hold the labels. Choose with labels=")
    outcome = fitting[0] if outcome is None and fitting else outcome
    if not isinstance(outcome, str):
        return Table(None, list(read_table(X)[0].T), *outcome_column(options, None, X.shape[1]))
    if outcome not in vectors or vectors[outcome].size not in X.shape:
        raise ValueError(f"there is no vector {outcome!r} with an entry for each object. {_inventory(contents)}")
    entries = _entries(vectors[outcome])
    columns: list[Column] = list(read_table(X if len(entries) == X.shape[0] else X.T)[0].T)
    columns.append(np.array(entries, float) if _is_numeric(vectors[outcome]) else Coded.of(entries))
    return Table(None, columns, len(columns) - 1, options.targets is not None)


def _prtools_dataset(record: Any, options: ReadOptions) -> Dataset:
    if options.targets is not None or not (options.labels is None or options.labels is False):
        raise ValueError("it holds a PRTools dataset, which has its own labels. Leave out labels= and targets=")
    fields = {name: record[name] for name in record.dtype.names}
    fields = _from_version_3(fields) if "d" in fields else fields
    if not _is_numeric(fields.get("data")):
        raise ValueError("its PRTools dataset holds no data")
    X, features, known = read_table(fields["data"])
    names = _entries(fields.get("featlab", _EMPTY))
    if len(names) == X.shape[1] and all(isinstance(name, str) for name in names):
        features = features._replace(labels=frozen(np.array(names)))
    size = fields.get("featsize", _EMPTY).ravel().astype(float)
    if (size > 1).sum() > 1 and not (size % 1).any() and size.prod() == X.shape[1]:
        image = tuple(map(int, size))
        order = np.arange(X.shape[1]).reshape(image, order="F").ravel()  # MATLAB stores an image column by column
        X, features = X[:, order], features.select(order)._replace(image=image)
    objects = Objects.unlabelled(len(X)) if options.labels is False else _prtools_objects(fields, len(X))
    return Dataset(X, objects, features, name=next(iter(_entries(fields.get("name", _EMPTY))), None), **known)


def _from_version_3(fields: dict[str, Any]) -> dict[str, Any]:
    names, height = fields["ll"], float(fields.get("c", _EMPTY).sum())
    return {
        "data": fields["d"],
        "nlab": fields["l"],
        "lablist": names[0, 0] if names.dtype == object and names.size else names,
        "featlab": fields.get("f", _EMPTY),
        "prior": fields.get("p", _EMPTY),
        "featsize": np.array([height, fields["d"].shape[1] / height]) if height > 0 else _EMPTY,
    }


def _prtools_objects(fields: dict[str, Any], count: int) -> Objects:
    if _entries(fields.get("labtype", _EMPTY)) == ["targets"]:
        if fields["targets"].shape != (count, 1):
            raise ValueError(f"its targets have shape {fields['targets'].shape}, but each object needs exactly one")
        return Objects.unlabelled(count, fields["targets"].ravel().astype(float))
    names, numbers = fields["lablist"], fields["nlab"]
    if names.dtype == object and names.ndim == 2 and min(names.shape) > 1:  # several sets of labels, one in use
        current = int(names[-1, 1].item()) - 1
        names, numbers = names[current, 0], numbers[:, current]
    places, lablist = encode(_entries(names))
    if len(lablist) == 0:
        return Objects.unlabelled(count)
    numbers = numbers.ravel().astype(np.intp).clip(min=0)
    if len(numbers) != count or numbers.max() > len(places):
        raise ValueError("the class numbers of its PRTools dataset do not fit the objects or the class names")
    prior = _sorted_prior(fields.get("prior", _EMPTY).ravel().astype(float), places, lablist)
    return Objects(np.append(-1, places)[numbers], lablist, prior)


def _sorted_prior(prior: Vector, places: Indices, lablist: Labels) -> Vector | None:
    """PRTools keeps priors in the order of its own list of names, and takes a single 0 for equal ones."""
    if prior.tolist() == [0]:
        prior = np.ones(len(places))
    if len(prior) != len(places) or not (prior >= 0).all() or not prior[places >= 0].any():
        return None
    totals = np.bincount(places[places >= 0], prior[places >= 0], len(lablist))
    return totals / totals.sum()
