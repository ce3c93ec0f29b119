"""Passes over the chunks of a Dask collection. Each pass is one task for each chunk, however many steps it has."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from prpy.linalg.arrays import free_memory
from prpy.linalg.threads import Blocks
from prpy.messages import collected_warnings

_FAN_IN = 8  # terms that one task adds: more need fewer tasks, but stay in memory together


class Piece(NamedTuple):
    """The recipe for one chunk: `make(*inputs)`, where the inputs are Dask's delayed values."""

    make: Callable[..., Any]
    inputs: tuple[Any, ...]
    position: int

    def then(self, step: Callable[[Any], Any]) -> "Piece":
        """The recipe with one more step."""
        make = self.make
        return self._replace(make=lambda *inputs: step(make(*inputs)))

    def task(self) -> Any:
        """Its delayed result. Mappings travel inside the function, because Dask takes dataclass arguments apart."""
        import dask

        make, position = self.make, self.position

        def prpy_chunk(*inputs: Any) -> Any:
            try:
                with collected_warnings():  # the sample has given them once already
                    return make(*inputs)
            except ValueError as error:
                raise ValueError(f"In chunk {position}: {error}") from None

        return dask.delayed(prpy_chunk)(*self.inputs)


class DaskBlocks(Blocks[Any]):
    """`Blocks` whose pieces are made, and kept, where Dask's scheduler puts them."""

    pieces: Sequence[Piece]

    def __init__(self, pieces: Sequence[Piece], cells: int = 0) -> None:
        super().__init__(pieces)
        self.cells = cells

    def _tasks(self, fn: Callable[[Any], Any]) -> list[Any]:
        return [piece.then(fn).task() for piece in self.pieces]

    def collect(self, fn: Callable[[Any], Any]) -> list[Any]:
        import dask

        return list(dask.compute(*self._tasks(fn)))

    def keep(self, fn: Callable[[Any], Any]) -> "DaskBlocks":
        """A cluster spills what it keeps to disk. Without one, what is too large to keep is made anew for each pass."""
        import dask

        on_cluster = hasattr(dask.base.get_scheduler(), "__self__")  # a method of a Client
        if not on_cluster and 8 * self.cells > free_memory() / 4:
            return DaskBlocks([piece.then(fn) for piece in self.pieces], self.cells)
        kept = zip(self.pieces, dask.persist(*self._tasks(fn)), strict=True)
        return DaskBlocks([Piece(lambda value: value, (value,), piece.position) for piece, value in kept], self.cells)

    def total(self, fn: Callable[[Any], Any]) -> Any:
        """Summed in a fixed tree, so that few terms are in memory at once and the result is always the same."""
        import dask

        terms = self._tasks(fn)
        while len(terms) > 1:
            terms = [dask.delayed(_add)(*terms[start : start + _FAN_IN]) for start in range(0, len(terms), _FAN_IN)]
        return terms[0].compute()


def _add(first: Any, *others: Any) -> Any:
    return sum(others, first)
