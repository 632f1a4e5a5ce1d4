"""The parts in which results are shown, and their HTML for a notebook.

The HTML has no style sheet, which would restyle the notebook. It inherits the colour of its text,
and its own colours are translucent, so it suits light and dark themes.
"""

import html
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# Control characters, line separators, overrides of direction and lone surrogates.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or MathJax 2 and 3 would typeset "$5 or $6"
_BAR_WIDTH = 120  # pixels


class Heading(NamedTuple):
    text: str


class Hint(NamedTuple):
    """A line in small print."""

    text: str


class Html(NamedTuple):
    """Markup in which users' text has been escaped already. A terminal leaves it out."""

    markup: str


class Table(NamedTuple):
    titles: Sequence[str]
    rows: Sequence[Sequence[str | Html]]
    n_word_columns: int = 1  # the later columns hold numbers


class Folded(NamedTuple):
    """Blocks that a notebook shows at a click on the title. A terminal shows them untitled."""

    title: str
    blocks: Sequence["Block"]


Block = str | Heading | Hint | Html | Table | Folded


def visible(label: object, keep: str = "") -> str:
    """The label with an escape in place of each character that would act and not show."""
    return _ACTIVE.sub(lambda c: c[0] if c[0] in keep else ascii(c[0])[1:-1], str(label))


def counted(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def escaped(text: object, keep: str = "") -> str:
    return html.escape(visible(text, keep))


def bar(low: float, high: float, point: float | None = None) -> Html:
    """A stretch of the scale from 0 to 1, and perhaps a point on it."""

    def stretch(start: float, width: float, colour: str, inner: str = "") -> str:
        place = f"margin-left:{start:.0f}px;width:{width:.0f}px;height:10px"
        return f'<div style="{place};background-color:rgba({colour})">{inner}</div>'

    tick = "" if point is None else stretch((point - low) * _BAR_WIDTH - 1, 3, "30,125,215,1")
    span = stretch(low * _BAR_WIDTH, (high - low) * _BAR_WIDTH, "40,140,230,0.45", tick)
    return Html(stretch(0, _BAR_WIDTH, "128,128,128,0.18", span))


def as_html(blocks: Iterable[Block]) -> str:
    return f'<div class="{_NO_MATHS}">{"".join(map(_block, blocks))}</div>'


def _block(block: Block) -> str:
    match block:
        case Html(markup):
            return markup
        case Heading(text):
            return f'<div style="margin:10px 0 4px;font-weight:bold">{escaped(text)}</div>'
        case Hint(text):
            return f'<div style="margin:4px 0;font-size:90%;opacity:0.75">{escaped(text)}</div>'
        case Folded(title, blocks):
            summary = (
                f'<summary style="display:list-item;cursor:pointer">{escaped(title)}</summary>'
            )
            return (
                f'<details style="margin:4px 0">{summary}{"".join(map(_block, blocks))}</details>'
            )
        case Table(titles, rows, n_word_columns):
            head = _row("th", titles, n_word_columns)
            body = "".join(_row("td", row, n_word_columns) for row in rows)
            return f'<table style="margin:6px 0"><thead>{head}</thead><tbody>{body}</tbody></table>'
    return f'<div style="margin:4px 0">{escaped(block)}</div>'


def _row(tag: str, cells: Sequence[str | Html], n_word_columns: int) -> str:
    markup = ""
    for column, cell in enumerate(cells):
        style = "left" if column < n_word_columns else "right;white-space:nowrap"
        content = cell.markup if isinstance(cell, Html) else f"<bdi>{escaped(cell)}</bdi>"
        markup += f'<{tag} style="padding:3px 8px;text-align:{style}">{content}</{tag}>'
    return f"<tr>{markup}</tr>"
