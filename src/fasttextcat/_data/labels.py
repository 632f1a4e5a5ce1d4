"""Users' labels, as classes and codes."""

import sys
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, compress, count

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Label, Labels, Mask
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.label_cells import may_be_printed, meaning_of
from fasttextcat._data.label_layouts import (
    ROWS,
    as_indicators,
    as_lists,
    frame_marks,
    is_binary,
    label_names,
    starts_with_vectors,
    vectors_as_lists,
)
from fasttextcat._data.matrices import rows_of_ones
from fasttextcat.errors import DataConversionWarning, InputError, as_sklearn

UNLABELLED = -1
LabelColumn = list[Labels] | Array  # an item for each row, or a 2-D array of indicators

_MAX_DEPTH = 64
_MANY_STRINGS, _SHORT_STRING_BYTES = 100, 128
_BRACKETS = list(b"[{(")  # one is in every printed list
_SETS = (*ROWS, set, frozenset)


def is_missing(value: object) -> bool:
    """Whether this is one of the ways that Python, NumPy and pandas say 'no value'."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in {"NAType", "NaTType"}


def as_label_column(y: Labels) -> LabelColumn:
    """What the labels mean, as the readers would take the same cells in a file."""
    if names := label_names(y):
        return frame_marks(y, names)
    column = as_column(y)
    if isinstance(column, np.ndarray) and (column.ndim == 2 or column.dtype.kind not in "OU"):
        return column
    if (letters := _letters_of(column)) is not None and not np.isin(letters, _BRACKETS).any():
        return column
    cells: list[Labels] = column.tolist() if isinstance(column, np.ndarray) else column
    if _needs_reading(cells):
        printed = {cell: meaning_of(cell) for cell in {x for x in cells if isinstance(x, str)}}
        cells = [printed[x] if isinstance(x, str) else meaning_of(x) for x in cells]
        if holds_label_sets(cells):
            cells = as_lists([None if is_missing(cell) else cell for cell in cells])
        column = cells
    if (marks := as_indicators(cells)) is not None:
        return marks
    if starts_with_vectors(cells):  # with some rows missing or damaged
        lists = as_lists([None if is_missing(cell) else cell for cell in cells])
        if (positions := vectors_as_lists(lists)) is not lists:
            return positions
    return column


def _letters_of(column: LabelColumn) -> Array | None:
    """[row, code point] of a long array of short strings, which NumPy can read all at once."""
    if not (isinstance(column, np.ndarray) and column.dtype.kind == "U" and column.dtype.isnative):
        return None
    if len(column) < _MANY_STRINGS or not 0 < column.itemsize <= _SHORT_STRING_BYTES:
        return None
    return np.ascontiguousarray(column).view(np.uint32).reshape(len(column), -1)


def _needs_reading(cells: list[Labels]) -> bool:
    """Whether some cells are objects, or lists in print."""
    try:
        return any(map(may_be_printed, set(cells)))
    except TypeError:
        first = next(filter(None, map(_first_item, cells)), None)
        return isinstance(first, Mapping) or dict in set(map(type, cells))


def _first_item(cell: object) -> object:
    return cell[0] if isinstance(cell, ROWS) and len(cell) else None


def as_column(y: Labels) -> LabelColumn:
    """Any column of values, such as classes or groups, with its cells as they are."""
    if y is None:
        raise InputError("This requires y to be passed, but the target y is None. Give the labels.")
    is_column = hasattr(y, "__iter__") or hasattr(y, "__array__")
    if isinstance(y, str | bytes | Mapping | set | np.generic) or not is_column:
        raise InputError(f"Expected one label per row, not a {type(y).__name__}.")
    if hasattr(y, "toarray"):
        marks = y.tocsr()
        y = (marks.astype(bool) if y.shape[-1] > 1 and is_binary(marks.data) else marks).toarray()
    elif hasattr(y, "to_list") and str(getattr(y, "dtype", None)) in ("int64", "bool"):
        y = np.asarray(y)  # a pandas column of these types has no missing values
    elif hasattr(y, "to_pylist") and not hasattr(y, "column_names"):
        return list(y.to_pylist())
    elif hasattr(y, "to_list"):
        return list(y.to_list())
    if not hasattr(y, "__array__"):
        return y if isinstance(y, list) else list(y)
    column = np.asarray(y)
    if column.dtype.kind in "mM":  # the finest would come back as plain integers
        raise InputError(f"Unknown label type: {column.dtype}. Convert the labels with str().")
    if column.ndim == 1 and getattr(y, "mask", None) is not None and isinstance(y, np.ndarray):
        return list(y.tolist())  # a masked label is missing
    if column.ndim == 2 and column.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. It was flattened."
        warnings.warn(message, as_sklearn(DataConversionWarning), stacklevel=5)
        return column.ravel()
    if column.ndim == 1 or (column.ndim == 2 and is_binary(column)):
        return column
    if column.ndim == 2 and column.dtype.kind in "OU":
        return list(column.tolist())
    raise InputError(
        f"Labels of shape {column.shape} are neither a column nor a matrix of 0 and 1."
    )


def holds_label_sets(column: LabelColumn) -> bool:
    if isinstance(column, np.ndarray) and column.dtype != object:
        return column.ndim == 2
    return any(issubclass(kind, _SETS) for kind in set(map(type, column)))


def encode_labels(column: LabelColumn) -> tuple[Array, Codes]:
    """The sorted classes, in the labels' own type, and each label's position among them."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "biu":
        return _encode_integers(column)
    if (letters := _letters_of(column)) is not None and (found := _encode_by_hash(column, letters)):
        return found
    labels: Sequence[Labels] = column.tolist() if isinstance(column, np.ndarray) else column
    are_strings = isinstance(column, np.ndarray) and column.dtype.kind == "U"
    kinds = {str} if are_strings else set(map(type, labels))
    # True equals 1, so a bool among other labels needs its type to tell it apart.
    tagged = len(kinds) > 1 and bool(kinds & {bool, np.bool_})
    keys = [(isinstance(x, bool | np.bool_), x) for x in labels] if tagged else labels
    number_of: defaultdict[Labels, int] = defaultdict(count().__next__)  # in the order of coming
    try:
        numbers = np.fromiter(map(number_of.__getitem__, keys), np.intp, len(keys))
    except TypeError as error:
        raise InputError(f"A label must be a string, a number or a bool ({error}).") from error
    distinct: list[Labels] = [_plain(key[1] if tagged else key) for key in number_of]
    known = [number for number, label in enumerate(distinct) if label is not None]
    known.sort(key=(distinct if kinds == {str} else list(map(_rank, distinct))).__getitem__)
    code_by_number = np.full(len(distinct), UNLABELLED, np.int32)
    code_by_number[known] = np.arange(len(known))
    codes = code_by_number[numbers]
    values = [distinct[number] for number in known]
    if isinstance(column, np.ndarray) and column.dtype.kind in "Uf":
        return np.array(values, column.dtype), codes
    return class_array(values), codes


def label_set_rows(column: LabelColumn) -> tuple[Array, Rows, Mask]:
    """The classes, each row's codes, and the rows that have no list of labels at all."""
    missing = np.zeros(len(column), bool)
    if isinstance(column, np.ndarray) and column.ndim == 2:
        marks = rows_of_ones(np.count_nonzero(column, axis=1), column.nonzero()[1], column.shape[1])
        return np.arange(marks.n_terms), marks, missing
    lists = column
    if others := {kind for kind in set(map(type, column)) if not issubclass(kind, _SETS)}:
        missing = np.fromiter(map(others.__contains__, map(type, column)), bool, len(column))
        for row in np.flatnonzero(missing).tolist():
            if not is_missing(label := column[row]):
                raise InputError(
                    f"Row {row} has the single label {label!r} but other rows have lists of "
                    f"labels. For multi-label data give a list in every row, such as [{label!r}]."
                )
        lists = list(compress(column, ~missing))
    classes, codes = encode_labels(list(chain.from_iterable(lists)))
    if UNLABELLED in codes:
        raise InputError("A list of labels holds a missing value. Use [] for a row with no labels.")
    sizes = np.zeros(len(column), np.int64)
    sizes[~missing] = np.fromiter(map(len, lists), np.int64, len(lists))
    return classes, as_sets(rows_of_ones(sizes, codes, len(classes))), missing


def encode_label_sets(column: LabelColumn) -> tuple[Array, Codes, Rows]:
    """The classes, each row's position among the distinct label sets, and those sets' codes."""
    classes, rows, missing = label_set_rows(column)
    present, content = np.flatnonzero(~missing), rows.indices.tobytes()
    starts, stops = ((4 * rows.indptr[at]).tolist() for at in (present, present + 1))
    first_row: dict[bytes, int] = {}
    sets = map(content.__getitem__, map(slice, starts, stops))
    firsts = np.fromiter(map(first_row.setdefault, sets, present.tolist()), np.int64, len(present))
    codes = np.full(len(column), UNLABELLED, np.int32)
    distinct, codes[present] = _encode_integers(firsts)
    return classes, codes, rows.take(distinct)


def as_sets(codes: Rows) -> Rows:
    """Rows of ones in which each row's codes come once, and rise."""
    distinct = csr.canonical(codes)
    return distinct.with_data(np.ones_like(distinct.data))


def class_array(values: list[Labels]) -> Array:
    """An array that gives each class back in its own type."""
    kinds = set(map(type, values))
    if kinds in ({bool}, {float}) or (kinds == {int} and max(map(abs, values)) < 2**63):
        return np.array(values)
    return np.array(values, object)


def label_lists(classes: Array, chosen: Rows) -> list[list[Labels]]:
    """For each row of class codes, its labels."""
    labels, starts = classes[chosen.indices].tolist(), chosen.indptr.tolist()
    return list(map(labels.__getitem__, map(slice, starts, starts[1:])))


def as_label_sets(classes: Array, chosen: Rows, as_matrix: bool) -> Labels:
    """Multi-label answers in the form that the labels had: lists, or a matrix of 0 and 1."""
    return chosen.to_dense().astype(bool).astype(int) if as_matrix else label_lists(classes, chosen)


def _encode_by_hash(column: LabelColumn, letters: Array) -> tuple[Array, Codes] | None:
    """None if two strings share a hash."""
    factors = np.uint64(0x9E3779B97F4A7C15) ** np.arange(letters.shape[1], dtype=np.uint64)
    hashes, numbers = np.unique(letters @ factors, return_inverse=True)
    examples = np.empty(len(hashes), np.intp)
    examples[numbers] = np.arange(len(letters))
    if (letters[examples[numbers]] != letters).any():
        return None
    classes, ranks = np.unique(np.asarray(column)[examples], return_inverse=True)
    return classes, ranks.astype(np.int32)[numbers]


def _encode_integers(values: Array) -> tuple[Array, Codes]:
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 1)
    if high - low > 4 * len(values) or high >= 2**63:
        distinct, positions = np.unique(values, return_inverse=True)
        return distinct, positions.astype(np.int32)
    offsets = values.astype(np.int64, copy=False) - low  # a table spares the sort
    found = np.zeros(high - low + 1, bool)
    found[offsets] = True
    codes = np.cumsum(found, dtype=np.int32) - 1
    return (np.flatnonzero(found) + low).astype(values.dtype), codes[offsets]


def _plain(label: object) -> Label | None:
    if type(label) is str:
        return sys.intern(label)
    if is_missing(label):
        return None
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, float) and not label.is_integer():
        raise InputError(
            f"Unknown label type: {label!r} is continuous. "
            "Classes are strings, whole numbers or bools; convert the labels with str()."
        )
    if not isinstance(label, str | int | float):
        raise InputError(
            f"Unknown label type: {label!r} is a {type(label).__name__}. "
            "Classes are strings, whole numbers or bools."
        )
    return sys.intern(label) if type(label) is str else label


def _rank(label: Labels) -> tuple[bool, Labels, bool]:
    return isinstance(label, str), label, isinstance(label, bool)


def ancestors(label: Label, separator: str) -> list[str]:
    """The paths above a label, from the top down. An empty step, as in "a//b", makes no level."""
    if not isinstance(label, str):
        return []
    steps = label.split(separator)
    ends = [place + 1 for place, step in enumerate(steps) if step]
    if len(ends) > _MAX_DEPTH:
        raise InputError(
            f"The label {label[:60]!r}... has {len(ends):,} levels, and the limit is {_MAX_DEPTH}. "
            f"Check that separator={separator!r} is right."
        )
    return [separator.join(steps[:end]) for end in ends[:-1]]


def check_separator(separator: object) -> None:
    if not (isinstance(separator, str) and separator):
        raise InputError(f"separator must be a string such as '/', not {separator!r}.")


def code_of(label: object, classes: Array) -> int:
    known = classes.tolist()
    if label not in known:
        raise InputError(f"{label!r} is not one of the model's classes: {known!r:.300}")
    return int(known.index(label))
