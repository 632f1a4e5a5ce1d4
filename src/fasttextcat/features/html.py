"""Blanks out HTML markup, keeping every other character at its place so that spans stay true."""

import html
from functools import lru_cache

from fasttextcat._core.text import markup

_SOFT_HYPHEN = "\xad"  # the tokenizer reads past it


def strip_html(text: str) -> str:
    return markup.strip_html(text, _plain)


def with_whole_entities(
    spans: list[tuple[int, int]], written: str, stripped: str
) -> list[tuple[int, int]]:
    """An entity's character stands at its end, so a span that starts there is led back to its &."""
    return [
        (start if written[start] == stripped[start] else written.rfind("&", 0, start + 1), end)
        for start, end in spans
    ]


@lru_cache(1024)
def _plain(entity: str) -> str:
    plain = html.unescape(entity)
    return plain.rjust(len(entity), _SOFT_HYPHEN if plain.isalpha() else " ")
