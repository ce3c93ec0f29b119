"""The three decorators that make a function a routine: `trainable`, `fixed` and `sink`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np

from prpy.algebra.calls import Configurable, Traits
from prpy.algebra.datasets.convert import as_dataset, is_data
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.deferred import DataNeeded, Stacked
from prpy.algebra.datasets.features import Role
from prpy.algebra.mapping import Mapping, Sink, Trained, Untrained, as_mapping, bracketed, is_mapping
from prpy.algebra.training import finished, training_set

__all__ = ["fixed", "sink", "trainable"]

Learned = TypeVar("Learned", bound=Trained, covariant=True)
Answer = TypeVar("Answer", covariant=True)


class Routine(Configurable, Untrained, Generic[Learned]):
    """An untrained mapping: a training function with options."""

    _mapping_is_operand = False

    if TYPE_CHECKING:

        @overload  # type: ignore[override]
        def __call__(self, data: Dataset, /, *args: Any, **kwargs: Any) -> Learned: ...
        @overload
        def __call__(self, *args: Any, **kwargs: Any) -> "Routine[Learned]": ...
        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    @property
    def role(self) -> Role | None:
        """The declared role, or else that of the mapping that it wraps."""
        return self.traits.role or next((mapping.role for mapping in self.mappings()), None)

    @property
    def raw(self) -> bool:
        if self.traits.raw == "inherit":
            return next((mapping.raw for mapping in self.mappings()), True)
        return bool(self.traits.raw)

    def fit(self, A: Dataset) -> Learned:
        name = self.name
        try:
            used = training_set(A, name, self.traits.role, self.raw)
            W = self.run(used)
            if not isinstance(W, Trained):
                raise TypeError(
                    f"{name} returned {type(W).__name__}, but a trainable routine returns a subclass of Trained."
                )
            return finished(W, self, A, used)  # type: ignore[return-value]
        except DataNeeded as error:
            raise DataNeeded.by(name, error) from None

    def handover(self, W: Trained, A: Dataset) -> Dataset:
        try:
            return self.traits.handover(W, A, **self.options) if self.traits.handover else super().handover(W, A)
        except DataNeeded as error:
            raise DataNeeded.by(f"{self.name}, followed by another stage,", error) from None


class FixedRoutine(Configurable, Trained):
    """A mapping that needs no training: a function of a dataset, with options."""

    @property
    def role(self) -> Role | None:
        return self.traits.role

    def check_chainable(self) -> None:
        if self.traits.drops_objects:
            raise ValueError(
                f"{self.name} drops objects, so in a chain it would drop test objects too. Apply it to the "
                f"dataset first, A * {self.name}, or fill in the values instead, as misval('mean') does."
            )

    def transform(self, A: Dataset) -> Dataset:
        try:
            B = self._run_on(A)
        except DataNeeded as error:
            raise DataNeeded.by(self.name, error) from None
        return B if self.traits.drops_objects else B._with(trail=A.trail.after(self.name, B.trail.leaked))

    def _run_on(self, A: Dataset) -> Dataset:
        if self.traits.elementwise and isinstance(A, Stacked):
            return A.each(self._run_on)
        if not self.traits.raw:
            A.require_numbers(self.name)
        result = self.run(A)
        if isinstance(result, Dataset):
            return result
        return A.with_data(result, A.features if np.shape(result) == A.shape else None)


class SinkRoutine(Configurable, Sink[Answer]):
    """A function with options that ends an expression."""

    def _is_operand(self, value: Any) -> bool:
        return super()._is_operand(value) or isinstance(value, self.traits.takes or ())

    def _operand(self, args: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
        """`testc(B, W)` is `B * W * testc`."""
        if len(args) > 1 and is_data(args[0]) and is_mapping(args[1]):
            return as_mapping(args[1]).pipe(args[0]), args[2:]
        return super()._operand(args)

    def pipe(self, operand: Any) -> Answer:
        if self.traits.takes and isinstance(operand, self.traits.takes):
            return self.run(operand)
        if isinstance(operand, Mapping):
            raise TypeError(self._bracket_message(operand))
        try:
            return self.run(as_dataset(operand, copy=False))
        except DataNeeded as error:
            raise DataNeeded.by(repr(self), error) from None

    def _bracket_message(self, mapping: Mapping[Any]) -> str:
        if isinstance(mapping, Untrained):
            return (
                f"{self} needs data, but got the untrained mapping {mapping.expression()}. `*` works from left to "
                f"right, so put the stages in brackets and train them: B * (A * {bracketed(mapping)}) * {self}."
            )
        return (
            f"{self} needs data, but got the mapping {mapping.expression()}. "
            f"Apply that to a test set B first: B * W * {self}, as in B * (A * {bracketed(mapping)}) * {self}."
        )


def _decorate(kind: type[Configurable], fn: Any, traits: dict[str, Any]) -> Any:
    return kind(fn, Traits(**traits)) if fn else lambda fn: kind(fn, Traits(**traits))


@overload
def trainable(fn: Callable[..., Learned], /) -> Routine[Learned]: ...
@overload
def trainable(**traits: Any) -> Callable[[Callable[..., Learned]], Routine[Learned]]: ...
def trainable(fn: Any = None, /, **traits: Any) -> Any:
    """Make an untrained mapping of a function that takes a dataset and options, and returns a `Trained`.

    The function sees no unlabelled objects, empty classes, categories or NaN. Its options are checked against their
    annotations at the call. A result with one column per class is a classifier, unless `role=` says otherwise.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True, eq=False)
    ... class NearestCentre(Trained):
    ...     centres: np.ndarray
    ...     link = Link.EXP
    ...     def apply(self, X):
    ...         return -distm(X, self.centres).data
    >>> @trainable
    ... def quantc(A, q: float = 0.5):
    ...     return NearestCentre(np.stack([np.quantile(X, q, axis=0) for X in A.classes()]))
    >>> iris() * quantc(0.3)
    trained quantc(q=0.3) [4 -> 3]
    """
    return _decorate(Routine, fn, traits)


@overload
def fixed(fn: Callable[..., Any], /) -> FixedRoutine: ...
@overload
def fixed(**traits: Any) -> Callable[[Callable[..., Any]], FixedRoutine]: ...
def fixed(fn: Any = None, /, **traits: Any) -> Any:
    """Make a mapping that needs no training of a function from a dataset and options to a dataset or a matrix.

    Examples
    --------
    >>> @fixed
    ... def clipm(A, limit: float = 1):
    ...     return np.clip(+A, -limit, limit)
    >>> +(prdataset([[-5, 0.5]]) * clipm(2))
    array([[-2. ,  0.5]])
    """
    return _decorate(FixedRoutine, fn, traits)


@overload
def sink(fn: Callable[..., Answer], /) -> SinkRoutine[Answer]: ...
@overload
def sink(**traits: Any) -> Callable[[Callable[..., Answer]], SinkRoutine[Answer]]: ...
def sink(fn: Any = None, /, **traits: Any) -> Any:
    """Make the end of an expression of a function that takes a dataset and options.

    Examples
    --------
    >>> @sink
    ... def widest(A):
    ...     return str(A.featlab[np.ptp(+A, axis=0).argmax()])
    >>> iris() * widest
    'petal length'
    """
    return _decorate(SinkRoutine, fn, traits)
