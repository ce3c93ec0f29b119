"""Datasets that are put together only if someone asks for their data."""

from collections.abc import Callable
from typing import Any

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import Features, Trail, side_by_side
from prpy.algebra.datasets.links import Link
from prpy.algebra.datasets.objects import Objects
from prpy.algebra.support.frozen import lazy
from prpy.linalg.arrays import Indices, Matrix, frozen
from prpy.linalg.moments import Moments, Spread


class Derived(Dataset):
    """Other features of its parent's objects."""

    parent: Dataset

    def __init__(self, parent: Dataset, features: Features, **known: Any) -> None:
        inherited = {
            "objects": parent.objects,
            "trail": parent.trail,
            "name": parent.name,
            "summarised": parent.summarised,
        }
        self.__dict__.update(inherited, parent=parent, features=features, **known)


class Selected(Derived):
    """Some of its parent's columns."""

    chosen: Indices

    def __init__(self, parent: Dataset, chosen: Indices) -> None:
        super().__init__(parent, parent.features.select(chosen), chosen=chosen, link=parent.link)

    @lazy
    def scores(self) -> Matrix:
        return frozen(self.parent.scores.take(self.chosen, axis=1))

    @lazy
    def finite(self) -> bool:
        return self.parent.finite or super().finite

    @property
    def _inherits(self) -> bool:
        parent = self.parent
        return parent.summarised and parent.finite and not parent.features.categories

    @lazy
    def moments(self) -> Moments:
        return self.parent.moments.select(self.chosen) if self._inherits else super().moments

    @lazy
    def spread(self) -> Spread:
        return self.parent.spread.select(self.chosen) if self._inherits else super().spread


class Decided(Derived):
    """A classifier's output whose `decisions` cost far less than its scores, which `score` gives when needed."""

    score: Callable[[], Matrix]

    def __init__(
        self, A: Dataset, classes: Features, decisions: Indices, score: Callable[[], Matrix], link: Link
    ) -> None:
        super().__init__(A, classes, decisions=decisions, score=score, link=link, summarised=False)

    @lazy
    def scores(self) -> Matrix:
        return frozen(self.score())


class Stacked(Dataset):
    """The outputs of a stack's members side by side. Each keeps its own scores and link."""

    _members: dict[str, Dataset]

    def __init__(self, members: dict[str, Dataset]) -> None:
        first, *others = parts = list(members.values())
        link = first.link if all(other.link is first.link for other in others) else Link.IDENTITY
        steps = first.trail.steps if not others else (f"stacked([{', '.join(list(members)[:8])}])",)
        self.__dict__.update(
            _members=members,
            link=link,
            objects=first.objects,
            features=side_by_side([part.features for part in parts]),
            trail=Trail(steps, any(part.trail.leaked for part in parts)),
            name=first.name,
        )

    @property
    def members(self) -> dict[str, Dataset]:
        return dict(self._members)

    @lazy
    def scores(self) -> Matrix:
        return frozen(
            np.hstack([part.scores if part.link is self.link else part.data for part in self._members.values()])
        )

    def each(self, fn: Callable[[Dataset], Dataset]) -> "Stacked":
        """The stack of `fn` of each member."""
        return Stacked({name: fn(member) for name, member in self._members.items()})._with(trail=self.trail)

    def take(self, rows: Indices | slice) -> Dataset:
        return self.each(lambda member: member.take(rows))

    def with_objects(self, objects: Objects) -> Dataset:
        return self.each(lambda member: member.with_objects(objects))

    def __reduce__(self) -> tuple[Any, ...]:
        return Stacked, (self._members,), {"trail": self.trail, "name": self.name}


class DataNeeded(ValueError):
    """A routine asked for objects that a dataset cannot hand over. The message continues the routine's name."""

    named = False

    @classmethod
    def by(cls, who: str, error: "DataNeeded") -> "DataNeeded":
        """The error with the name of the routine in front, unless a routine inside that one has already put its own."""
        if error.named:
            return error
        named = cls(f"{who} {error}")
        named.named = True
        return named


class Summary(Dataset):
    """Moments in the guise of a dataset, which is how `Moments * U` trains."""

    summarised = True

    def __init__(self, moments: Moments) -> None:
        effective = np.rint(moments.counts**2 / moments.squares).astype(np.intp)  # forgetting lowers the counts
        sizes = effective[: len(moments.lablist)]
        nlab = np.broadcast_to(np.intp(0), int(effective.sum()))  # its length is all that is read
        objects = Objects(np.empty(0, np.intp), moments.lablist, moments.priors if len(sizes) else None)
        self.__dict__.update(
            objects=objects._with(nlab=nlab, sizes=sizes),
            features=Features(moments.means.shape[1], moments.featlab),
            moments=moments,
            spread=moments.spread,
            finite=True,
        )

    @property
    def scores(self) -> Matrix:  # type: ignore[override]
        raise DataNeeded(
            "needs the objects themselves, but was given only their moments. Train it on a dataset, or use "
            "stages that need only moments, such as pcam, klm, fisherm, ldc, qdc and udc."
        )
