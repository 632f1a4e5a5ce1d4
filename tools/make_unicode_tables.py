"""Writes the tokenizer's Unicode tables: `python3.13 tools/make_unicode_tables.py`.

The tables are pinned so that a saved model reads text the same under every Python. Moving to
another Unicode version changes how old models read text, and so needs a new model format.
"""

import json
import sys
import unicodedata
from itertools import groupby
from pathlib import Path

UNICODE_VERSION = "15.1.0"
TARGET = Path(__file__).parents[1] / "src/fasttextcat/_core/text/unicode.json"

# A character's properties, as in _core/text/unicode.pxd.
SEPARATOR, LETTER, MARK, ALONE, UNSPACED, PUNCTUATION = range(6)
FOLDS, COMPOSES, LOWERS, SKLEARN_WORD, CASED, CASE_IGNORABLE = (1 << bit for bit in range(3, 9))
ORDER_SHIFT = 9

CHARACTERS = [chr(code) for code in range(sys.maxunicode + 1)]
IDEOGRAPHS = [(0x3005, 0x3007), (0x3400, 0x9FFF), (0xA000, 0xA4CF), (0xF900, 0xFAFF)]
FUTURE_PICTURES = [(0x1F000, 0x1FAFF), (0x20000, 0x3FFFD)]
# Thai and Lao, Myanmar, Khmer, the Tai scripts, Balinese, kana and Javanese.
WITHOUT_SPACES = [
    *[(0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x1950, 0x19DF), (0x1A20, 0x1AAF)],
    *[(0x1B00, 0x1B7F), (0x3040, 0x30FF), (0x31F0, 0x31FF), (0xA980, 0xA9FF), (0xAA60, 0xAADF)],
]
# The grapheme joiner, the Arabic tatweel, fillers and variation selectors.
INVISIBLE = [
    *[(0x034F, 0x034F), (0x0640, 0x0640), (0x115F, 0x1160), (0x180B, 0x180F), (0x3164, 0x3164)],
    *[(0xFE00, 0xFE0F), (0xFFA0, 0xFFA0), (0xE0100, 0xE01EF)],
]
PLAIN_FORMS = {
    **dict.fromkeys("‘’ʼ´", "'"),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("‐‑–—−", "-"),
    "\u200b": " ",
    "İ": "i",
}
HANGUL_VOWELS_AND_FINALS = [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]


def within(character: str, ranges: list[tuple[int, int]]) -> bool:
    return any(low <= ord(character) <= high for low, high in ranges)


def fold(character: str) -> str:
    """Compatibility forms and case, folded. What a reader cannot see is dropped."""
    if character in PLAIN_FORMS:
        return PLAIN_FORMS[character]
    category = unicodedata.category(character)
    if category == "Cf" or within(character, INVISIBLE):
        return ""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", character).casefold())
    folded = "".join(PLAIN_FORMS.get(part, part) for part in folded)
    spelt_symbol = category in ("So", "Sc") and len(folded) > 1  # the sign ™ is no part of a word
    return f" {folded} " if spelt_symbol else folded


def kind_of(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] == "M":
        return MARK
    if character in "\ufffc\ufffd":
        return SEPARATOR
    if category in ("So", "Sc") or within(character, IDEOGRAPHS + FUTURE_PICTURES):
        return ALONE
    if category[0] == "L" and within(character, WITHOUT_SPACES):
        return UNSPACED
    return {"L": LETTER, "N": LETTER, "P": PUNCTUATION, "S": PUNCTUATION}.get(
        category[0], SEPARATOR
    )


def compositions() -> dict[tuple[int, int], int]:
    pairs = {(ord("i"), 0x307): ord("i")}  # İ, decomposed and folded
    for character in CHARACTERS:
        parts = unicodedata.decomposition(character).split()
        canonical_pair = len(parts) == 2 and not parts[0].startswith("<")
        if canonical_pair and unicodedata.is_normalized("NFC", character):
            pairs[int(parts[0], 16), int(parts[1], 16)] = ord(character)
    return pairs


def mapping(changes: dict[str, str]) -> dict[str, list[int]]:
    return {
        "keys": [ord(key) for key in changes],
        "sizes": [len(value) for value in changes.values()],
        "values": [ord(part) for value in changes.values() for part in value],
    }


def tables() -> dict[str, dict[str, list[int]]]:
    pairs = dict(sorted(compositions().items()))
    seconds = {second for _, second in pairs} | set(HANGUL_VOWELS_AND_FINALS)
    folds = {c: folded for c in CHARACTERS if (folded := fold(c)) != c}
    lowers = {c: c.lower() for c in CHARACTERS if c.lower() != c}
    composed = sorted(map(chr, set(pairs.values()) - {ord("i")}))
    orders = sorted(set(map(unicodedata.combining, CHARACTERS)))

    def properties(c: str) -> int:
        # str.lower's rule for a final sigma shows the two properties that unicodedata lacks.
        cased = f"{c}Σ".lower().endswith("ς")
        case_ignorable = not cased and f"A{c}Σ".lower().endswith("ς")
        return (
            kind_of(c)
            | FOLDS * (c in folds)
            | COMPOSES * (ord(c) in seconds)
            | LOWERS * (c in lowers)
            | SKLEARN_WORD * (c.isalnum() or c == "_")
            | CASED * cased
            | CASE_IGNORABLE * case_ignorable
            | orders.index(unicodedata.combining(c)) << ORDER_SHIFT
        )

    runs = [(value, len(list(run))) for value, run in groupby(map(properties, CHARACTERS))]
    return {
        "properties": {"values": [v for v, _ in runs], "repeats": [n for _, n in runs]},
        "folds": mapping(folds),
        "lowers": mapping(lowers),
        "decompositions": mapping({c: unicodedata.normalize("NFD", c) for c in composed}),
        "compositions": {
            "keys": [first << 21 | second for first, second in pairs],
            "sizes": [1] * len(pairs),
            "values": list(pairs.values()),
        },
    }


if __name__ == "__main__":
    if unicodedata.unidata_version != UNICODE_VERSION:
        sys.exit(f"This Python has Unicode {unicodedata.unidata_version}, not {UNICODE_VERSION}.")
    TARGET.write_text(json.dumps(tables(), separators=(",", ":")) + "\n")
