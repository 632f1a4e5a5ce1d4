"""The members of some JSON objects, and chosen values of theirs as Arrow columns."""

import json
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import fasttextcat.io.arrow as arrow
from fasttextcat._core.text.json_records import split_objects, unescape
from fasttextcat.io.options import fold

Spans = NDArray[np.int32]  # a row of starts and a row of ends; a missing value has 0 and 0

NOT_AN_OBJECT, BLANK = -1, -2
_NOT_STANDARD = r"NaN|Infinity|\\u[dD][89a-fA-F]"
_LIST_OF_MORE = r"^\[\s*(?:[\[{]|-?\d+[.eE])"  # than texts and whole numbers
_HALF_PAIR = re.compile("[\ud800-\udfff]")


class Objects:
    """The objects in some spans of `data`, one a row.

    `doubled` gets the keys of each row in which several fit one name equally well.
    """

    def __init__(self, data: bytes, spans: Spans, doubled: dict[int, list[str]]) -> None:
        self._data, self._doubled = data, doubled
        self.braces, members = split_objects(data, spans[0], spans[1])
        self._owners, self.key_starts, self._values = members[0], members[1], members[3:]
        keys = arrow.from_bytes(*unescape(data, members[1], members[2])[:2])
        names, codes = arrow.distinct(keys.view(pa.binary()))
        self.names = [name.decode(errors="replace") for name in names.to_pylist()]
        self.key_codes = arrow.int32_view(codes)
        self._folded = list(map(fold, self.names))

    def find(self, names: tuple[str, ...], *, may_differ: bool = False) -> tuple[Spans, str]:
        """Each row's value for any of the names, and the folded key of the first such value.

        A key that is spelled exactly comes first, then one spelled loosely, and then a path with
        dots, such as `metadata.body`.
        """
        spans, key = np.zeros(self.braces.shape, np.int32), ""
        for name in names:
            for dot in re.finditer(r"\.", name):
                if fold(parent := name[: dot.start()]) in self._folded:
                    nested = Objects(self._data, self.find((parent,))[0], self._doubled)
                    inner = nested.find((name[dot.end() :],))[0]
                    spans = np.where(inner[1] > 0, inner, spans)
        loose = set(map(fold, names))
        pairs = zip(self.names, self._folded, strict=True)
        fits = np.array([(name in names) + (folded in loose) for name, folded in pairs], np.int8)
        if not fits.any():
            return spans, key
        members = np.flatnonzero(fits[self.key_codes])
        if not np.diff(self._owners[members]).all():
            members = self._best(members, fits[self.key_codes[members]] == 2, may_differ)
        spans[:, self._owners[members]] = self._values[:, members]
        return spans, self._folded[self.key_codes[members[0]]]

    def _best(
        self, members: NDArray[np.intp], is_exact: arrow.Mask, may_differ: bool
    ) -> NDArray[np.intp]:
        owners = self._owners[members]
        members = members[is_exact | ~np.isin(owners, owners[is_exact])]
        owners, firsts, counts = np.unique(self._owners[members], True, return_counts=True)
        for i in np.flatnonzero(counts > 1):
            codes = self.key_codes[members[firsts[i] : firsts[i] + counts[i]]]
            if not may_differ or len(set(codes)) == 1:
                self._doubled[int(owners[i])] = [self.names[code] for code in codes]
        return members[firsts]


def kinds_of(data: bytes, spans: Spans) -> NDArray[np.uint8]:
    """The first byte of each value, which tells its type; 0 if it is missing, null or NaN."""
    kinds = np.frombuffer(data, np.uint8)[spans[0]]
    kinds[(spans[1] == 0) | (kinds == ord("n")) | (kinds == ord("N")) | (kinds == ord("I"))] = 0
    return kinds


def texts_of(data: bytes, spans: Spans, present: arrow.Mask) -> tuple[arrow.Array, int]:
    """Strings' contents and other values' bytes, and how many had half of a surrogate pair."""
    texts, offsets, n_halves = unescape(data, spans[0], np.where(present, spans[1], spans[0]))
    return arrow.from_bytes(texts, offsets, present), n_halves


def typed(written: arrow.Array, kinds: NDArray[np.uint8]) -> arrow.Array:
    """Values that are not all strings, in the type that they share or else as JSON, as written."""
    firsts = set(np.flatnonzero(np.bincount(kinds)).tolist()) - {0}
    if firsts <= set(b"tf"):
        return arrow.cast(written, pa.bool_())
    if firsts <= set(b"-0123456789"):
        with suppress(pa.ArrowInvalid):
            return arrow.cast(written, pa.int64())
    written = arrow.amend(written, arrow.matches(written, _NOT_STANDARD), _standard)
    if firsts == set(b"[") and not arrow.matches(written, _LIST_OF_MORE).any():
        cells = ",".join(cell or "null" for cell in written.to_pylist())
        return arrow.from_values(json.loads(f"[{cells}]", parse_float=arrow.Numeral))
    return arrow.as_json(written)


def _standard(written: arrow.Array) -> arrow.Array:
    """Other programs read no NaN, and UTF-8 cannot hold half of a surrogate pair."""
    values = (json.loads(cell, parse_float=arrow.Numeral) for cell in written.to_pylist())
    return arrow.from_strings([_HALF_PAIR.sub("\ufffd", arrow.json_text(v)) for v in values])
