"""Blanks out HTML markup, keeping every other character at its place so that spans stay true."""

import html
from functools import lru_cache

from fasttextcat._core.text import markup

_SOFT_HYPHEN = "\xad"  # the tokenizer reads past it


def strip_html(text: str) -> str:
    return markup.strip_html(text, _plain)


@lru_cache(1024)
def _plain(entity: str) -> str:
    plain = html.unescape(entity)
    return plain.rjust(len(entity), _SOFT_HYPHEN if plain.isalpha() else " ")
