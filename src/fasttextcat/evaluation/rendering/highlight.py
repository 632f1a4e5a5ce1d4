"""Cuts a text into runs, each with the weight that an explanation gives it."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fasttextcat.decisions.explanation import TermContribution

SHADES = 4
_EXCERPT = 1200  # characters
_STEP = 100  # an excerpt starts at a multiple of this


class Run(NamedTuple):
    text: str
    shade: int  # from -SHADES (against the label) through 0 to SHADES (for it)


def highlighted(text: str, terms: Iterable[TermContribution]) -> list[Run]:
    """The part of the text that weighs most. Where terms overlap their weights add up."""
    spans = [
        (start, end, term.contribution / len(term.spans))
        for term in terms
        for start, end in term.spans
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


def _heaviest_start(spans: list[tuple[int, int, float]], length: int) -> int:
    if length <= _EXCERPT or not spans:
        return 0
    starts, _, weights = np.array(spans).T
    by_step = np.bincount(starts.astype(int) // _STEP, weights**2, -(-length // _STEP))
    return int(np.convolve(by_step, np.ones(_EXCERPT // _STEP), "valid").argmax()) * _STEP
