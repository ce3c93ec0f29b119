"""What a dataset knows about its columns: names, categories and where they came from."""

from typing import Any, Literal, NamedTuple

import numpy as np

from prpy.algebra.datasets.objects import places_in
from prpy.linalg.arrays import Indices, Labels, Matrix, frozen
from prpy.messages import listing, quoted

# What a mapping is for. An extractor makes features with the help of labels or targets, a transform without.
Role = Literal["classifier", "regressor", "extractor", "transform"]


class Features(NamedTuple):
    """The columns of a dataset. A categorical column holds each value's place among its categories, or NaN."""

    size: int
    labels: Labels | None = None
    categories: tuple[Labels | None, ...] | None = None  # None if all columns are numeric
    image: tuple[int, ...] | None = None
    role: Role | None = None  # "classifier" or "regressor" if the columns are predictions

    @property
    def named(self) -> bool:
        """Whether each column has a name of its own."""
        labels = self.labels
        return labels is not None and labels.dtype.kind == "U" and len(set(labels.tolist())) == self.size

    def title(self, column: int) -> str:
        """A column as messages call it."""
        return f"feature {column}" if self.labels is None else f"feature {quoted(self.labels[column])}"

    def categorical(self) -> list[int]:
        """The categorical columns."""
        return [f for f, categories in enumerate(self.categories or ()) if categories is not None]

    def categories_of(self, column: int) -> Labels | None:
        """A column's categories; None if it is numeric."""
        return self.categories[column] if self.categories else None

    def find(self, names: Labels) -> Indices:
        """The columns with those names."""
        known = np.empty(0) if self.labels is None else self.labels
        columns = places_in(known, names)
        if (columns < 0).any():
            present = "The features have no names" if self.labels is None else f"There are {listing(known)}"
            raise ValueError(f"There is no feature named {listing(names[columns < 0])}. {present}.")
        return columns

    def select(self, columns: Indices) -> "Features":
        """Some of the columns."""
        labels = None if self.labels is None else frozen(self.labels[columns])
        categories = self.categories and _or_none([self.categories[f] for f in columns])
        return Features(len(columns), labels, categories, None, self.role)


def _or_none(categories: list[Labels | None]) -> tuple[Labels | None, ...] | None:
    return tuple(categories) if any(column is not None for column in categories) else None


def side_by_side(parts: list[Features]) -> Features:
    """The columns of several datasets in a row. If only some have labels, the others are known by number."""
    size, labels = sum(part.size for part in parts), None
    if any(part.labels is not None for part in parts):
        own: list[Any] = [np.arange(part.size) if part.labels is None else part.labels for part in parts]
        labels = frozen(np.concatenate(own))
    categories = _or_none([column for part in parts for column in part.categories or [None] * part.size])
    return Features(size, labels, categories, None, parts[0].role if len({part.role for part in parts}) == 1 else None)


def recoded(X: Matrix, given: Features, wanted: Features) -> Matrix:
    """X with its categories numbered as in `wanted`. One that `wanted` lacks becomes missing."""
    X = X.copy()
    for f in sorted({*given.categorical(), *wanted.categorical()}):
        old, new = given.categories_of(f), wanted.categories_of(f)
        known = np.flatnonzero(~np.isnan(X[:, f]))
        if len(known) == 0:
            continue
        if new is None:
            raise ValueError(f"In one dataset {wanted.title(f)} is numeric, but in the other it is categorical.")
        values, codes = np.unique(X[known, f], return_inverse=True)
        places = (
            _number_places(values, new, wanted.title(f)) if old is None else places_in(new, old)[values.astype(int)]
        )
        X[known, f] = np.where(places < 0, np.nan, places)[codes]
    return X


def _number_places(values: Matrix, categories: Labels, title: str) -> Indices:
    """Plain numbers are categories if any category reads as a number, and else the codes that `+A` gives."""
    if categories.dtype.kind != "U":
        return places_in(categories, values)
    if any(category.lstrip("-").replace(".", "", 1).isdigit() for category in categories.tolist()):
        return places_in(categories, np.array([f"{value:.15g}" for value in values]))
    if not np.isin(values, np.arange(len(categories))).all():
        raise ValueError(f"The categories of {title} are {listing(categories)}, but here it holds {listing(values)}.")
    return values.astype(np.intp)


class Trail(NamedTuple):
    """The mappings that a dataset has been through, for the warnings about brackets and leaks."""

    steps: tuple[str, ...] = ()
    leaked: bool = False  # one of them learned from the labels of these very objects
    known: bool = True  # False for a bare array, which may have been through anything

    def after(self, step: str, leaked: bool = False) -> "Trail":
        """One mapping further."""
        return Trail((*self.steps, step), self.leaked or leaked)
