"""The pieces of prpy's HTML forms.

They take the page's own text colour and use translucent greys, so they suit light and dark themes alike.
Styles are inline, because a notebook that is not trusted loses its style sheets.
"""

import re
from collections.abc import Iterable
from html import escape

_RULE = "rgba(128,128,128,0.7)"
_FILL = "rgba(60,150,220,0.2)"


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
