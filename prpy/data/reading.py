"""Datasets from files."""

import os
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from prpy.algebra.datasets.convert import look_like_targets, table_of_columns
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.objects import Objects, encode
from prpy.data.matlab import read_matlab
from prpy.formats.files.columns import Coded, Column, ReadOptions, Table
from prpy.formats.files.delimited import as_utf8, read_delimited
from prpy.formats.files.replacing import FilePath
from prpy.formats.files.spellings import warn_of_odd_words, with_one_spelling
from prpy.formats.files.workbooks import read_arff, read_workbook
from prpy.linalg.arrays import Indices, Labels, Vector, frozen
from prpy.messages import listing, warn

LARGEST_FILE = 2_000_000_000  # bytes; for a workbook, unpacked
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read(
    path: FilePath,
    labels: str | int | None = None,
    *,
    targets: str | int | None = None,
    categorical: Sequence[str | int] = (),
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    variable: str | None = None,
) -> Dataset:
    """The dataset in a workbook (.xlsx), an ARFF file, a MATLAB file (.mat) or delimited text, of up to 2 GB.

    Titles, blank rows and an index column are skipped. A column of words is categorical; empty cells and ? are missing.

    Parameters
    ----------
    labels
        The column of the classes, by name or by number from 0 (default: the last), or a MATLAB variable.
        False means that there are none. A PRTools dataset brings its own.
    targets
        The column of real targets, for a regression dataset.
    categorical
        Columns whose cells are categories just as they are written, even if they look like numbers.
    header, delimiter, decimal, encoding
        Found from the file, unless given.
    sheet, variable
        The sheet of a workbook (default: the largest), or the data in a MATLAB file that holds several.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "people.csv").write_text("sex;height;weight\\nm;1,80;80\\nf;1,65;?\\n")
    ...     prdataset.read(f"{folder}/people.csv", labels="sex").to_frame()
       height  weight label
    0    1.80    80.0     m
    1    1.65     NaN     f
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"prdataset.read needs the path of a file, not {path!r:.60}.")
    if decimal not in (None, ".", ",") or len(delimiter or ",") != 1:
        raise ValueError("decimal must be '.' or ',', and delimiter a single character.")
    if targets is not None and not (labels is None or labels is False):
        raise ValueError("Give labels for classes or targets for regression, but not both.")
    file = Path(path).expanduser()
    suffix = file.suffix.lower()
    options = ReadOptions(
        labels, targets, [categorical] if isinstance(categorical, str | int) else categorical, header, decimal
    )
    try:
        _check_size(file)
        if suffix == ".mat":
            found = read_matlab(file, options, variable)
        elif suffix in _WORKBOOKS:
            found = read_workbook(file, options, sheet)
        elif suffix == ".arff":
            found = read_arff(as_utf8(file.read_bytes(), encoding).decode("utf-8-sig"), options)
        else:
            found = read_delimited(file, options, delimiter, encoding)
        return found if isinstance(found, Dataset) else _dataset(found, guessed=header is None and suffix != ".mat")
    except UnicodeError as error:
        raise ValueError(f"Cannot read {file.name}: {error}. Name its encoding, as in encoding='cp1250'.") from None
    except ValueError as error:
        raise ValueError(f"Cannot read {file.name}: {str(error).rstrip('.')}.") from None


def _check_size(file: Path) -> None:
    size = file.stat().st_size
    if not file.is_file():
        raise ValueError("it is a folder or a device, not a file")
    if file.suffix.lower() in _WORKBOOKS and zipfile.is_zipfile(file):
        try:
            with zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
        except zipfile.BadZipFile as error:
            raise ValueError(f"it is damaged ({error}). Copy or save it again") from None
    if size > LARGEST_FILE:
        raise ValueError(
            f"it holds {size / 1e9:.1f} GB, and the limit is {LARGEST_FILE / 1e9:g} GB. "
            "Read it in chunks: prdataset(dask.dataframe.read_csv(path), labels)"
        )


def _dataset(table: Table, guessed: bool) -> Dataset:
    chosen = [f for f in range(len(table.columns)) if f != table.outcome]
    if not chosen:
        raise ValueError("it has just one column. Give labels=False if that is a feature, or else the delimiter")
    titles = list(map(repr, table.names or range(len(table.columns))))
    for f, column in enumerate(table.columns):
        if isinstance(column, Coded) and f not in table.declared:
            table.columns[f] = words = with_one_spelling(column) if f == table.outcome else column
            warn_of_odd_words(words, titles[f])
    names = table.names and [table.names[f] for f in chosen]
    named = names and names != list(map(str, range(len(chosen))))
    columns = [_feature(table.columns[f]) for f in chosen]
    X, features, known = table_of_columns(columns, frozen(np.array(names)) if named else None)
    if table.outcome is None:
        return Dataset(X, Objects.unlabelled(len(X)), features, **known)
    column, title = table.columns[table.outcome], titles[table.outcome]
    objects = _targets(column, title) if table.regression else _classes(column, title)
    alone = objects.nlab[0] >= 0 and objects.sizes[objects.nlab[0]] == 1 and np.count_nonzero(objects.sizes == 1) == 1
    if guessed and table.names is None and alone and len(X) > 3:
        label = listing(objects.lablist[objects.nlab[:1]])
        warn(f"The first row is the only one of class {label}. If it holds the columns' names, give header=True.")
    return Dataset(X, objects, features, **known)


def _numbered(column: Coded) -> tuple[Indices, Labels]:
    places, values = encode(column.values)
    return places[column.codes], values


def _feature(column: Column) -> tuple[Vector, Labels | None]:
    if not isinstance(column, Coded):
        return column, None
    places, categories = _numbered(column)
    return np.where(places < 0, np.nan, places), frozen(categories)


def _targets(column: Column, title: str) -> Objects:
    if isinstance(column, Coded) or not np.isfinite(column).all():
        raise ValueError(f"targets must be numbers, but column {title} has words or missing values")
    return Objects.unlabelled(len(column), column.copy())


def _classes(column: Column, title: str) -> Objects:
    if isinstance(column, Coded):
        return Objects(*_numbered(column))
    nlab, lablist = encode(column)
    if look_like_targets(lablist, len(nlab)):
        raise ValueError(
            f"column {title} holds {len(lablist)} different real numbers, which are hardly classes. Name the "
            f"classes' column with labels=, give labels=False if there is none, or targets={title} for regression"
        )
    return Objects(nlab, lablist)
