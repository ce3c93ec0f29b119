"""Warnings that point at the user's own line, and phrases for messages."""

import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any

import numpy as np

__all__ = ["PRWarning"]

_collector: ContextVar[list[str] | None] = ContextVar("collector", default=None)


class PRWarning(UserWarning):
    """The category of all prpy's warnings, for use with `warnings.filterwarnings`."""


def warn(message: str) -> None:
    """Warn at the line that called prpy, unless the warnings are being collected."""
    collector = _collector.get()
    if collector is not None:
        collector.append(message)
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "prpy":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PRWarning, stacklevel=level)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Keep prpy's warnings in a list. Unlike `warnings.catch_warnings`, this is safe in threads."""
    collector: list[str] = []
    token = _collector.set(collector)
    try:
        yield collector
    finally:
        _collector.reset(token)


def warn_once_each(messages: Iterable[str], total: int, noun: str) -> None:
    """Pass on the warnings collected from `total` folds or members, each once, with how often it came."""
    for message, count in sorted(Counter(messages).items()):
        warn(f"{message} ({counted(count, 'time')} in {counted(total, noun)})")


def quoted(value: Any) -> str:
    """A label as the user would type it: 'a' or 1, not np.str_('a')."""
    return repr(value.item() if isinstance(value, np.generic) else value)


def listing(values: Iterable[Any], most: int = 8) -> str:
    """The first few values, and how many more there are."""
    values = list(values)
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most} more"


def counted(number: int, noun: str) -> str:
    """'1 class', '2 classes', '1,000 objects'."""
    ending = "" if number == 1 else "es" if noun.endswith(("s", "ch")) else "s"
    return f"{number:,} {noun}{ending}"
