"""Users' columns of texts, as the kernels take them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from fasttextcat._base.arrays import Array
from fasttextcat._base.inputs import TextsLike
from fasttextcat._core.text import texts as kernel
from fasttextcat._core.text.joining import join
from fasttextcat._core.text.texts import Texts
from fasttextcat._data.cells import Column, Values, as_chunked, is_arrow, stack_values
from fasttextcat._data.labels import is_missing
from fasttextcat._data.tables import columns_of, is_record, is_table, text_column_of, with_kinds
from fasttextcat.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

# An iterable of str or of token lists; a NumPy, pandas, Polars or Arrow column; or a `Table`.
TextInput = Any

_ROWS_CHECKED = 100
_UNEVEN_FIELDS = "The text fields have different numbers of rows."


@dataclass(frozen=True)
class Batched:
    """A stream of whole columns, or of dicts of them with these fields, to be tokenized in turn."""

    columns: Iterable[TextInput]
    fields: list[str] | None = None


class FieldTexts:
    """The columns of a table, kept apart: texts, and perhaps categories and numbers."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.columns = {
            name: x if isinstance(x, Values) else _as_column(x, name) for name, x in columns.items()
        }
        if len(set(map(len, self.columns.values()))) > 1:
            raise InputError(_UNEVEN_FIELDS)

    @property
    def parts(self) -> dict[str, Texts]:
        return {name: x for name, x in self.columns.items() if isinstance(x, Texts)}

    @property
    def values(self) -> dict[str, Values]:
        return {name: x for name, x in self.columns.items() if not isinstance(x, Texts)}

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, rows: slice | Array) -> FieldTexts:
        return FieldTexts({name: column[rows] for name, column in self.columns.items()})

    def to_list(self) -> list[dict[str, object]]:
        rows = zip(*(column.to_list() for column in self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]


AnyTexts = TextsLike | Batched


def as_texts(column: TextInput, fields: list[str] | None = None, separator: str = "\n") -> Texts:
    """The column's texts, uncopied. A table's fields of text are joined, in the given order."""
    if isinstance(column, Texts):
        return column
    if not has_fields(column, fields):
        return _as_column(column)
    if fields is None and not isinstance(column, FieldTexts):
        fields = text_column_of(column)
    parts = list(as_field_texts(column, fields).parts.values())
    return join(parts, separator.encode()) if len(parts) > 1 else parts[0]


def as_field_texts(table: TextInput, fields: list[str] | None = None) -> FieldTexts:
    """These columns of a table, or all of them. Any that has no kind yet must be text."""
    return FieldTexts(named_columns(table, fields))


def as_training_texts(texts: TextInput, takes_values: bool = True) -> TextInput:
    """A table as `FieldTexts`, with the kind that each column shows. Anything else as it is."""
    if isinstance(texts, Iterator):
        first = list(islice(texts, 1))
        texts = [*first, *texts] if is_table(first) else chain(first, texts)
    if isinstance(texts, FieldTexts) or not is_table(texts):
        return texts
    return FieldTexts(with_kinds(columns_of(texts)) if takes_values else columns_of(texts))


def named_columns(table: TextInput, fields: list[str] | None = None) -> dict[str, Column]:
    if isinstance(table, FieldTexts):
        table = table.columns
    return columns_of(table.to_dict() if _is_frame_row(table, fields) else table, fields)


def as_strings(column: TextInput) -> list[str]:
    """Each text as the one str that the model reads. Ready-made tokens are joined by spaces."""
    texts = as_texts(column).to_list()
    return [text if isinstance(text, str) else " ".join(text) for text in texts]


def text_batches(
    column: TextInput, size: int, fields: list[str] | None = None
) -> Iterator[TextInput]:
    """The texts in runs of up to `size`, without holding more of an iterator than that."""
    if not has_fields(column, fields):
        _check_is_column(column)
        yield from _runs(column, size)
        return
    if fields is None and not isinstance(column, FieldTexts):
        fields = text_column_of(column)
    named = named_columns(column, fields)
    for runs in zip_longest(*(_runs(part, size) for part in named.values())):
        if any(run is None for run in runs):
            raise InputError(_UNEVEN_FIELDS)
        yield dict(zip(named, runs, strict=True))


def stack_texts(columns: list[TextInput]) -> Texts | FieldTexts:
    """Columns, or tables, one after another."""
    if not has_fields(columns[0]):
        return kernel.concatenate(list(map(as_texts, columns)))
    tables, stacked = list(map(as_field_texts, columns)), dict[str, Column]()
    for name in tables[0].columns:
        if name in tables[0].parts:
            stacked[name] = kernel.concatenate([table.parts[name] for table in tables])
        else:
            stacked[name] = stack_values([table.columns[name] for table in tables])
    return FieldTexts(stacked)


def take_rows(inputs: TextInput, rows: Array) -> TextInput:
    """These rows of texts, of tokenized texts or of a matrix."""
    return inputs.take(rows) if hasattr(inputs, "take") else inputs[rows]


def one_text(text: object) -> TextInput:
    """A column of one text, which may be a record or a table of one row."""
    if isinstance(text, Mapping) or (hasattr(text, "iloc") and not is_table(text)):
        return {name: [field] for name, field in text.items()}  # type: ignore[attr-defined]
    if is_record(text) or type(text) in (str, list, tuple) or not is_table(text):
        return [text]
    if (n_rows := len(next(iter(columns_of(text).values())))) != 1:
        raise InputError(f"Expected one text, but this table has {n_rows:,} rows. Pass one row.")
    return text


def shown(text: object) -> str:
    """One text, or a record's fields joined by newlines, as an explanation's spans count it."""
    if isinstance(text, Mapping):
        return "\n".join(map(shown, text.values()))
    return as_strings([text])[0] if isinstance(text, list) or text is None else str(text)


def has_fields(column: TextInput, fields: list[str] | None = None) -> bool:
    return isinstance(column, FieldTexts) or is_table(column) or _is_frame_row(column, fields)


def text_fields(column: TextInput) -> list[str] | None:
    """The names of a table's columns, other than those known to be categories or numbers."""
    if isinstance(column, Batched):
        return column.fields
    if not has_fields(column):
        return None
    return [name for name, x in named_columns(column).items() if not isinstance(x, Values)]


def _is_frame_row(column: TextInput, fields: list[str] | None) -> bool:
    """pandas gives a row as a series, whose index has the names of the columns."""
    if not (fields and hasattr(column, "iloc") and column.ndim == 1):
        return False
    return column.index.dtype.kind == "O" and all(field in column.index for field in fields)


def _runs(column: Column, size: int) -> Iterator[Column]:
    if is_arrow(column):
        column = as_chunked(column)
    elif not isinstance(column, Texts | Values | np.ndarray):
        _check_is_column(column)
        stream = iter(column)
        yield from iter(lambda: list(islice(stream, size)), [])
        return
    yield from (column[start : start + size] for start in range(0, len(column), size))


def _as_column(column: Column, field: str | None = None) -> Texts:
    if isinstance(column, Texts):
        return column
    try:
        _check_is_column(column)
        if is_arrow(column):
            chunks = as_chunked(column).chunks
            return kernel.concatenate([_from_arrow_chunk(chunk) for chunk in chunks if len(chunk)])
        items = column.tolist() if hasattr(column, "tolist") else list(column)
        if items and type(items[0]) is not str:
            if field is None and is_table(items):
                return as_texts(items)
            _check_are_tokens(items[:_ROWS_CHECKED])
        return kernel.from_list(items, _convert)
    except InputError as error:
        raise (InputError(f"In the field {field!r}: {error}") if field else error) from None


def _check_is_column(column: TextInput) -> None:
    if isinstance(column, str | bytes):
        raise InputError(
            "Expected a collection of texts, but got one string. Pass a list such as [text]; "
            "classify and explain take one text."
        )
    if isinstance(column, set | frozenset):
        raise InputError("A set of texts has no order to match labels or answers by. Pass a list.")
    if hasattr(column, "columns") or getattr(column, "ndim", 1) != 1:
        raise InputError(
            f"Expected one column of texts, but got a whole {type(column).__name__} or matrix. "
            "Pass one column, or a data frame or a dict that names the columns."
        )
    if not (isinstance(column, Iterable | Texts) or is_arrow(column)):
        raise InputError(f"Expected a collection of texts, not {type(column).__name__}.")


def _check_are_tokens(items: list[Any]) -> None:
    """The rows of a table without its names look like lists of ready-made tokens."""
    if len(items) < 2 or not all(isinstance(item, list | tuple | np.ndarray) for item in items):
        return
    n_phrased = sum(any(isinstance(x, str) and " " in x.strip() for x in item) for item in items)
    if len(set(map(len, items))) == 1 and 2 * n_phrased > len(items):
        raise InputError(
            f"A list stands for a text's tokens, but {items[0]!r:.80} looks like a row of whole "
            "texts. Pass the strings themselves, or a data frame or a dict of named columns."
        )


def _convert(item: object, row: int) -> str | bytes:
    if isinstance(item, str):
        return str.__str__(item)
    if is_missing(item):
        return ""
    if isinstance(item, list | tuple | np.ndarray) and all(isinstance(t, str) for t in item):
        return "".join(token.replace("\0", " ") + "\0" for token in item).encode(errors="replace")
    remedy = "Decode it first." if isinstance(item, bytes) else "Convert it with str()."
    if isinstance(item, Mapping):
        remedy = "Give every text as a record, or none."
    raise InputError(f"Text {row} is {type(item).__name__} ({item!r:.40}), not str. {remedy}")


def _from_arrow_chunk(chunk: pa.Array) -> Texts:
    kind, first, size = str(chunk.type), chunk.offset, len(chunk)
    if kind not in ("string", "large_string", "string_view"):
        return kernel.from_list(chunk.to_pylist(), _convert)
    bitmap, places, *data = (np.frombuffer(buffer or b"", np.uint8) for buffer in chunk.buffers())
    valid = np.ones(size, np.uint8)
    if chunk.null_count:
        valid = np.unpackbits(bitmap[first // 8 :], count=first % 8 + size, bitorder="little")
        valid = valid[first % 8 :]
    if kind == "string_view":
        return kernel.from_views(places[16 * first : 16 * (first + size)], data, valid)
    width = 4 if kind == "string" else 8
    offsets = places[width * first : width * (first + size + 1)].view(f"i{width}")
    texts = kernel.from_offsets(offsets, data[0])
    if chunk.null_count:
        texts.sizes[valid == 0] = 0
    return texts
