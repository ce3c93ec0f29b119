"""Chains and stacks. Each is trained if all its parts are, and untrained otherwise."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.deferred import Selected, Stacked
from prpy.algebra.datasets.features import Features, Role
from prpy.algebra.mapping import Mapping, Trained, Untrained, as_mapping
from prpy.algebra.support.frozen import Frozen, lazy
from prpy.algebra.support.seeds import child_seeds, drawing_from
from prpy.messages import counted

__all__ = ["parallel", "stacked"]


class Composite(Frozen, Mapping[Any]):
    """Equal to another if its parts are."""

    parts: tuple[Any, ...]
    sizes: tuple[int, ...] | None = None

    def __init__(self, parts: Iterable[Mapping[Any]], sizes: tuple[int, ...] | None = None) -> None:
        self.__dict__.update(parts=tuple(parts), sizes=sizes)

    @property
    def random(self) -> bool:
        return any(part.random for part in self.parts)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and (self.parts, self.sizes) == (other.parts, other.sizes)

    def __hash__(self) -> int:
        return hash(self.parts)


class Chain(Composite):
    """Stages in a row."""

    @property
    def stages(self) -> tuple[Any, ...]:
        return self.parts

    @property
    def raw(self) -> bool:
        return self.parts[0].raw

    @property
    def role(self) -> Role | None:
        deciding = [stage for stage in self.parts if stage.role or isinstance(stage, Untrained)]
        return deciding[-1].role if deciding else None  # the likes of classc leave a classifier a classifier

    def _joined(self, texts: Iterable[str]) -> str:
        """Beside another mapping a plain list will do for a stack."""
        texts = list(texts)
        stacks = [i for i, text in enumerate(texts) if text.startswith("stacked([")]
        if len(stacks) == 1 < len(texts):
            texts[stacks[0]] = texts[stacks[0]].removeprefix("stacked(").removesuffix(")")
        return " * ".join(texts)

    def expression(self) -> str:
        return self._joined(stage.expression() for stage in self.parts)


class Stack(Composite):
    """Members side by side. With `sizes`, each has its own run of the features."""

    @property
    def members(self) -> tuple[Any, ...]:
        """The mappings that stand side by side."""
        return self.parts

    @lazy
    def names(self) -> list[str]:
        """The members' names, made distinct."""
        seen: Counter[str] = Counter()
        names = []
        for member in self.parts:
            seen[name := member.name] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return names

    @property
    def role(self) -> Role | None:
        return self.parts[0].role if len({member.role for member in self.parts}) == 1 else None

    def shares(self, A: Dataset) -> list[Dataset]:
        """What each member sees of A."""
        if self.sizes is None:
            return [A] * len(self.parts)
        if sum(self.sizes) != A.features.size:
            raise ValueError(
                f"The sizes of parallel, {list(self.sizes)}, add up to {sum(self.sizes)}, "
                f"but this dataset has {counted(A.features.size, 'feature')}."
            )
        runs = [np.arange(start, end) for start, end in pairwise(accumulate(self.sizes, initial=0))]
        return [A.columns(run) if A.chunks else Selected(A, run) for run in runs]

    def _joined(self, texts: Iterable[str]) -> str:
        members = f"[{', '.join(texts)}]"
        return f"stacked({members})" if self.sizes is None else f"parallel({members}, {list(self.sizes)})"

    def expression(self) -> str:
        return self._joined(member.expression() for member in self.parts)


class UntrainedChain(Chain, Untrained):
    """Each stage is trained on what the one before makes of the same objects."""

    def fit(self, A: Dataset) -> Trained:
        return Trainer(A).fit(self)

    def handover(self, W: Trained, A: Dataset) -> Dataset:
        for stage, trained in zip(self.parts, W.stages, strict=True):
            A = _handover(stage, trained, A)
        return A


class UntrainedStack(Stack, Untrained):
    """Members that begin with the same stages train those once."""

    def fit(self, A: Dataset) -> Trained:
        trainers = [Trainer(A)] * len(self.parts) if self.sizes is None else map(Trainer, self.shares(A))
        seeds = child_seeds(None, len(self.parts)) if self.random else [None] * len(self.parts)
        members = []
        for member, trainer, seed in zip(self.parts, trainers, seeds, strict=True):
            with nullcontext() if seed is None else drawing_from(seed):
                members.append(trainer.fit(member))
        return TrainedStack(members, self.sizes)._with(title=self.title)

    def handover(self, W: Any, A: Dataset) -> Dataset:
        outputs = dict(zip(self.names, map(_handover, self.parts, W.members, self.shares(A)), strict=True))
        return A.chunks.stacked(outputs) if A.chunks else Stacked(outputs)


class TrainedComposite(Composite, Trained):
    """If a routine such as `pcldc` made it, it has an origin of its own and goes by that routine's name."""

    @property
    def learner(self) -> Mapping[Any]:
        if self.origin:
            return super().learner
        learners = [part.learner for part in self.parts]
        return chain(*learners) if isinstance(self, Chain) else _stack(learners, self.sizes)

    def expression(self) -> str:
        return self.origin.name if self.origin else super().expression()

    @property
    def role(self) -> Role | None:
        return self.origin.role if self.origin else super().role

    def outline(self) -> str:
        if self.origin:
            return super().outline()
        outlines = [part.outline() for part in self.parts[:8]]
        more = [f"and {len(self.parts) - 8} more"] if len(self.parts) > 8 else []
        return self._joined(outlines + more)  # type: ignore[attr-defined]

    def describe(self, A: Dataset) -> Features:
        return self.outputs or super().describe(A)


class TrainedChain(TrainedComposite, Chain):
    """All but the last stage are deferred, so that neighbouring affine stages become one product."""

    @property
    def inputs(self) -> Features | None:
        return super().inputs or self.parts[0].inputs

    def transform(self, A: Dataset, deferred: bool = False) -> Dataset:
        for stage in self.parts[:-1]:
            A = stage.map(A, deferred=True)
        return self.parts[-1].map(A, deferred)

    def defer(self, A: Dataset) -> Dataset:
        return self.transform(A, deferred=True)

    @property
    def outputs(self) -> Features | None:
        if self.inputs or len(self.parts) == 1:
            return super().outputs
        return TrainedChain(self.parts[1:]).outputs  # it begins with a fixed stage, which takes any size


class TrainedStack(TrainedComposite, Stack):
    """Its output keeps the members apart."""

    @property
    def inputs(self) -> Features | None:
        if self.sizes is not None:
            return super().inputs or Features(sum(self.sizes))
        return super().inputs or next((member.inputs for member in self.parts if member.inputs), None)

    def transform(self, A: Dataset) -> Dataset:
        outputs = (member.map(share) for member, share in zip(self.parts, self.shares(A), strict=True))
        return Stacked(dict(zip(self.names, outputs, strict=True)))


def _handover(stage: Mapping[Any], trained: Any, A: Dataset) -> Dataset:
    return stage.handover(trained, A) if isinstance(stage, Untrained) else trained.map(A, deferred=True)


class Trainer:
    """Trains mappings on one dataset. First stages that they share are trained once, unless they are random."""

    def __init__(self, A: Dataset) -> None:
        self.data = A
        self._trained: dict[Mapping[Any], Trained] = {}
        self._next: dict[Mapping[Any], Trainer] = {}

    def fit(self, U: Mapping[Any]) -> Trained:
        """U trained on the dataset."""
        if isinstance(U, Trained):
            return U
        stages = self._fit_stages(U.stages)
        W = TrainedChain(stages) if isinstance(U, Chain) else stages[0]
        return W if W.title == U.title else W._with(title=U.title)

    def _fit_stages(self, stages: Sequence[Any]) -> list[Trained]:
        first, *rest = stages
        if first.random or first not in self._trained:
            self._trained[first] = first.fit(self.data) if isinstance(first, Untrained) else first
            self._next.pop(first, None)
        W = self._trained[first]
        if not any(isinstance(stage, Untrained) for stage in rest):
            return [W, *rest]
        if first not in self._next:
            self._next[first] = Trainer(_handover(first, W, self.data))
        return [W, *self._next[first]._fit_stages(rest)]


def chain(*mappings: Any) -> Any:
    """The flat chain of mappings, and of lists that stand for stacks."""
    stages: list[Mapping[Any]] = []
    for mapping in map(as_mapping, mappings):
        mapping.check_chainable()
        if stages and isinstance(stages[-1], Trained) and isinstance(mapping, Trained):
            _check_sizes(stages[-1], mapping)
        stages += [mapping] if isinstance(mapping, Trained) and mapping.origin else mapping.stages
    return (TrainedChain if all(isinstance(stage, Trained) for stage in stages) else UntrainedChain)(stages)


def _check_sizes(first: Trained, second: Trained) -> None:
    wanted = second.size_in
    if wanted is not None and first.size_out not in (None, wanted):
        raise ValueError(
            f"{first.name} gives {first.size_out} features, but {second.name} was trained on {wanted}. "
            f"Train the two together: A * ({first.expression()} * {second.expression()})."
        )


def _stack(members: Sequence[Mapping[Any]], sizes: tuple[int, ...] | None) -> Any:
    if len(members) == 0:
        raise ValueError("A stack needs at least one member.")
    for member in members:
        member.check_chainable()
    return (TrainedStack if all(isinstance(member, Trained) for member in members) else UntrainedStack)(members, sizes)


def stacked(members: Iterable[Any]) -> Any:
    """Mappings side by side: each is trained on all the features, and a sink answers once for each.

    Beside a dataset or a mapping the plain list `[u, v]` means the same.

    Examples
    --------
    >>> iris() * stacked([nmc, ldc])
    trained stacked([nmc [4 -> 3], ldc [4 -> 3]])
    """
    return _stack([as_mapping(member) for member in members], None)


def parallel(members: Iterable[Any], sizes: Iterable[int] | None = None) -> Any:
    """Mappings side by side, member i having the next `sizes[i]` features. Trained members need no sizes.

    Examples
    --------
    >>> iris() * parallel([nmc, ldc], [1, 3])
    trained parallel([nmc [1 -> 3], ldc [3 -> 3]], [1, 3])
    """
    mappings = [as_mapping(member) for member in members]
    own = [getattr(mapping, "size_in", None) for mapping in mappings]
    given: list[Any] = own if sizes is None else list(sizes)
    if len(given) != len(own) or not all(size and size == int(size) > 0 for size in given):
        raise ValueError(
            f"parallel needs a number of features for each of its {len(own)} members: parallel([u, v], [2, 3])."
        )
    if any(size not in (None, wanted) for size, wanted in zip(own, given, strict=True)):
        raise ValueError(f"The members of parallel were trained on {own} features, but the sizes are {given}.")
    return _stack(mappings, tuple(map(int, given)))
