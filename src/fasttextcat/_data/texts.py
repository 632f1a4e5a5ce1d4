"""Users' columns of texts, as the kernels take them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from fasttextcat._base.arrays import Array
from fasttextcat._core.text import texts as kernel
from fasttextcat._core.text.texts import Texts
from fasttextcat._data.labels import is_missing
from fasttextcat.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

# An iterable of str or of token lists; a NumPy, pandas, Polars or Arrow column; or a dict of such.
TextInput = Any

_UNEVEN_FIELDS = "The text fields have different numbers of rows."


@dataclass(frozen=True)
class Batched:
    """A stream of whole columns, or of dicts of them with these fields, to be tokenized in turn."""

    columns: Iterable[TextInput]
    fields: list[str] | None = None


class FieldTexts:
    """The texts of several fields, kept apart."""

    def __init__(self, parts: dict[str, Texts]) -> None:
        if len(set(map(len, parts.values()))) > 1:
            raise InputError(_UNEVEN_FIELDS)
        self.parts = parts

    def __len__(self) -> int:
        return len(next(iter(self.parts.values())))

    def __getitem__(self, rows: slice | Array) -> "FieldTexts":
        return FieldTexts({name: part[rows] for name, part in self.parts.items()})

    def to_list(self) -> list[dict[str, str | list[str]]]:
        rows = zip(*(part.to_list() for part in self.parts.values()), strict=True)
        return [dict(zip(self.parts, row, strict=True)) for row in rows]


def as_texts(column: TextInput, fields: list[str] | None = None) -> Texts:
    """The column's texts, uncopied. Several fields are joined by newlines, in the given order."""
    if isinstance(column, Texts):
        return column
    if has_fields(column):
        first, *others = parts = as_field_texts(column, fields).parts.values()
        rows = zip(*map(as_strings, parts), strict=True) if others else None
        return first if rows is None else kernel.from_list(list(map("\n".join, rows)), _convert)
    _check_is_column(column)
    if _is_arrow(column):
        return _from_arrow(column)
    return kernel.from_list(_as_list(column), _convert)


def as_field_texts(columns: TextInput, fields: list[str] | None = None) -> FieldTexts:
    """These fields of a dict of columns, or all of them."""
    return FieldTexts({name: as_texts(part) for name, part in _ordered(columns, fields).items()})


def as_strings(column: TextInput) -> list[str]:
    """Each text as the one str that the model reads. Ready-made tokens are joined by spaces."""
    texts = as_texts(column).to_list()
    return [text if isinstance(text, str) else " ".join(text) for text in texts]


def text_batches(
    column: TextInput, size: int, fields: list[str] | None = None
) -> Iterator[TextInput]:
    """The texts in runs of up to `size`, without holding more of an iterator than that."""
    if has_fields(column):
        named = _ordered(column, fields)
        for batches in zip_longest(*(text_batches(part, size) for part in named.values())):
            if None in batches:
                raise InputError(_UNEVEN_FIELDS)
            yield FieldTexts(dict(zip(named, batches, strict=True)))
        return
    _check_is_column(column)
    if isinstance(column, Texts) or _is_arrow(column):
        texts = as_texts(column)
        yield from (texts[start : start + size] for start in range(0, len(texts), size))
        return
    stream = iter(column)
    while batch := list(islice(stream, size)):
        yield kernel.from_list(batch, _convert)


def stack_texts(columns: list[TextInput]) -> Texts | FieldTexts:
    """Columns, or dicts of them, one after another."""
    if not has_fields(columns[0]):
        return kernel.concatenate(list(map(as_texts, columns)))
    parts = [as_field_texts(column).parts for column in columns]
    return FieldTexts({name: kernel.concatenate([p[name] for p in parts]) for name in parts[0]})


def take_rows(inputs: TextInput, rows: Array) -> TextInput:
    """These rows of texts, of tokenized texts or of a matrix."""
    return inputs.take(rows) if hasattr(inputs, "take") else inputs[rows]


def one_text(text: object) -> TextInput:
    """A column of one text, which may be a dict of fields."""
    if isinstance(text, Mapping):
        return {name: [field] for name, field in text.items()}
    return [text]


def has_fields(column: TextInput) -> bool:
    return isinstance(column, Mapping | FieldTexts)


def field_names(column: TextInput) -> list[str] | None:
    if isinstance(column, Batched):
        return column.fields
    return list(_ordered(column, None)) if has_fields(column) else None


def _check_is_column(column: TextInput) -> None:
    if isinstance(column, str | bytes):
        raise InputError(
            "Expected a collection of texts, but got one string. Pass a list such as [text]; "
            "classify and explain take one text."
        )
    if hasattr(column, "columns") or getattr(column, "ndim", 1) != 1:
        raise InputError(
            f"Expected one column of texts, but got a whole {type(column).__name__} or matrix. "
            "Pass a column such as frame['text'], or a dict of columns for several fields."
        )
    if not (isinstance(column, Iterable | Texts) or _is_arrow(column)):
        raise InputError(f"Expected a collection of texts, not {type(column).__name__}.")


def _is_arrow(column: TextInput) -> bool:
    if hasattr(column, "iloc"):  # pandas would convert a column of Python objects, or refuse it
        return hasattr(column.array, "_pa_array")
    return hasattr(column, "__arrow_c_stream__") or hasattr(column, "__arrow_c_array__")


def _as_list(column: TextInput) -> list[object]:
    return column.tolist() if hasattr(column, "tolist") else list(column)


def _convert(item: object, row: int) -> str | bytes:
    if isinstance(item, str):
        return str.__str__(item)
    if is_missing(item):
        return ""
    if isinstance(item, list | tuple | np.ndarray) and all(isinstance(t, str) for t in item):
        return "".join(token.replace("\0", " ") + "\0" for token in item).encode(errors="replace")
    remedy = "Decode it first." if isinstance(item, bytes) else "Convert it with str()."
    if isinstance(item, Mapping):
        remedy = "Give several fields as one dict of columns, not as a dict for each text."
    raise InputError(f"Text {row} is {type(item).__name__} ({item!r:.40}), not str. {remedy}")


def _from_arrow(column: TextInput) -> Texts:
    import pyarrow as pa

    is_stream = hasattr(column, "__arrow_c_stream__")
    chunks = pa.chunked_array(column).chunks if is_stream else [pa.array(column)]
    return kernel.concatenate([_from_arrow_chunk(chunk) for chunk in chunks if len(chunk)])


def _from_arrow_chunk(chunk: "pa.Array") -> Texts:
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


def _ordered(columns: TextInput, fields: list[str] | None) -> dict[str, TextInput]:
    columns = columns.parts if isinstance(columns, FieldTexts) else columns
    named = {str(name): column for name, column in columns.items()}
    if not named or (fields is not None and not named.keys() >= set(fields)):
        raise InputError(f"Expected the text fields {fields or '(any)'}, but got {list(named)}.")
    return {name: named[name] for name in fields or named}
