"""Running the many trials of an experiment: here, on the thread pool, or on the user's joblib backend."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Self, TypeVar

from prpy.algebra.dataset import Dataset
from prpy.linalg.threads import blas_for, checkpoint, in_threads
from prpy.messages import collected_warnings, warn, warn_once_each

Item = TypeVar("Item")
Result = TypeVar("Result")

_PATIENCE = 2.0  # seconds before a progress bar appears
_THREADED_CELLS = 1 << 15  # on less data a trial is mostly Python, and threads would only queue for its lock
_LARGE_CELLS = 1 << 24  # on more, the kernels fill the pool by themselves, and one trial's memory is enough
_BATCH_CELLS = 1 << 21

_inside_trial = ContextVar("inside_trial", default=False)


class Trials:
    """The folds, repeats or subsets of one experiment on A. On leaving, each of their warnings is given once."""

    def __init__(self, who: str, noun: str, A: Dataset, total: int | None = None) -> None:
        self.noun, self.cells, self.done = noun, len(A) * (A.features.size + 16), 0
        self._nested = _inside_trial.get()
        self._progress = _Progress(who, noun, total, shown=not self._nested)
        self._repeated: list[str] = []

    def __enter__(self) -> Self:
        self._exits = ExitStack()
        self._exits.enter_context(blas_for(self.cells))
        self._exits.callback(self._progress.close)
        self._single = self._exits.enter_context(collected_warnings())
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._exits.close()
        if failure is None:
            first: dict[str, str] = {}
            for message in self._single:
                first.setdefault(_gist(message), message)
            single = dict(first)
            repeated = [
                first.setdefault(gist, message) for message in self._repeated if (gist := _gist(message)) not in single
            ]
            for message in single.values():
                warn(message)
            warn_once_each(repeated, self.done, self.noun)

    def batches(self, repeats: Sequence[Item]) -> Iterator[Sequence[Item]]:
        """Runs of repeats whose data and outputs may be in memory together."""
        step = max(1, _BATCH_CELLS // self.cells)
        return (repeats[start : start + step] for start in range(0, len(repeats), step))

    def run(self, trial: Callable[[Item], Result], items: Sequence[Item], lead: bool = False) -> list[Result]:
        """`[trial(item) for item in items]`. With `lead` the first goes ahead alone, to prepare what all share."""
        watched = partial(_watched, trial)

        def counting(item: Item) -> tuple[Result, list[str]]:
            checkpoint()
            return self._progress.after(watched(item))

        if not self._nested and len(items) > 1 and _backend_is_set():
            outcomes = list(map(self._progress.after, _on_backend(watched, items)))
        elif _THREADED_CELLS <= self.cells <= _LARGE_CELLS:
            outcomes = [*map(counting, items[:lead]), *in_threads(counting, items[lead:])]
        else:
            outcomes = list(map(counting, items))
        self.done += len(items)
        self._repeated += [message for _, messages in outcomes for message in messages]
        return [result for result, _ in outcomes]


def _watched(trial: Callable[[Item], Result], item: Item) -> tuple[Result, list[str]]:
    token = _inside_trial.set(True)
    try:
        with collected_warnings() as messages:
            return trial(item), list({_gist(message): message for message in messages}.values())
    finally:
        _inside_trial.reset(token)


def _gist(message: str) -> str:
    """What a warning's variants have in common, which differ from fold to fold in their numbers and labels."""
    return " ".join(re.findall(r"[A-Za-z_]+", re.sub(r"'[^']*'", "", message))[:4])


def _backend_is_set() -> bool:
    """Whether this runs under `joblib.parallel_config`, with more than one job."""
    joblib = sys.modules.get("joblib")
    return joblib is not None and joblib.parallel.get_active_backend()[1] not in (None, 1)


def _on_backend(fn: Callable[[Item], Result], items: Sequence[Item]) -> Iterable[Result]:
    from joblib import Parallel, delayed, parallel

    form = "generator" if parallel.get_active_backend()[0].supports_return_generator else "list"
    return Parallel(return_as=form)(map(delayed(fn), items))


class _Progress:
    """A bar that appears only on long work, and only where someone is watching."""

    def __init__(self, who: str, noun: str, total: int | None, shown: bool) -> None:
        self.options = {"desc": who, "unit": f" {noun}s", "total": total, "leave": False}
        self.due = time.monotonic() + _PATIENCE if shown else float("inf")
        self.lock, self.count = threading.Lock(), 0
        self.bar: Any = None

    def after(self, outcome: Result) -> Result:
        """Count one more trial."""
        with self.lock:
            self.count += 1
            if self.bar is not None:
                self.bar.update()
            elif time.monotonic() > self.due and ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
                from tqdm import tqdm

                self.bar = tqdm(initial=self.count, **self.options)
        return outcome

    def close(self) -> None:
        """Take the bar away."""
        if self.bar is not None:
            self.bar.close()


@contextmanager
def blaming(name: str, place: str = "") -> Iterator[None]:
    """An error from inside keeps its type and traceback, and says which candidate met it and where."""
    try:
        yield
    except Exception as error:
        where = f"{name} failed{' ' * bool(place)}{place}"
        if error.args and error.args[0] == str(error):
            error.args = (f"{where}: {error}",)
        else:
            error.add_note(where)
        raise
