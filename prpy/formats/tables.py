"""Rows of cells as aligned text, and as HTML."""

from collections.abc import Sequence

from prpy.formats.markup import block, literal

Cells = tuple[Sequence[str], Sequence[Sequence[str]]]  # the header, and the rows


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table whose first column, the names, is flush left and whose other columns are flush right."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip() for name, *cells in lines
    )


def html_table(header: Sequence[str], rows: Sequence[Sequence[str]], caption: str = "") -> str:
    """The same table for a notebook. Every cell is shown literally."""

    def line(tag: str, cells: Sequence[str]) -> str:
        name, *others = map(literal, cells)
        return f'<tr><th style="text-align:left">{name}</th>{"".join(f"<{tag}>{cell}</{tag}>" for cell in others)}</tr>'

    body = "".join(line("td", row) for row in rows)
    above = caption and f"<div>{literal(caption)}</div>"
    return block(f'{above}<table style="margin:4px 0"><thead>{line("th", header)}</thead><tbody>{body}</tbody></table>')


class Tabular:
    """A result that prints as a table, in a terminal and in a notebook."""

    def cells(self) -> Cells:
        """The header and the rows, as they are shown."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return text_table(*self.cells())

    def _repr_html_(self) -> str:
        return html_table(*self.cells())
