"""A table's columns that are not text: categories and numbers."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Doubles
from fasttextcat._data.labels import is_missing
from fasttextcat._data.numbers import read_numbers
from fasttextcat.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

Column = Any  # an iterable, or a NumPy, pandas, Polars or Arrow column

MISSING = ""  # the key of a category that is not given
_WHOLE_AS_FRACTION = re.compile(r"(-?\d+)(?:\.0+|,00?)")


Reject = Callable[[int, str], None]


def _stop(row: int, problem: str) -> None:
    raise InputError(f"In row {row:,}, the column {problem}")


@dataclass(frozen=True)
class Categories:
    """Each row's place among some keys, which may repeat."""

    keys: Sequence[str]
    codes: Codes

    @staticmethod
    def of(column: Column, name: str) -> "Categories":
        if isinstance(column, Categories):
            return column
        cells, codes = _distinct(column, name)
        return Categories(list(map(_key, cells)), codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Array) -> "Categories":
        return Categories(self.keys, self.codes[rows])

    def to_list(self) -> list[str | None]:
        return [self.keys[code] or None for code in self.codes.tolist()]

    def identities(self) -> Array:
        """A number for each row, which is the same for the same value."""
        return np.unique(np.array(self.keys, object), return_inverse=True)[1][self.codes]


@dataclass(frozen=True)
class Numbers:
    values: Doubles  # NaN where there is none
    decimal_mark: str | None = None  # as they were typed

    @staticmethod
    def of(
        column: Column, name: str, usual_mark: str | None = None, reject: Reject = _stop
    ) -> "Numbers":
        """`reject` is given the row of each cell that is no number, and the reason."""
        if isinstance(column, Numbers):
            return column
        if (plain := _plain_numbers(column, usual_mark == ".")) is not None:
            return Numbers(plain, usual_mark)
        cells, codes = _distinct(column, name)
        numbers, mark, problems = read_numbers(cells, usual_mark)
        for row in np.flatnonzero(np.isin(codes, list(problems))).tolist() if problems else ():
            reject(row, f"{name!r} has {cells[codes[row]]!r:.60}, {problems[codes[row]]}")
        return Numbers(numbers[codes], mark)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Array) -> "Numbers":
        return replace(self, values=self.values[rows])

    def to_list(self) -> list[float | None]:
        return [None if value != value else value for value in self.values.tolist()]

    def identities(self) -> Array:
        return np.unique(self.values, return_inverse=True)[1]


Values = Categories | Numbers


def stack_values(parts: Sequence[Any]) -> Values:
    """Columns of one kind, one after another."""
    if isinstance(parts[0], Numbers):
        marks = (part.decimal_mark for part in parts if part.decimal_mark)
        return Numbers(np.concatenate([part.values for part in parts]), next(marks, None))
    places: dict[str, int] = {}
    moves = ([places.setdefault(key, len(places)) for key in part.keys] for part in parts)
    codes = [np.array(move, np.int32)[part.codes] for move, part in zip(moves, parts, strict=True)]
    return Categories(list(places), np.concatenate(codes))


def is_arrow(column: Column) -> bool:
    if hasattr(column, "iloc"):  # pandas would convert a column of Python objects, or refuse it
        return hasattr(column.array, "_pa_array")
    return hasattr(column, "__arrow_c_stream__") or hasattr(column, "__arrow_c_array__")


def as_chunked(column: Column) -> "pa.ChunkedArray":
    import pyarrow as pa

    if isinstance(column, pa.Array):
        return pa.chunked_array([column])
    if str(getattr(column, "dtype", "")).startswith(("Categorical", "Enum")):
        return pa.chunked_array([column.to_arrow()])  # Polars 1.20 streams the codes alone
    if hasattr(column, "__arrow_c_stream__") and not hasattr(column, "iloc"):
        return pa.chunked_array(column)
    array = pa.array(column)  # which has chunks after `pandas.concat`
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def as_list(column: Column) -> list[object]:
    if is_arrow(column):
        return as_chunked(column).to_pylist()
    for method in "tolist", "to_list":
        if hasattr(column, method):
            return getattr(column, method)()
    return list(column)


def _plain_numbers(column: Column, may_parse: bool) -> Doubles | None:
    """The column's numbers, if they need no look at each cell."""
    if isinstance(kind := getattr(column, "dtype", None), np.dtype) and kind.kind in "biuf":
        return np.asarray(column, np.float64)
    if type(column) is list and set(map(type, column)) <= {int, float, type(None)}:
        with suppress(OverflowError):
            return np.array(column, np.float64)
    if not is_arrow(column):
        return None
    import pyarrow as pa

    kind = (column := as_chunked(column)).type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or (may_parse and kind == "string"):
        with suppress(pa.ArrowInvalid):
            floats = column.cast(pa.float64(), safe=False).combine_chunks()
            return np.asarray(floats if floats.null_count else np.from_dlpack(floats), np.float64)
    return None


def _distinct(column: Column, name: str) -> tuple[list[object], Codes]:
    """The column's different cells, and each row's place among them."""
    if is_arrow(column) and len(column := as_chunked(column)):
        import pyarrow as pa

        if not (pa.types.is_nested(column.type) or pa.types.is_null(column.type)):
            encoded = column.combine_chunks()
            if not pa.types.is_dictionary(column.type):
                encoded = encoded.dictionary_encode(null_encoding="encode")
            cells, codes = [*encoded.dictionary.to_pylist(), None], encoded.indices
            codes = codes.cast(pa.int32()).fill_null(len(cells) - 1) if codes.null_count else codes
            return cells, np.from_dlpack(codes).astype(np.int32, copy=False)
    listed = as_list(column)
    try:
        places = {cell: place for place, cell in enumerate(dict.fromkeys(listed))}
    except TypeError:
        raise InputError(f"The column {name!r} must have one value a row, not several.") from None
    return list(places), np.fromiter(map(places.__getitem__, listed), np.int32, len(listed))


def _key(cell: object) -> str:
    """One spelling for what frames, files and typists make of a value."""
    if is_missing(cell):
        return MISSING
    key = normalize("NFKC", str(cell)).casefold().encode(errors="replace").decode()
    key = " ".join(key.split())
    return whole[1] if (whole := _WHOLE_AS_FRACTION.fullmatch(key)) else key
