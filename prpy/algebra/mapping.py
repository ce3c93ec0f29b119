"""The three kinds that can stand to the right of `*`: untrained mappings, trained mappings and sinks."""

from numbers import Number
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeAlias, TypeVar, overload

import numpy as np

from prpy.algebra.datasets.convert import as_dataset, is_data
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import Features, Role
from prpy.algebra.datasets.indexing import column_positions
from prpy.algebra.datasets.links import Link
from prpy.algebra.origin import Origin
from prpy.algebra.support.frozen import Copyable
from prpy.linalg.arrays import Labels, Matrix
from prpy.linalg.moments import Moments
from prpy.linalg.threads import blas_for

if TYPE_CHECKING:
    from collections.abc import Sequence

__all__ = ["Mapping", "Sink", "Trained", "Untrained"]

Result = TypeVar("Result", covariant=True)
Data: TypeAlias = "Dataset | Moments | np.ndarray[Any, Any]"


class Operator(Copyable, Generic[Result]):
    """Piping is calling: `x * operator` is `operator(x)`."""

    __array_ufunc__ = None  # so that `array * operator` comes here
    __pandas_priority__ = 5000  # and `frame * operator`
    __iter__ = None
    __test__ = False  # pytest would collect an imported testc

    def pipe(self, operand: Any) -> Result:
        """What `operand * self` gives, where the operand is no mapping."""
        raise NotImplementedError

    def __call__(self, operand: Any) -> Result:
        return self.__rmul__(operand)  # type: ignore[attr-defined]


class Mapping(Operator[Result]):
    """A step from features to features or to decisions. Mappings compose with `*`, and a list of them is a stack.

    Examples
    --------
    >>> pcam(2) * [ldc, qdc]
    pcam(n=2) * [ldc, qdc]
    """

    title: str | None = None  # given by setname

    @property
    def name(self) -> str:
        """What tables and legends call it."""
        return self.title or self.expression()

    @property
    def role(self) -> Role | None:
        """What it is for, if that is known."""
        return None

    @property
    def stages(self) -> "tuple[Mapping[Any], ...]":
        """The mappings of a chain; any other mapping is its own only stage."""
        return (self,)

    @property
    def raw(self) -> bool:
        """Whether it may take categorical and missing values."""
        return True

    @property
    def random(self) -> bool:
        """Whether training it twice may give two results."""
        return False

    def expression(self) -> str:
        """How it is written."""
        return type(self).__name__

    def named(self, name: str) -> Self:
        """The same mapping under another name."""
        return self._with(title=name)

    def check_chainable(self) -> None:
        """Raise if it may not be part of a chain or a stack."""

    def __repr__(self) -> str:
        return self.expression()

    def _repr_html_(self) -> str:
        from prpy.algebra.display import mapping_html

        return mapping_html(self)

    def __mul__(self, other: "Mapping[Any] | Sequence[Mapping[Any]]") -> "Mapping[Any]":
        from prpy.algebra.compose import chain

        if isinstance(other, Dataset):
            raise TypeError(f"The data go on the left of a mapping: write A * {bracketed(self)}.")
        return NotImplemented if isinstance(other, Sink) else chain(self, other)

    @overload
    def __rmul__(self, other: "Sequence[Mapping[Any]]") -> "Mapping[Any]": ...
    @overload
    def __rmul__(self, other: Data) -> Result: ...
    def __rmul__(self, other: Any) -> Any:
        if isinstance(other, Dataset):
            return self.pipe(other)
        if isinstance(other, Number | str):
            raise TypeError(
                f"{self.name} needs data or a mapping on its left, not the single value {other!r}. "
                "If you wrote array * [u, v], write array * stacked([u, v])."
            )
        return as_mapping(other) * self if is_mapping(other) else self.pipe(other)


class Untrained(Mapping["Trained"]):
    """A method with its options: `A * U` trains it.

    Examples
    --------
    >>> isinstance(pcam(2) * ldc, Untrained)
    True
    """

    if TYPE_CHECKING:

        def __mul__(self, other: "Mapping[Any] | Sequence[Mapping[Any]]") -> "Untrained": ...

    def fit(self, A: Dataset) -> "Trained":
        """Train on A."""
        raise NotImplementedError

    def handover(self, W: "Trained", A: Dataset) -> Dataset:
        """What the next stage of a chain is trained on, given that this one became W on A."""
        return W.map(A, deferred=True)

    def pipe(self, operand: Any) -> "Trained":
        A = as_dataset(operand)
        with blas_for(len(A) * A.features.size):
            W = self.fit(A)
        return W._with(extent=_extent(A)) if A.features.size <= 2 and type(A) is Dataset and len(A) else W


class Trained(Mapping[Dataset]):
    """What training gives: `B * W` applies it. A subclass holds what was learned and defines `apply`.

    Examples
    --------
    >>> W = iris() * ldc
    >>> W, W.learner, W.means.shape
    (trained ldc [4 -> 3], ldc, (3, 4))
    """

    link: ClassVar[Link] = Link.IDENTITY
    origin: Origin | None = None  # filled in by training
    extent: tuple[tuple[float, float], ...] | None = None  # where 1 or 2 training features lay, for a plot's axes

    def __init_subclass__(cls) -> None:
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]  # or @dataclass would print all the arrays

    def apply(self, X: Matrix) -> Matrix:
        """The scores for the rows of X, which is checked, read-only and float64."""
        if type(self).transform is Trained.transform:
            raise NotImplementedError(f"{type(self).__name__} must define apply(self, X), which gives its outputs.")
        return self.pipe(X).scores

    def transform(self, A: Dataset) -> Dataset:
        """`apply` with labelled columns. Override this instead, to see more of A than its data."""
        return A.with_data(self.apply(A.data), self.origin and self.origin.outputs, self.link)

    def defer(self, A: Dataset) -> Dataset:
        """`transform`, for a next stage that may not need the data."""
        return self.transform(A)

    def describe(self, A: Dataset) -> Features:
        """The columns that it makes of its training set A. Override this if they are known without a try."""
        return self.transform(A.sample()).features

    def map(self, A: Dataset, deferred: bool = False) -> Dataset:
        """Check A, transform it, and note on the result that it came through here."""
        if A.chunks:
            return A.chunks.through(self)
        origin, transform = self.origin, self.defer if deferred else self.transform
        if origin is None:
            return transform(A)
        A = origin.admit(A, self.name)
        plain = type(self).transform is Trained.transform  # then `apply` need not cope with an empty matrix
        empty = A.with_data(np.empty((0, origin.outputs.size)), origin.outputs) if plain and len(A) == 0 else None
        return origin.finish(transform(A) if empty is None else empty, A, self.name)

    def pipe(self, operand: Any) -> Dataset:
        A = as_dataset(operand, copy=False, features=self.size_in or self._vector_width(operand))
        with blas_for(max(len(A), A.features.size) * A.features.size):
            B = self.map(A)
        if A is not operand and "scores" in vars(B) and np.may_share_memory(A.scores, B.scores):
            return B.with_data(B.scores.copy(), B.features, B.link)  # the array is still the user's to change
        return B

    def _vector_width(self, operand: Any) -> int | None:
        """Behind a fixed first stage the number of features is unknown. A vector is one feature if that can work."""
        if is_data(operand) or not hasattr(operand, "__len__"):
            return None
        try:
            self.map(as_dataset(np.ones((1, 1))))
        except (ValueError, IndexError):
            return len(operand)
        return 1

    @property
    def learner(self) -> Mapping[Any]:
        """The untrained mapping that it came from."""
        return self.origin.learner if self.origin and self.origin.learner else self

    @property
    def inputs(self) -> Features | None:
        """The columns that it expects; None if any will do."""
        return self.origin and self.origin.inputs

    @property
    def outputs(self) -> Features | None:
        """The columns that it makes; None if that depends on the data."""
        origin, inputs = self.origin, self.inputs
        if origin and origin.padding is None and type(self).transform is Trained.transform:
            return origin.outputs
        return inputs and self.map(as_dataset(np.empty((0, inputs.size)))._with(features=inputs)).features

    @property
    def size_in(self) -> int | None:
        """The number of features that it expects."""
        inputs = self.inputs
        return inputs and inputs.size

    @property
    def size_out(self) -> int | None:
        """The number of columns that it makes."""
        outputs = self.outputs
        return outputs and outputs.size

    @property
    def labels(self) -> Labels | None:
        """The labels of its outputs: for a classifier, the classes."""
        outputs = self.outputs
        return outputs and outputs.labels

    @property
    def role(self) -> Role | None:
        return self.origin and self.origin.role

    def expression(self) -> str:
        return self.origin.name if self.origin else super().expression()

    def outline(self) -> str:
        """Its stages with their sizes."""
        return f"{self.name} [{self.size_in} -> {self.size_out}]" if self.origin else self.name

    def __repr__(self) -> str:
        return self.expression() if self.inputs is None and self.learner == self else f"trained {self.outline()}"

    def __getitem__(self, index: Any) -> "Trained":
        from prpy.algebra.affine import Columns
        from prpy.algebra.compose import chain

        outputs = self.outputs
        if not (isinstance(index, tuple) and len(index) == 2 and isinstance(index[0], slice)) or outputs is None:
            raise IndexError("Write W[:, columns] for some outputs of a trained mapping, or W.stages[i] for a stage.")
        chosen = column_positions(index[1], outputs)
        columns = Columns(chosen).ready(f"featsel({chosen.tolist()})", outputs, outputs.select(chosen), raw=True)
        return chain(self, columns)

    def ready(self, name: str, inputs: Features, outputs: Features, raw: bool = False) -> Self:
        """Make a mapping that was given, not learned, check and label its data like any other."""
        return self._with(origin=Origin(name, inputs, outputs, outputs.role, raw))


class Sink(Operator[Result]):
    """The end of an expression: it gives a number, labels, a table or a plot.

    Examples
    --------
    >>> isinstance(testc, Sink)
    True
    """

    def __rmul__(self, other: Any) -> Result:
        return self.pipe(as_mapping(other) if is_mapping(other) else other)


def _extent(A: Dataset) -> tuple[tuple[float, float], ...]:
    return tuple((float(np.fmin.reduce(x)), float(np.fmax.reduce(x))) for x in A.data[:: len(A) // 1000 + 1].T)


def is_mapping(value: Any) -> bool:
    """Whether this is a mapping, or a list that stands for a stack."""
    if isinstance(value, list | tuple):
        return len(value) > 0 and is_mapping(value[0])
    return isinstance(value, Mapping)


def as_mapping(value: Any) -> Mapping[Any]:
    """The mapping itself, or the stack that a list stands for."""
    if isinstance(value, Mapping):
        return value
    from prpy.algebra.compose import stacked

    if not isinstance(value, list | tuple):
        raise TypeError(not_a_mapping(value))
    return stacked(value)


def not_a_mapping(value: Any) -> str:
    """Why `value` cannot stand in an expression."""
    if isinstance(value, Sink):
        return f"{value!r} ends an expression, so it cannot be a member or a stage. Write B * W * {value!r}."
    if hasattr(value, "fit") and hasattr(value, "get_params"):
        return f"{value!r} is a scikit-learn estimator. Make it a mapping with from_sklearn({value!r})."
    if callable(value) and hasattr(value, "__name__"):
        return f"{value.__name__} is a plain function, not a mapping. Call it: {value.__name__}(A, ...)."
    return f"Expected a mapping or a list of mappings, but got {value!r:.60}."


def bracketed(mapping: Mapping[Any]) -> str:
    """Its expression, as it must stand after `A *`."""
    text = mapping.expression()
    return f"({text})" if len(mapping.stages) > 1 else text
