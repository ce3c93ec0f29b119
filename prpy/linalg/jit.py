"""The one home of numba's options."""

import sys
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event


def kernel(fn: Any = None, **choices: bool) -> Callable[..., Any]:
    """Compile a loop on first use. It releases the GIL, and is cached on disk where that is possible.

    Parameters
    ----------
    reorder
        Sums may be taken in any order, which they need in order to vectorise. NaN and infinity keep their meaning.
    inline
        For small helpers inside a loop that must vectorise.
    no_refcounts
        For kernels that make no arrays: their slices then skip numba's atomic reference counts.
    inner
        For kernels that only other kernels call. They need no wrapper for Python and no cache, and compile sooner.
    inline_source
        Compile it only as part of its callers. numba would optimise it anew at each level of calls.
    """
    if fn is None:
        return partial(kernel, **choices)
    fn.__qualname__ += _imported_kernels_stamp(fn)  # numba names the cache file after this
    options = _numba_options(**choices)
    try:
        return njit(cache=not choices.get("inner"), **options)(fn)
    except RuntimeError:  # numba found no folder that it may write to
        return njit(**options)(fn)


def _numba_options(
    reorder: bool = False,
    inline: bool = False,
    no_refcounts: bool = False,
    inner: bool = False,
    inline_source: bool = False,
) -> dict[str, Any]:
    return {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"contract", "reassoc", "nsz"} if reorder else {"contract"} if inline else False,
        "forceinline": inline,
        "inline": "always" if inline_source else "never",
        "no_cfunc_wrapper": True,
        "no_cpython_wrapper": inner,
        "_nrt": not no_refcounts,
    }


def _imported_kernels_stamp(fn: Any) -> str:
    """numba notices changes only to a kernel's own file, but the kernels that it imports are compiled into it too."""
    kernels = [value.py_func for value in fn.__globals__.values() if hasattr(value, "py_func")]
    imported = [other for other in kernels if other.__module__ != fn.__module__]
    stamps = sorted({(_checksum(other.__code__.co_filename), other.__qualname__) for other in imported})
    return f"_{zlib.crc32(repr(stamps).encode()):x}" if stamps else ""


@cache
def _checksum(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())


class _CompileNotice(event.Listener):
    """Tells someone at a terminal, once, why the first call is slow."""

    told = False

    def on_start(self, compilation: Any) -> None:
        if self.told or not compilation.data["dispatcher"].py_func.__module__.startswith("prpy."):
            return
        self.told = True
        if sys.stderr is not None and sys.stderr.isatty():
            print("prpy is compiling its kernels for this machine; later runs skip this wait.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        """There is nothing to add."""


event.register("numba:compile", _CompileNotice())
