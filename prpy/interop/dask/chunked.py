"""A dataset whose rows are in Dask chunks. Only its class sizes and its first object are in memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from operator import attrgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np

from prpy.algebra.affine import Affine, Projected
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.deferred import Stacked, beside, view
from prpy.algebra.datasets.features import Features
from prpy.algebra.datasets.objects import CountedObjects, DataNeeded, Objects, encode, places_in
from prpy.algebra.support.frozen import lazy
from prpy.features.missing import ObjectFilter
from prpy.interop.dask.pieces import DaskBlocks, Piece
from prpy.linalg.arrays import Indices, Labels, Matrix, require_memory
from prpy.linalg.moments import Moments, Spread

Step = Callable[[Dataset], Dataset]


_IN_CHUNKS = (
    "needs all the objects at once, but this dataset is in Dask chunks. Use routines that work chunk by chunk, "
    "such as scalem, pcam, fisherc, ldc and qdc, or bring a part into memory: A[:100_000].compute()."
)


class Tally(NamedTuple):
    """How many objects a chunk has, and how many of each class that occurs in it."""

    rows: int
    lablist: Labels
    sizes: Indices

    @classmethod
    def of(cls, objects: Objects) -> "Tally":
        """The tally of one chunk's objects."""
        return cls(len(objects), objects.lablist[objects.sizes > 0], objects.sizes[objects.sizes > 0])


class ChunkedDataset(Dataset):
    """Mappings apply to it lazily; summaries and errors are sums over its chunks.

    Each of its pieces is the recipe for an ordinary dataset with the common classes and features.
    """

    _pieces: Sequence[Piece]
    _lengths: Sequence[int]
    _sample: Dataset
    _summarised = True
    finite = True  # each chunk is checked when it is read

    def __init__(self, pieces: Sequence[Piece], lengths: Sequence[int], objects: Objects, sample: Dataset) -> None:
        sample = sample.with_objects(sample.objects._with(prior=objects.prior, token=objects.token))
        known = {name: getattr(sample, name) for name in ("features", "link", "trail", "name")}
        self.__dict__.update(known, objects=objects, _pieces=pieces, _lengths=lengths, _sample=sample)

    @property
    def scores(self) -> Matrix:  # type: ignore[override]
        raise DataNeeded(_IN_CHUNKS)

    def _after(self, step: Callable[[Dataset], Any]) -> list[Piece]:
        return [piece.then(step) for piece in self._pieces]

    def _each(self, step: Step) -> "ChunkedDataset":
        """The same objects after that step."""
        return ChunkedDataset(self._after(step), self._lengths, self.objects, step(self._sample))

    def _thinned(self, pieces: Sequence[Piece]) -> "ChunkedDataset":
        """The dataset of pieces that hold some of these objects."""
        A = assembled(pieces, DaskBlocks(pieces).collect(lambda chunk: Tally.of(chunk.objects)))
        if self.objects.prior is None:
            return A
        kept = self._sample.objects.with_classes(places_in(self.lablist, A.lablist))
        return A.with_objects(A.objects.with_prior(kept.prior))

    def _through(self, W: Any) -> "ChunkedDataset":
        if isinstance(W, ObjectFilter):
            return self._thinned(self._after(W._map))
        trial = W._map(self._sample)
        if not (isinstance(trial, Projected) and trial.parent is self._sample):
            return ChunkedDataset(self._after(W._map), self._lengths, self.objects, trial)
        return ChunkedProjection(
            self._after(W._map), self._lengths, self.objects, trial, parent=self, affine=trial.affine
        )

    def _per_object(self, fn: Callable[[Dataset], Any], dtype: Any = None) -> Any:
        """The Dask array of `fn` of each chunk."""
        import dask.array as da

        trial = fn(self._sample)
        dtype = dtype or trial.dtype
        tasks = [piece.then(partial(np.asarray, dtype=dtype)).task() for piece in self._after(fn)]
        shapes = [(rows, *trial.shape[1:]) for rows in self._lengths]
        return da.concatenate([da.from_delayed(task, shape, dtype) for task, shape in zip(tasks, shapes, strict=True)])

    def _settled(self, lent: Matrix | None = None) -> "ChunkedDataset":
        return self

    @property
    def members(self) -> dict[str, Dataset]:
        return {name: self._each(partial(_member, name)) for name in self._sample.members}

    def sample(self) -> Dataset:
        return self._sample

    def total(self, count: Callable[[Dataset], Any]) -> Any:
        return DaskBlocks(self._pieces).total(count)

    def blocks(self) -> DaskBlocks:
        return DaskBlocks(self._after(_block), len(self) * (self.shape[1] + 1))

    def _summed(self, summary: str) -> Any:
        A = self.without_unlabelled() if 0 < self.objects.labelled < len(self) else self
        return replace(A.total(attrgetter(summary)), prior=A.objects.prior)

    @lazy
    def moments(self) -> Moments:
        return self._summed("moments")

    @lazy
    def spread(self) -> Spread:
        return self._summed("spread")

    def columns(self, columns: Indices) -> "ChunkedDataset":
        return self._each(methodcaller("columns", columns))

    def with_features(self, features: Features) -> "ChunkedDataset":
        return self._each(methodcaller("with_features", features))

    def take(self, rows: Indices | slice) -> "ChunkedDataset":
        """A run of rows. Only the chunks that hold them are read."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise DataNeeded(_IN_CHUNKS)
        start, stop, _ = rows.indices(len(self))
        return self._thinned(
            [
                piece.then(methodcaller("take", slice(max(start - first, 0), stop - first)))
                for piece, (first, end) in zip(
                    self._pieces, pairwise(accumulate(self._lengths, initial=0)), strict=True
                )
                if start < end and first < stop
            ]
        )

    def without_unlabelled(self) -> "ChunkedDataset":
        return self._thinned(self._after(methodcaller("without_unlabelled")))

    def with_objects(self, objects: Objects) -> "ChunkedDataset":
        """Only the priors can be changed."""
        if not isinstance(objects, CountedObjects) or objects.token != self.objects.token:
            raise DataNeeded(_IN_CHUNKS)
        return ChunkedDataset(self._pieces, self._lengths, objects, self._sample)

    def to_dask(self) -> Any:
        """The data as a Dask array."""
        return self._per_object(attrgetter("data"))

    def compute(self) -> Dataset:
        """The same dataset in memory."""
        require_memory(2 * len(self) * (self.shape[1] + 1), "This dataset", "Take a part: A[:100_000].compute().")
        chunks = DaskBlocks(self._pieces).collect(lambda chunk: chunk.with_objects(chunk.objects))
        objects = Objects(np.concatenate([chunk.nlab for chunk in chunks]), self.lablist, self.objects.prior)
        return _joined(chunks, objects._with(token=self.objects.token))._with(trail=self.trail, name=self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("A dataset in Dask chunks cannot be stored or sent. Use A.compute(), or A.to_dask().")

    def __repr__(self) -> str:
        return f"{super().__repr__()}, in Dask chunks of up to {max(self._lengths):,} objects"


class ChunkedProjection(Projected, ChunkedDataset):
    """An affine mapping's output in chunks, whose moments need no pass of their own."""

    def __init__(self, *chunks: Any, parent: ChunkedDataset, affine: Affine) -> None:
        ChunkedDataset.__init__(self, *chunks)
        self.__dict__.update(parent=parent, affine=affine)


view.register(ChunkedDataset, ChunkedDataset.columns)


@beside.register
def _beside(A: ChunkedDataset, members: dict[str, Any]) -> ChunkedDataset:
    def joined(*pieces: Piece) -> Piece:
        makers = {name: piece.make for name, piece in zip(names, pieces, strict=True)}
        return pieces[0]._replace(make=lambda *inputs: Stacked({name: makers[name](*inputs) for name in names}))

    names, sample = list(members), Stacked({name: member.sample() for name, member in members.items()})
    return ChunkedDataset(
        list(map(joined, *(member._pieces for member in members.values()))), A._lengths, A.objects, sample
    )


def _member(name: str, chunk: Dataset) -> Dataset:
    return chunk.members[name]


def _block(chunk: Dataset) -> tuple[Matrix, Indices]:
    chunk.require_numbers("Training")
    return chunk.data, chunk.nlab


def _joined(chunks: list[Dataset], objects: Objects) -> Dataset:
    first = chunks[0]
    if first.members:
        return Stacked({name: _joined([chunk.members[name] for chunk in chunks], objects) for name in first.members})
    return Dataset(np.concatenate([chunk.scores for chunk in chunks]), objects, first.features, link=first.link)


def assembled(pieces: Sequence[Piece], tallies: Sequence[Tally]) -> ChunkedDataset:
    """The dataset of pieces that each number their classes in their own way."""
    if not any(tally.rows for tally in tallies):
        raise ValueError("A dataset in Dask chunks needs at least one object, but this one would have no objects.")
    places, lablist = encode([label for tally in tallies for label in tally.lablist.tolist()])
    sizes = np.bincount(places, np.concatenate([tally.sizes for tally in tallies])).astype(np.intp)
    objects = CountedObjects(sum(tally.rows for tally in tallies), lablist, sizes, None, _IN_CHUNKS)
    renumber = partial(_renumbered, objects.lablist)
    pieces = [piece.then(renumber) for piece, tally in zip(pieces, tallies, strict=True) if tally.rows]
    (sample,) = DaskBlocks(pieces[:1]).collect(lambda chunk: chunk[[0]])
    return ChunkedDataset(pieces, [tally.rows for tally in tallies if tally.rows], objects, sample)


def _renumbered(lablist: Labels, chunk: Dataset) -> Dataset:
    places = np.append(places_in(lablist, chunk.lablist), -1)
    return chunk.with_objects(Objects(places[chunk.nlab], lablist))
