"""Adds fields to JSON lines, with one copy of their bytes and no parsing."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

import fasttextcat.io.arrow as arrow
from fasttextcat.io.json_lines import JsonLines
from fasttextcat.io.options import KEPT_PREFIX
from fasttextcat.io.writing.rendering import json_lines


def with_fields(lines: JsonLines, fields: Mapping[str, arrow.Array]) -> arrow.Array:
    """The lines in pieces, end to end. A key that has a field's name gets a prefix."""
    n_rows = len(lines.opens)
    n_keys = np.diff(np.searchsorted(lines.key_starts, [lines.opens, lines.closes]), axis=0)[0]
    joints = np.where(lines.opens == lines.closes, 0, 1 + (n_keys > 0))
    tails = json_lines(fields, arrow.take(arrow.from_strings(["{", "", ","]), joints))
    renamed, repeats = _clashes(lines, list(fields))
    prefixes = arrow.from_strings([KEPT_PREFIX * n for n in range(repeats.max(initial=0) + 1)])
    # The bytes are cut wherever something goes in. A null drops what lies between two records.
    cuts = np.concatenate([lines.opens, renamed + 1, lines.closes])
    inserts = np.concatenate([np.full(n_rows, -1), n_rows + repeats, np.arange(n_rows)])
    order = np.argsort(cuts, kind="stable")
    additions = arrow.take(arrow.end_to_end(tails, prefixes), inserts[order[1:]])
    return arrow.concatenate(arrow.from_bytes(lines.data, cuts[order]), additions)


def _clashes(lines: JsonLines, fields: list[str]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where the keys with those names start, and how many prefixes each needs in its record."""

    def keys_named(name: str) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        is_name = np.array([known == name for known in lines.names], bool)
        starts = lines.key_starts[is_name[lines.key_codes]]
        rows = np.searchsorted(lines.opens, starts) - 1
        inside = (rows >= 0) & (starts < lines.closes[rows])
        return starts[inside], rows[inside]

    found = [np.empty((2, 0), np.intp)]
    for name in set(fields) & set(lines.names):
        (starts, rows), repeats = keys_named(name), 1
        while len(starts):
            is_taken = np.isin(rows, keys_named(KEPT_PREFIX * repeats + name)[1])
            found.append(np.stack(np.broadcast_arrays(starts[~is_taken], repeats)))
            starts, rows, repeats = starts[is_taken], rows[is_taken], repeats + 1
    table = np.concatenate(found, axis=1)
    return table[0], table[1]
