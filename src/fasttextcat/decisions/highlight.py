"""Cuts a text into runs, each with the weight that an explanation gives it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fasttextcat._base.display import Html, escaped

Term = tuple[str, float, Sequence[tuple[int, int]]]  # its name, contribution and spans

SHADES = 4
_EXCERPT = 1200  # characters
_STEP = 100  # an excerpt starts at a multiple of this


class Run(NamedTuple):
    text: str
    shade: int  # from -SHADES (against the label) through 0 to SHADES (for it)


def highlighted(text: str, terms: Iterable[Term]) -> list[Run]:
    """The part of the text that weighs most. Where terms overlap their weights add up."""
    spans = [
        (start, end, contribution / len(places))
        for _, contribution, places in terms
        for start, end in places
        if start < len(text)
    ]
    first = _heaviest_start(spans, len(text))
    excerpt = text[first : first + _EXCERPT]
    weights = np.zeros(len(excerpt))
    for start, end, weight in spans:
        weights[max(0, start - first) : max(0, end - first)] += weight
    shades = np.rint(SHADES * weights / (np.abs(weights).max(initial=0) or 1)).astype(int)
    edges = [0, *(np.flatnonzero(np.diff(shades)) + 1), len(excerpt)] if excerpt else []
    runs = [Run(excerpt[start:end], int(shades[start])) for start, end in pairwise(edges)]
    return [Run("… ", 0)] * (first > 0) + runs + [Run(" …", 0)] * (first + _EXCERPT < len(text))


def marked(run: Run) -> str:
    """A run as HTML. One that counts against the label is also underlined."""
    text = escaped(run.text, keep="\t\r\n")
    if not run.shade:
        return text
    style = f"rgba(240,140,20,{0.14 * run.shade:.2f})"
    if run.shade < 0:
        style = f"rgba(40,140,230,{-0.14 * run.shade:.2f});text-decoration:underline dotted"
    return f'<mark style="color:inherit;padding:0;background-color:{style}">{text}</mark>'


def quotation(runs: Iterable[Run]) -> Html:
    style = "margin:6px 0;padding:2px 10px;border-left:3px solid rgba(128,128,128,0.5)"
    style += (
        ";white-space:pre-wrap;overflow-wrap:anywhere;max-height:20em;overflow:auto;color:inherit"
    )
    text = "".join(map(marked, runs)) or "<i>empty text</i>"
    return Html(f'<blockquote dir="auto" style="{style}">{text}</blockquote>')


def legend(label: str) -> Html:
    words = marked(Run("for", 3)), marked(Run("against", -3)), escaped(label)
    return Html("<div>Words count {} or {} <bdi>{}</bdi>.</div>".format(*words))


def _heaviest_start(spans: list[tuple[int, int, float]], length: int) -> int:
    if length <= _EXCERPT or not spans:
        return 0
    starts, _, weights = np.array(spans).T
    by_step = np.bincount(starts.astype(int) // _STEP, weights**2, -(-length // _STEP))
    return int(np.convolve(by_step, np.ones(_EXCERPT // _STEP), "valid").argmax()) * _STEP
