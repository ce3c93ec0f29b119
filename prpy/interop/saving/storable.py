"""The types and routines that a saved file may name. A name says nothing of the module that holds it."""

import dataclasses
import inspect
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache, cached_property
from typing import Any

from prpy.algebra.calls import Configurable
from prpy.algebra.support.frozen import Copyable, lazy
from prpy.algebra.support.options import key


def _is_ours(module: Any) -> bool:
    return isinstance(module, str) and module.startswith("prpy.")


def _definitions() -> Iterator[tuple[str, Any]]:
    """What prpy's modules define, each under its own name."""
    for module in [module for name, module in list(sys.modules.items()) if _is_ours(name)]:
        for name, value in list(vars(module).items()):
            if isinstance(value, type | Configurable) and _is_ours(value.__module__) and value.__name__ == name:
                yield name, value


def is_record(kind: type) -> bool:
    """Whether its instances are no more than their fields, and never change."""
    if dataclasses.is_dataclass(kind):
        return kind.__dataclass_params__.frozen  # type: ignore[attr-defined]
    named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
    return named_tuple or (issubclass(kind, Copyable | Enum) and not issubclass(kind, Configurable))


@cache
def record_types() -> dict[str, list[type]]:
    """prpy's record types by name. Only a name that has one type can be stored."""
    found: dict[str, list[type]] = {}
    for kind in dict.fromkeys(value for _, value in _definitions() if isinstance(value, type) and is_record(value)):
        found.setdefault(kind.__name__, []).append(kind)
    return found


@cache
def routines() -> dict[str, Configurable]:
    """prpy's routines by name, with their default options."""
    return {name: value for name, value in _definitions() if isinstance(value, Configurable)}


def configured(name: str, options: dict[str, Any]) -> Configurable:
    """What calling a routine with those options gives, which may be one of another kind: `pcam(0)` is a sink."""
    routine = routines()[name]
    return routine.with_options(
        **{own: value for own, value in options.items() if key(value) != key(routine.options[own])}
    )


@cache
def field_names(kind: type) -> tuple[str, ...]:
    """The attributes that it declares, but for those that it works out from the others."""
    declared = {name: hint for base in reversed(kind.__mro__) for name, hint in inspect.get_annotations(base).items()}
    return tuple(
        name
        for name, hint in declared.items()
        if "ClassVar" not in str(hint) and not isinstance(getattr(kind, name, None), lazy | cached_property | property)
    )


def stored_fields(record: Any) -> dict[str, Any]:
    """The fields that a record holds itself, and does not take from its class."""
    kind: Any = type(record)
    if isinstance(record, tuple):
        return record._asdict()  # type: ignore[attr-defined]
    fields = {name: getattr(record, name) for name in field_names(kind) if name in vars(record)}
    if undeclared := [name for name in vars(record) if name not in fields and not hasattr(kind, name)]:
        raise TypeError(f"{kind.__name__} cannot be saved, because it does not declare its field {undeclared[0]!r}.")
    return fields
