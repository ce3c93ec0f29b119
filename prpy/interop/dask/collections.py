"""From a Dask array or DataFrame to a dataset. One pass counts the classes and finds the categories."""

from functools import partial
from typing import Any

import numpy as np

from prpy.algebra.datasets.convert import CHUNKED_KINDS
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.datasets.features import Features
from prpy.algebra.datasets.matching import recoded
from prpy.algebra.datasets.objects import decode, encode
from prpy.data.construct import labelled_objects, prdataset
from prpy.interop.dask.chunked import ChunkedDataset, Tally, assembled
from prpy.interop.dask.pieces import DaskBlocks, Piece
from prpy.linalg.arrays import Labels, frozen
from prpy.linalg.threads import PASS_CELLS
from prpy.messages import counted

_LABELS = "the labels of the objects"  # a column name that no feature has


def chunked_dataset(X: Any, labels: Any = None, featlab: Any = None, name: str | None = None) -> ChunkedDataset:
    """The dataset of a Dask collection. The labels are the name of a column, or one for each row."""
    if not _is_frame(X):
        X = _in_whole_rows(X)
    elif _is_frame(labels) and labels.ndim == 1 and _co_aligned(X, labels):
        X, labels = X.assign(**{_LABELS: labels}), _LABELS  # in one graph, since a shuffle is not repeatable
    tables = list(np.ravel(X.to_delayed()) if not _is_frame(X) else X.to_delayed())
    make = partial(prdataset, featlab=featlab, name=name, copy=False)
    inputs = zip(tables, _label_chunks(X, labels, len(tables)), strict=True)
    pieces = [Piece(make, pair, position) for position, pair in enumerate(inputs)]
    if not _is_frame(X) and X.dtype.kind in "biuf":  # then only the labels need be read
        outlines = [
            Piece(_tally, (piece.inputs[1], rows), piece.position)
            for piece, rows in zip(pieces, X.chunks[0], strict=True)
        ]
        return assembled(pieces, DaskBlocks(outlines).collect(lambda tally: tally))
    tallies, features = zip(*DaskBlocks(pieces).collect(lambda A: (Tally.of(A.objects), A.features)), strict=True)
    recode = partial(_recoded, _with_all_categories(features))
    return assembled([piece.then(recode) for piece in pieces], tallies)


def is_dask(value: Any) -> bool:
    """Whether this is a Dask array, DataFrame or Series."""
    return hasattr(type(value), "__dask_graph__") and hasattr(value, "npartitions")


CHUNKED_KINDS.append((is_dask, chunked_dataset))


def _is_frame(X: Any) -> bool:
    return hasattr(X, "divisions")


def _co_aligned(X: Any, labels: Any) -> bool:
    """Whether both are columns of one table, so that putting them together moves no row."""
    from dask.dataframe.dask_expr._expr import are_co_aligned

    return are_co_aligned(X.expr, labels.expr)


def _in_whole_rows(X: Any) -> Any:
    """The array with known chunk sizes, and with no row spread over several chunks."""
    X = X.copy().compute_chunk_sizes() if np.isnan(X.size) else X
    return X if X.npartitions == X.numblocks[0] else X.rechunk(("auto", *X.shape[1:]))


def _label_chunks(X: Any, labels: Any, count: int) -> list[Any]:
    """The labels for each chunk of X."""
    import dask.array as da

    if labels is None or (_is_frame(X) and isinstance(labels, str | int)):
        return [labels] * count
    if _is_frame(X) and _is_frame(labels) and labels.npartitions == count:
        return labels.to_delayed()
    if _is_frame(labels):
        labels = labels.to_dask_array(lengths=True)
    elif not is_dask(labels):
        objects = labelled_objects(labels, np.size(labels))
        labels = da.from_array(decode(objects.nlab, objects.lablist), chunks=PASS_CELLS, name=False)
    lengths = tuple(X.map_partitions(len).compute()) if _is_frame(X) else X.chunks[0]
    labels = _in_whole_rows(labels).ravel()
    if len(labels) != sum(lengths):
        raise ValueError(
            f"Each of the {counted(sum(lengths), 'object')} needs one label, but there are {len(labels):,}."
        )
    return list(labels.rechunk((lengths,)).to_delayed())


def _tally(labels: Any, rows: int) -> Tally:
    return Tally.of(labelled_objects(labels, rows))


def _with_all_categories(chunks: tuple[Features, ...]) -> Features:
    def union(column: int) -> Labels | None:
        found = [own for features in chunks if (own := features.categories_of(column)) is not None]
        return frozen(encode([value for own in found for value in own.tolist()])[1]) if found else None

    if not any(features.categories for features in chunks):
        return chunks[0]
    return chunks[0]._replace(categories=tuple(map(union, range(chunks[0].size))))


def _recoded(features: Features, chunk: Dataset) -> Dataset:
    return chunk.with_data(recoded(chunk.data, chunk.features, features), features) if features.categories else chunk
