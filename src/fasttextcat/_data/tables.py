"""Data frames, records and dicts as named columns, and what kind of column each is."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from itertools import chain
from typing import Any

import numpy as np

from fasttextcat._data.cells import (
    Categories,
    Column,
    Numbers,
    Values,
    as_chunked,
    as_list,
    is_arrow,
)
from fasttextcat._data.labels import is_missing
from fasttextcat._data.numbers import NUMBER_TYPES, read_numbers
from fasttextcat.errors import InputError

Table = Any  # a pandas, Polars or Arrow table; a dict of columns; a list of records; or one record

_SAMPLE = 5000  # the rows that decide a column's kind
_SHORT_WORDS, _SHORT_CHARACTERS = 4, 40
_FEW_AMOUNTS = 5
_CATEGORY_TYPES = ("categor", "enum", "dictionary")


def is_record(item: object) -> bool:
    """Whether this is one row with names, such as a dict or a named tuple."""
    return isinstance(item, Mapping) or hasattr(item, "_asdict") or hasattr(item, "asDict")


def is_table(table: Table) -> bool:
    if type(table) is list or type(table) is tuple:
        return bool(table) and type(table[0]) is not str and is_record(table[0])
    if getattr(getattr(table, "dtype", None), "char", None) == "O" and table.ndim == 1:
        return isinstance(next(iter(table), None), Mapping)
    return is_record(table) or _column_names(table) is not None


def columns_of(table: Table, fields: Sequence[str] | None = None) -> dict[str, Column]:
    """These columns of a table, in this order, or all of them."""
    if (names := _column_names(table)) is None and not is_record(table):
        records = list(map(_as_dict, table))
        names = list(dict.fromkeys(chain.from_iterable(records)))
        wanted = _chosen(names, fields)
        return {field: [one.get(name) for one in records] for field, name in wanted.items()}
    if names is not None:
        return {field: table[name] for field, name in _chosen(names, fields).items()}
    table = _as_dict(table)
    found = {field: table[name] for field, name in _chosen(list(table), fields).items()}
    is_one_row = all(isinstance(x, (str, *NUMBER_TYPES)) or is_missing(x) for x in found.values())
    return {field: [cell] for field, cell in found.items()} if is_one_row else found


def text_column_of(table: Table) -> list[str] | None:
    """The column to read for a model that knows no names. A dict gives all that it has."""
    if isinstance(table, Mapping):
        return None
    if len(names := list(columns_of(table))) > 1 and "text" not in names:
        raise InputError(
            f"The model was trained on one column of texts, and this table has {names!r:.300}. "
            "Pass the one with the texts."
        )
    return names if len(names) == 1 else ["text"]


def with_kinds(columns: dict[str, Column]) -> dict[str, Column]:
    """The columns, with those that are not text made into `Categories` or `Numbers`.

    A column's type decides. Beside a text, so do a few short strings that come again and again.
    """
    columns = {name: list(x) if isinstance(x, Iterator) else x for name, x in columns.items()}
    samples = {name: _sample(column) for name, column in columns.items()}
    kinds = {name: _kind(name, column, samples[name]) for name, column in columns.items()}
    if None not in kinds.values():
        strings = [
            name for name, cells in samples.items() if all(isinstance(x, str) for x in cells)
        ]
        if not strings:
            raise InputError(
                f"None of the columns {list(columns)!r:.300} holds texts. Give at least one."
            )
        kinds[max(strings, key=lambda name: len("".join(map(str, samples[name]))))] = None
    return {
        name: columns[name] if kind is None else kind.of(columns[name], name)
        for name, kind in kinds.items()
    }


def check_labels_are_apart(table: Table, labels: Column) -> None:
    """A model that is given its answers would look perfect, and be useless."""
    name = getattr(labels, "name", None)
    if name in (_column_names(table) or ()) and as_list(table[name]) == as_list(labels):
        raise InputError(f"The labels, {name!r}, are also a column of the table. Leave that out.")


def _kind(name: str, column: Column, cells: list[Any]) -> type[Categories | Numbers] | None:
    """None for texts."""
    if isinstance(column, Values):
        return type(column)
    if all(isinstance(cell, bool | np.bool_) for cell in cells):
        return Categories
    kind = column.dtype if hasattr(column, "dtype") else getattr(column, "type", "")
    is_declared = str(kind).lower().startswith(_CATEGORY_TYPES)
    if is_declared and not any(isinstance(cell, str) for cell in cells):
        return Categories
    if all(isinstance(cell, NUMBER_TYPES) for cell in cells) or (
        not is_declared and _are_amounts(cells)
    ):
        return Numbers
    if any(isinstance(cell, list | tuple | np.ndarray | bytes) for cell in cells):
        return None
    if odd := [cell for cell in cells if not isinstance(cell, (str, *NUMBER_TYPES))]:
        raise InputError(
            f"The column {name!r} holds {type(odd[0]).__name__} values, such as {odd[0]!r:.60}. "
            "Leave it out, or make texts, categories or numbers of it."
        )
    distinct = set(map(str, cells))
    is_few = len(distinct) <= min(len(cells) / 2, 4 * len(cells) ** 0.5)
    n_short = sum(len(x) <= _SHORT_CHARACTERS and len(x.split()) <= _SHORT_WORDS for x in distinct)
    return Categories if (is_few or is_declared) and n_short >= 0.9 * len(distinct) else None


def _are_amounts(cells: list[Any]) -> bool:
    """Numbers as people type them. Strings of digits alone may be codes, such as postcodes."""
    if all(isinstance(cell, str) and cell.strip().isdigit() for cell in cells):
        return False
    if read_numbers(cells[:20], ".")[2]:
        return False
    numbers, _, problems = read_numbers(cells, ".")
    return not problems and len(np.unique(numbers)) > _FEW_AMOUNTS


def _sample(column: Column) -> list[Any]:
    """Some cells from all along the column, other than missing ones."""
    step = len(column) // _SAMPLE + 1 if isinstance(column, Sized) else 1
    if is_arrow(column):
        column = as_chunked(column)
        starts = range(0, len(column), 50 * step)
        cells = [cell for start in starts for cell in column.slice(start, 50).to_pylist()]
    else:
        cells = as_list(column)[::step]
    return [x for x in cells if not is_missing(x) and (not isinstance(x, str) or x.strip())]


def _column_names(table: Table) -> list[object] | None:
    if hasattr(table, "column_names"):
        return list(table.column_names)
    if hasattr(table, "columns") and hasattr(table, "__len__"):
        return list(table.columns)
    names = table.dtype.names if isinstance(table, np.ndarray) else None
    return names and list(names)


def _as_dict(record: Any) -> Mapping[object, object]:
    if not is_record(record):
        raise InputError(f"Some texts are records, but one is {record!r:.60}. Give all one form.")
    if isinstance(record, Mapping):
        return record
    return record.asDict() if hasattr(record, "asDict") else record._asdict()


def _chosen(names: list[object], fields: Sequence[str] | None) -> dict[str, object]:
    found = list(map(str, names))
    if not found or not set(found) >= set(fields or ()):
        raise InputError(
            f"Expected the fields {list(fields or ()) or '(any)'}, but got {found!r:.300}. "
            "A field with no value must be there too, as None."
        )
    if twice := [field for field in fields or found if found.count(field) > 1]:
        raise InputError(f"The table has two columns named {twice[0]!r}. Rename or drop one.")
    return {field: names[found.index(field)] for field in fields or found}
