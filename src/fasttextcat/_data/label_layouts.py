"""What only a whole column of labels shows: vectors of 0 and 1, named columns, joined labels."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Array, Labels
from fasttextcat._data.label_cells import as_mark, bare_list
from fasttextcat.errors import InputError

ROWS = (list, tuple, np.ndarray)

_ROWS_LOOKED_AT = 100
_SEPARATORS = ("|", ";", "#", ",", "\n")
_RARE_SEPARATORS = ("/", "+", "&", " ")  # which single labels often hold
_JOINED_MARKS = re.compile(r"[01]([ ,;|]) ?[01](?:\1 ?[01])*")
_MARKS: set[object] = {0, 1, "0", "1"}


def is_binary(values: Array) -> bool:
    try:
        return values.dtype == bool or bool(((values == 0) | (values == 1)).all())
    except TypeError:  # pandas' NA is neither equal nor unequal
        return False


def as_indicators(rows: Sequence[Any]) -> Array | None:
    """The rows as a matrix, if they are vectors of 0 and 1 and not lists of the labels 0 and 1."""
    if not rows or not _may_be_vector(rows[0]):
        return None
    try:
        matrix = np.array(rows)
        if matrix.dtype.kind in "OU":
            matrix = matrix.astype(float)
    except (TypeError, ValueError):  # rows of unequal length, or with lists inside
        return None
    if matrix.dtype.kind not in "biuf" or not is_binary(matrix):
        return None
    is_one_pair = matrix.shape[1] == 2 and matrix[0].sum() == 1 and (matrix == matrix[0]).all()
    return None if is_one_pair else matrix


def _may_be_vector(row: object) -> bool:
    try:
        return isinstance(row, ROWS) and len(row) > 1 and set(row) <= _MARKS
    except TypeError:  # there are lists inside
        return False


def as_lists(cells: Sequence[object]) -> list[Any]:
    """Cells of which some are lists, all as lists. An empty one stays None."""
    return [
        cell if cell is None or isinstance(cell, ROWS) else bare_list(cell) or [cell]
        for cell in cells
    ]


def vectors_as_lists(rows: list[Any]) -> list[Any]:
    """Vectors of 0 and 1 as the positions of their ones. Other lists, and empty rows, stay."""
    filled = (row for row in rows if row is not None and len(row) and row[0] != "")
    start = list(islice(filled, _ROWS_LOOKED_AT))
    vectors = list(filter(_may_be_vector, start))
    if 2 * len(vectors) < len(start) or not vectors:
        return rows
    if as_indicators(everything := [*start, *filled]) is not None:
        return [
            row if row is None else [i for i, x in enumerate(row) if float(x or 0)] for row in rows
        ]
    width = len(model := max(vectors, key=len))
    odd = (row for row in everything if len(row) != width or not _may_be_vector(row))
    if width > 2 and (row := next(odd, None)) is not None:
        raise InputError(
            f"The labels are vectors of 0 and 1, such as {model!r:.60}, but one is "
            f"{row!r:.60}. Give each vector a 0 or a 1 for each of the {width:,} labels."
        )
    return rows


def starts_with_vectors(cells: Sequence[object]) -> bool:
    return any(map(_may_be_vector, cells[:_ROWS_LOOKED_AT]))


def label_names(labels: Labels) -> list[str] | None:
    """The names of a frame's columns, if it has one for each of several labels."""
    names = getattr(labels, "column_names", None)
    if names is None and len(getattr(labels, "shape", ())) == 2:
        names = getattr(labels, "columns", None)
    if names is None or len(names) < 2 or not all(isinstance(name, str) for name in names):
        return None
    if len(set(names)) < len(names):
        raise InputError(f"Two columns of labels have one name: {list(names)!r:.200}. Rename one.")
    return list(map(str, names))


def frame_marks(frame: Labels, names: list[str]) -> Array:
    """[row, label] of a frame with a column for each label. Beside an "x", a blank is 0."""
    marks, has_zeros, with_gaps = np.empty((len(frame), len(names)), bool), False, []
    for place, name in enumerate(names):
        column = np.asarray(frame[name])
        if column.dtype.kind in "biuf" and is_binary(column):
            marks[:, place] = column
            has_zeros |= not column.all()
            continue
        cells = column.astype(str).tolist()
        meaning = {cell: as_mark(cell, name) for cell in dict.fromkeys(cells)}
        marks[:, place] = np.fromiter(map(meaning.__getitem__, cells), bool, len(cells))
        has_zeros |= False in meaning.values()
        if None in meaning.values():
            with_gaps.append(name)
    if has_zeros and with_gaps:
        raise InputError(
            f"The label {with_gaps[0]!r} has missing values in a frame of 0 and 1. "
            "Fill them, or drop those rows."
        )
    return marks


def joined_label(
    labels: Iterable[object], known: Collection[object] = (), *, surely: bool = False
) -> tuple[str, str] | None:
    """A label such as `billing#shipping` that seems to be several, and what divides them.

    With `surely`, one label such as `Science Fiction` or `News/Sports` is not enough.
    """
    texts = [label for label in labels if isinstance(label, str) and label not in known]
    everything = "".join(texts)
    alone = {str(label).strip().lower() for label in (*texts, *known)}
    for separator in filter(everything.__contains__, _SEPARATORS + _RARE_SEPARATORS):
        split = {text: _parts(text, separator) for text in texts if separator in text.strip()}
        split = {text: parts for text, parts in split.items() if len(parts) > 1}
        joined = [text for text, parts in split.items() if alone.issuperset(parts)]
        if separator in _SEPARATORS:
            if joined:
                return joined[0], separator
            # Unlike the steps of a path, joined labels come first in one cell and later in another.
            firsts = alone | {parts[0] for parts in split.values()}
            later = Counter(part for parts in split.values() for part in parts[1:])
            firsts |= {x for x, n in later.items() if n > 1 and not firsts.isdisjoint(later)}
            joined = [text for text, parts in split.items() if firsts.issuperset(parts)]
        if 2 * len(joined) >= len(split) and len(joined) > (surely and separator in "/ "):
            return joined[0], separator
    vectors = list(map(_JOINED_MARKS.fullmatch, texts))
    return (texts[0], vectors[0][1]) if vectors and vectors[0] and all(vectors) else None


def _parts(label: str, separator: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, label.lower().split(separator)))))
