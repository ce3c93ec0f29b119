"""What a trained mapping remembers of its training set, and the checks that follow from it."""

from typing import Any, NamedTuple

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.deferred import Stacked
from prpy.algebra.datasets.features import Features, Role, recoded
from prpy.algebra.datasets.links import Link
from prpy.algebra.datasets.objects import places_in
from prpy.linalg.arrays import Labels
from prpy.messages import counted, listing, warn


class Origin(NamedTuple):
    """It holds nothing of the training data themselves."""

    name: str
    inputs: Features
    outputs: Features
    role: Role | None
    raw: bool = False  # it takes categorical and missing values as they are
    learner: Any = None
    steps: tuple[str, ...] = ()  # the mappings that the training set had been through
    token: bytes | None = None  # the rows whose labels it has seen
    padding: Labels | None = None  # all the classes, if some had no training objects

    def admit(self, A: Dataset, name: str) -> Dataset:
        """A, with its columns and categories as they were in training."""
        if A.features is not self.inputs:
            A = self._with_same_columns(A, name)
        if self.steps and A.trail.known and not A.trail.steps:
            warn(f"{name} was trained on mapped data, but this dataset was never mapped. {self._bracket_hint(name)}")
        if not self.raw:
            A.require_numbers(name)
        elif A.features.categories is not self.inputs.categories:
            A = A.with_data(recoded(A.data, A.features, self.inputs), self.inputs)
        return A

    def _with_same_columns(self, A: Dataset, name: str) -> Dataset:
        given, wanted = A.features, self.inputs
        if given.size != wanted.size:
            raise ValueError(
                f"{name} was trained on {counted(wanted.size, 'feature')}, but this dataset has {given.size}. "
                + (self._bracket_hint(name) if self.steps else self._column_hint())
            )
        if given.labels is None or wanted.labels is None or given.labels.tolist() == wanted.labels.tolist():
            return A
        if not (given.named and wanted.named):
            return A
        columns = places_in(given.labels, wanted.labels)
        if (columns < 0).any():
            raise ValueError(
                f"{name} was trained on a feature named {listing(wanted.labels[columns < 0])}, but this dataset has "
                f"{listing(given.labels)}. Rename the columns, or pass the bare matrix +A to match them by position."
            )
        return A.columns(columns)

    def _bracket_hint(self, name: str) -> str:
        return f"Train the stages together, in brackets: A * ({' * '.join([*self.steps, name])})."

    def _column_hint(self) -> str:
        if self.inputs.labels is not None and self.inputs.named:
            return f"Give it just the columns {listing(self.inputs.labels)}."
        return "Give it the features that the training set had, with a row for each object."

    def finish(self, B: Dataset, A: Dataset, name: str) -> Dataset:
        """The output B for the input A, with a column for every class and this mapping on its trail."""
        if self.padding is not None:
            B = padded(B, self.padding)
        return B._with(trail=A.trail.after(name, B.trail.leaked or self.token == A.objects.token))


def padded(B: Dataset, lablist: Labels) -> Dataset:
    """A classifier's output with a zero column, which never wins, for each class that it does not know."""
    if isinstance(B, Stacked):
        return B.each(lambda member: padded(member, lablist))
    lacking = lablist[places_in(B.featlab, lablist) < 0]
    labels = np.concatenate([B.featlab, lacking])
    order = np.argsort(places_in(lablist, labels) % (len(lablist) + 1), kind="stable")  # any other column stays last
    scores = np.hstack([B.scores, np.full((len(B), len(lacking)), -np.inf)])[:, order]
    link = Link.PADDED if B.link is Link.IDENTITY else B.link
    return B.with_data(scores, Features(len(labels), labels[order], role="classifier"), link)
