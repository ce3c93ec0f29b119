"""How things are shown: tables as aligned text and as HTML, and the pieces of a mapping's diagram.

The HTML takes the page's own text colour and uses translucent greys, so it suits light and dark themes alike.
Styles are inline, because a notebook that is not trusted loses its style sheets.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape

Cells = tuple[Sequence[str], Sequence[Sequence[str]]]  # the header, and the rows

_RULE = "rgba(128,128,128,0.7)"
_FILL = "rgba(60,150,220,0.2)"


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


def literal(text: str) -> str:
    """Text that neither the browser nor MathJax will interpret. A formula cannot span elements."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", escape(text))


def block(html: str) -> str:
    """A whole form."""
    return f'<div class="prpy tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{html}</div>'


def box(name: str, detail: str, trained: bool) -> str:
    """One step of a diagram: filled if it is ready for use, and dashed if it still needs training."""
    look = f"solid {_RULE};background-color:{_FILL}" if trained else f"dashed {_RULE}"
    return (
        f'<div style="border:1px {look};border-radius:5px;padding:3px 9px;text-align:center;max-width:32em">'
        f'<span style="font-family:monospace">{literal(name)}</span><br><small>{literal(detail)}</small></div>'
    )


def in_a_row(parts: Iterable[str]) -> str:
    """Steps that follow each other."""
    joined = "<div>&rarr;</div>".join(parts)
    return f'<div style="display:flex;flex-wrap:wrap;align-items:center;gap:6px">{joined}</div>'


def side_by_side(parts: Iterable[str], caption: str = "") -> str:
    """Members above each other, between brackets."""
    return (
        f'<div style="display:flex;flex-direction:column;gap:4px;padding:4px 7px;border-radius:8px;'
        f'border-left:2px solid {_RULE};border-right:2px solid {_RULE}">'
        f"{''.join(parts)}{caption and f'<small>{literal(caption)}</small>'}</div>"
    )
