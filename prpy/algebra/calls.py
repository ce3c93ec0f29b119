"""A function with options, and the one rule that reads every call of it."""

import inspect
import sys
from collections.abc import Callable, Hashable, Iterator
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Self, SupportsIndex

from prpy.algebra.datasets.convert import is_data
from prpy.algebra.datasets.features import Role
from prpy.algebra.mapping import Mapping, is_mapping
from prpy.algebra.support.frozen import Frozen, lazy
from prpy.algebra.support.options import REQUIRED, checked, is_blank, key, shown
from prpy.algebra.support.seeds import as_seed, drawing_from
from prpy.messages import counted

Hook = Callable[..., Any] | None


class Traits(NamedTuple):
    """What a routine may declare in its decorator. A hook gets the options by keyword, and takes `**_` for the rest."""

    role: Role | None = None
    raw: bool | Literal["inherit"] = False  # it takes categorical and missing values, or does if what it wraps does
    name: str | None = None  # if that is not the function's
    check: Hook = None  # raises if the options do not go together
    shorthand: Hook = None  # rewrites the tuple of a call's positional arguments
    variant: Hook = None  # gives the routine of another kind that some options stand for, or None
    elementwise: bool = False  # fixed: it works within each member of a stack
    drops_objects: bool = False  # fixed: so it may not be chained
    handover: Hook = None  # trainable: (W, A) gives what the next stage trains on
    leave_one_out: Hook = None  # trainable: (A) gives the output for each object without it, or None
    random: Hook = None  # trainable with a seed: whether these options draw anything
    takes: type | tuple[type, ...] | None = None  # sink: its operand, if that is no dataset


class Configurable(Frozen):
    """The part that `trainable`, `fixed` and `sink` routines share: an immutable pair of function and options."""

    fn: Callable[..., Any]
    traits: Traits
    title: str | None = None
    _parameters: dict[str, inspect.Parameter]
    _options: dict[str, Any]
    _mapping_is_operand = True
    __name__: str

    def __init__(self, fn: Callable[..., Any], traits: Traits) -> None:
        parameters = dict(list(inspect.signature(fn).parameters.items())[1:])
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values()):
            raise TypeError(
                f"{fn.__name__} must name each of its options: *args and **kwargs cannot be printed or compared."
            )
        options = {name: parameter.default for name, parameter in parameters.items()}
        self.__dict__.update(
            {"__doc__": fn.__doc__, "__module__": fn.__module__, "__wrapped__": fn},  # what help() reads
            __name__=traits.name or fn.__name__,
            __qualname__=fn.__qualname__.removesuffix(".fn"),
            fn=fn,
            traits=traits,
            _parameters=parameters,
            _options=options,
        )
        # The routine takes the function's name, so pickle must find the function inside the routine.
        fn.__qualname__ = f"{self.__dict__['__qualname__']}.fn"
        fn.__dict__["traits"] = traits

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        return self  # with this, help() takes it for a function and shows its signature

    @property
    def options(self) -> MappingProxyType[str, Any]:
        """All its options, defaults included."""
        return MappingProxyType(self._options)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Data first, or `[]` for no data yet; then options, where `[]` is the default."""
        if self.traits.shorthand:
            args = self.traits.shorthand(args)
        if args and self._is_operand(args[0]):
            operand, args = self._operand(args)
            return self.with_options(*args, **kwargs).__rmul__(operand)
        return self.with_options(*(args[1:] if args and is_blank(args[0]) else args), **kwargs)

    def _is_operand(self, value: Any) -> bool:
        return is_data(value) or (self._mapping_is_operand and is_mapping(value))

    def _operand(self, args: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
        return args[0], args[1:]

    def with_options(self, *args: Any, **kwargs: Any) -> Any:
        """The routine with some options changed."""
        if not args and not kwargs:
            return self
        options = dict(self._options)
        for name, value in self._named(args, kwargs).items():
            options[name] = checked(self.__name__, self._parameters[name], value)
        if self.traits.check:
            self.traits.check(**options)
        other = self.traits.variant and self.traits.variant(**options)
        return (other or self)._configured(options)

    def _configured(self, options: dict[str, Any]) -> Self:
        twin = self._with(_options=options)
        for cached in ("_key", "_expression", "random"):
            twin.__dict__.pop(cached, None)
        return twin

    def _named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        named = dict(zip(self._parameters, args, strict=False))
        if len(args) > len(named):
            problem = f"was given {counted(len(args), 'option')}"
        elif kwargs.keys() - self._parameters.keys():
            problem = f"has no option {min(kwargs.keys() - self._parameters.keys())!r}"
        elif kwargs.keys() & named.keys():
            problem = f"was given {min(kwargs.keys() & named.keys())!r} twice"
        else:
            return named | kwargs
        takes = f"Its options are {', '.join(self._parameters)}" if self._parameters else "It has no options"
        raise TypeError(f"{self.__name__} {problem}. {takes}; data that come first must be a dataset or a 2-D array.")

    def run(self, operand: Any) -> Any:
        """Call the function. What it draws, and what the routines that it calls draw, follows from one seed."""
        options = self._options
        for name, value in options.items():
            if value is REQUIRED:
                raise TypeError(
                    f"{self.__name__} needs its option {name}. Give a matrix by keyword: {self.__name__}({name}=...)."
                )
        if "seed" not in options:
            return self.fn(operand, **options)
        seed = as_seed(options["seed"])
        with drawing_from(seed):
            return self.fn(operand, **{**options, "seed": seed})

    def mappings(self) -> Iterator[Mapping[Any]]:
        """The mappings among its options."""
        pending = list(self._options.values())
        while pending:
            value = pending.pop(0)
            if isinstance(value, tuple) and is_mapping(value):
                pending[:0] = value
            elif isinstance(value, Mapping):
                yield value

    @lazy
    def random(self) -> bool:
        """Whether running it twice may give two results."""
        if "seed" not in self._options:
            return any(mapping.random for mapping in self.mappings())
        return self._options["seed"] is None and (not self.traits.random or self.traits.random(**self._options))

    @lazy
    def _expression(self) -> str:
        first = next(iter(self._parameters), None)
        changed = [
            shown(value) if parameter.default is REQUIRED and name == first else f"{name}={shown(value)}"
            for (name, value), parameter in zip(self._options.items(), self._parameters.values(), strict=True)
            if value is not parameter.default and key(value) != key(parameter.default)
        ]
        return f"{self.__name__}({', '.join(changed)})" if changed else self.__name__

    def expression(self) -> str:
        """The call that makes it."""
        return self._expression

    def __repr__(self) -> str:
        return self._expression

    @lazy
    def _key(self) -> Hashable:
        return self.fn, *map(key, self._options.values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Configurable) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        name = self.__dict__["__qualname__"]
        if int(protocol) < 4 and getattr(sys.modules.get(self.__module__), name, None) is self:
            return name  # these protocols, which joblib's hash uses, reach the function by way of the bare routine
        return _restored, (type(self), self.fn, self._options, self.title)


def _restored(kind: type[Configurable], fn: Any, options: dict[str, Any], title: str | None) -> Configurable:
    return kind(fn, fn.traits)._with(_options=options, title=title)
