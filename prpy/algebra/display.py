"""What a notebook shows of a dataset and of a mapping."""

from typing import Any

from prpy.algebra.compose import Chain, Composite
from prpy.algebra.datasets.dataset import Dataset
from prpy.algebra.mapping import Mapping, Trained
from prpy.formats.display import block, box, html_table, in_a_row, literal, side_by_side

_ROWS, _COLUMNS, _MEMBERS = 5, 8, 8


def dataset_html(A: Dataset) -> str:
    """Its summary, above the top left corner of its table."""
    if A.summarised:  # its rows may lie in a file, or on a cluster
        return block(literal(repr(A)))
    corner = A[:_ROWS][:, :_COLUMNS]
    owners = [f"{name}: " for name, member in A.members.items() for _ in range(member.shape[1])] or [""] * _COLUMNS
    table = [("", [str(i) for i in range(len(corner))])]
    table += [(f"{owners[f]}{name}", _cells(corner, f)) for f, name in enumerate(corner.featlab)]
    if A.shape[1] > _COLUMNS:
        table.append(("...", ["..."] * len(corner)))
    if corner.targets is not None:
        table.append(("target", [f"{target:.4g}" for target in corner.targets]))
    elif len(A.lablist):
        table.append(("label", ["" if label is None else str(label) for label in corner.labels]))
    rows = [*zip(*(cells for _, cells in table), strict=True), *[["..."] * len(table)] * (len(A) > _ROWS)]
    return html_table([name for name, _ in table], rows, caption=repr(A))


def _cells(A: Dataset, f: int) -> list[str]:
    names = A.features.categories_of(f)
    return ["?" if x != x else f"{x:.4g}" if names is None else str(names[int(x)]) for x in A.data[:, f]]


def mapping_html(W: Mapping[Any]) -> str:
    """A diagram of its stages and members, with their sizes and whether they are trained."""
    return block(_diagram(W))


def _diagram(W: Mapping[Any]) -> str:
    if not isinstance(W, Composite) or getattr(W, "origin", None):
        return in_a_row([box(W.name, _state(W), isinstance(W, Trained))])
    if isinstance(W, Chain):
        return in_a_row(map(_diagram, W.parts))
    notes = [f"and {len(W.parts) - _MEMBERS} more"] * (len(W.parts) > _MEMBERS)
    notes += [f"features {' + '.join(map(str, W.sizes))}"] if W.sizes else []
    return in_a_row([side_by_side(map(_diagram, W.parts[:_MEMBERS]), "; ".join(notes))])


def _state(W: Mapping[Any]) -> str:
    if not isinstance(W, Trained):
        return "untrained"
    return "fixed" if W.size_in is None else f"trained, {W.size_in} \N{RIGHTWARDS ARROW} {W.size_out}"
