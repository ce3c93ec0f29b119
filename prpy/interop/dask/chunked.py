"""A dataset whose rows are in Dask chunks. Only its class sizes and its first object are in memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from operator import attrgetter, methodcaller
from typing import Any, NamedTuple, NoReturn

import numpy as np

from prpy.algebra.affine import Affine, Projected
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.deferred import DataNeeded, Stacked
from prpy.algebra.datasets.objects import Objects, encode, places_in
from prpy.algebra.mapping import Trained
from prpy.algebra.support.frozen import lazy
from prpy.interop.dask.pieces import DaskBlocks, Piece
from prpy.linalg.arrays import Indices, Labels, Matrix, frozen, require_memory
from prpy.linalg.moments import Moments, Spread
from prpy.messages import collected_warnings

Step = Callable[[Dataset], Dataset]


def _refuse(*_: Any) -> NoReturn:
    raise DataNeeded(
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
        """That of those objects."""
        return cls(len(objects), objects.lablist[objects.sizes > 0], objects.sizes[objects.sizes > 0])


class CountedObjects(Objects):
    """Rows that are known only by their numbers."""

    rows: int
    nlab = property(_refuse)

    def __init__(self, tallies: Sequence[Tally]) -> None:
        places, lablist = encode([label for tally in tallies for label in tally.lablist.tolist()])
        sizes = np.bincount(places, np.concatenate([tally.sizes for tally in tallies])).astype(np.intp)
        self.__dict__.update(vars(Objects(places[:0], lablist)), sizes=frozen(sizes), rows=sum(t.rows for t in tallies))

    def __len__(self) -> int:
        return self.rows


class Chunks:
    """The recipes for a dataset's chunks, each of which is an ordinary dataset with the common classes and features."""

    source: "tuple[Chunks, Affine] | None" = None  # if this is a projection, whose moments need no pass of their own

    def __init__(self, pieces: Sequence[Piece], lengths: Sequence[int], objects: Objects, sample: Dataset) -> None:
        self.pieces, self.lengths, self.objects = pieces, lengths, objects
        self.sample = sample.with_objects(sample.objects._with(prior=objects.prior, token=objects.token))

    def each(self, step: Step) -> "ChunkedDataset":
        """The same objects after that step."""
        pieces = [piece.then(step) for piece in self.pieces]
        return ChunkedDataset(Chunks(pieces, self.lengths, self.objects, step(self.sample)))

    def through(self, W: Trained) -> "ChunkedDataset":
        """What W makes of these objects."""
        if getattr(getattr(W, "traits", None), "drops_objects", False):
            return self.thinned([piece.then(W.map) for piece in self.pieces])
        with collected_warnings():
            trial = W.map(self.sample, deferred=True)
        B = self.each(W.map)
        if isinstance(trial, Projected) and trial.parent is self.sample:
            B.chunks.source = self, trial.affine
        return B

    def thinned(self, pieces: Sequence[Piece]) -> "ChunkedDataset":
        """The dataset of pieces that hold some of these objects."""
        A = assembled(pieces, DaskBlocks(pieces).collect(lambda chunk: Tally.of(chunk.objects)))
        if self.objects.prior is None:
            return A
        kept = self.sample.objects.with_classes(places_in(self.objects.lablist, A.lablist))
        return A.with_objects(A.objects.with_prior(kept.prior))

    def stacked(self, members: dict[str, "ChunkedDataset"]) -> "ChunkedDataset":
        """Several mappings' outputs for these objects, side by side."""
        names, outputs = list(members), [member.chunks for member in members.values()]

        def joined(pieces: tuple[Piece, ...]) -> Piece:
            makers = {name: piece.make for name, piece in zip(names, pieces, strict=True)}
            return pieces[0]._replace(make=lambda *inputs: Stacked({name: makers[name](*inputs) for name in names}))

        pieces = map(joined, zip(*(output.pieces for output in outputs), strict=True))
        sample = Stacked({name: member.sample() for name, member in members.items()})
        return ChunkedDataset(Chunks(list(pieces), self.lengths, self.objects, sample))

    def _summed(self, summary: str) -> Any:
        A = ChunkedDataset(self)
        A = A.without_unlabelled() if 0 < A.objects.labelled < len(A) else A
        return replace(A.total(attrgetter(summary)), prior=A.objects.prior)

    @lazy
    def moments(self) -> Moments:
        """The sum of the chunks' moments."""
        if self.source:
            parent, affine = self.source
            moments = parent.moments.project(affine.centre, affine.weights, affine.offset)
            if parent.moments.supports(moments, affine.weights):
                return moments
        return self._summed("moments")

    @lazy
    def spread(self) -> Spread:
        """The sum of the chunks' spreads."""
        if not self.source:
            return self._summed("spread")
        parent, affine = self.source
        if affine.weights.ndim == 1:
            return parent.spread.project(affine.centre, affine.weights, affine.offset)
        return self.moments.spread

    def array(self, fn: Callable[[Dataset], Any], dtype: Any = None) -> Any:
        """The Dask array of `fn` of each chunk, which gives an array with a row for each object."""
        import dask.array as da

        trial = fn(self.sample)
        dtype = dtype or trial.dtype
        tasks = [piece.then(fn).then(partial(np.asarray, dtype=dtype)).task() for piece in self.pieces]
        shapes = [(rows, *trial.shape[1:]) for rows in self.lengths]
        return da.concatenate([da.from_delayed(task, shape, dtype) for task, shape in zip(tasks, shapes, strict=True)])


class ChunkedDataset(Dataset):
    """Mappings apply to it lazily; summaries and errors are sums over its chunks."""

    chunks: Chunks
    summarised = True
    finite = True  # each chunk is checked when it is read
    scores = property(_refuse)

    def __init__(self, chunks: Chunks) -> None:
        known = {name: getattr(chunks.sample, name) for name in ("features", "link", "trail", "name")}
        self.__dict__.update(known, chunks=chunks, objects=chunks.objects)

    @property
    def members(self) -> dict[str, Dataset]:
        return {name: self.chunks.each(partial(_member, name)) for name in self.chunks.sample.members}

    def sample(self) -> Dataset:
        return self.chunks.sample

    def total(self, count: Callable[[Dataset], Any]) -> Any:
        return DaskBlocks(self.chunks.pieces).total(count)

    def blocks(self) -> DaskBlocks:
        return DaskBlocks([piece.then(_block) for piece in self.chunks.pieces], len(self) * (self.shape[1] + 1))

    @property
    def moments(self) -> Moments:
        return self.chunks.moments

    @property
    def spread(self) -> Spread:
        return self.chunks.spread

    def columns(self, columns: Indices) -> "ChunkedDataset":
        return self.chunks.each(methodcaller("columns", columns))

    def take(self, rows: Indices | slice) -> "ChunkedDataset":
        """A run of rows. Only the chunks that hold them are read."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            _refuse()
        start, stop, _ = rows.indices(len(self))
        firsts = accumulate(self.chunks.lengths, initial=0)
        return self.chunks.thinned(
            [
                piece.then(methodcaller("take", slice(max(start - first, 0), stop - first)))
                for piece, first, length in zip(self.chunks.pieces, firsts, self.chunks.lengths, strict=False)
                if start < first + length and first < stop
            ]
        )

    def without_unlabelled(self) -> "ChunkedDataset":
        return self.chunks.thinned([piece.then(methodcaller("without_unlabelled")) for piece in self.chunks.pieces])

    def with_objects(self, objects: Objects) -> "ChunkedDataset":
        """Only the priors can be changed."""
        if not isinstance(objects, CountedObjects) or objects.token != self.objects.token:
            _refuse()
        return ChunkedDataset(Chunks(self.chunks.pieces, self.chunks.lengths, objects, self.chunks.sample))

    def to_dask(self) -> Any:
        """The data as a Dask array."""
        return self.chunks.array(attrgetter("data"))

    def compute(self) -> Dataset:
        """The same dataset in memory."""
        require_memory(2 * len(self) * (self.shape[1] + 1), "This dataset", "Take a part: A[:100_000].compute().")
        chunks = DaskBlocks(self.chunks.pieces).collect(lambda chunk: chunk)
        objects = Objects(np.concatenate([chunk.nlab for chunk in chunks]), self.lablist, self.objects.prior)
        return _joined(chunks, objects._with(token=self.objects.token))._with(trail=self.trail, name=self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("A dataset in Dask chunks cannot be stored or sent. Use A.compute(), or A.to_dask().")

    def __repr__(self) -> str:
        return f"{super().__repr__()}, in Dask chunks of up to {max(self.chunks.lengths):,} objects"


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
    objects = CountedObjects(tallies)
    renumber = partial(_renumbered, objects.lablist)
    pieces = [piece.then(renumber) for piece, tally in zip(pieces, tallies, strict=True) if tally.rows]
    (sample,) = DaskBlocks(pieces[:1]).collect(lambda chunk: chunk[[0]])
    return ChunkedDataset(Chunks(pieces, [tally.rows for tally in tallies if tally.rows], objects, sample))


def _renumbered(lablist: Labels, chunk: Dataset) -> Dataset:
    places = np.append(places_in(lablist, chunk.lablist), -1)
    return chunk.with_objects(Objects(places[chunk.nlab], lablist))
