"""Users' columns of texts, as the kernels take them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, cast

import numpy as np

from fasttextcat._core.text import texts as kernel
from fasttextcat._core.text.texts import Texts
from fasttextcat._data.labels import is_missing
from fasttextcat.errors import InputError

# An iterable of str or of token lists; a NumPy, pandas, Polars or Arrow column; or a dict of such.
TextInput = Any

_UNEVEN_FIELDS = "The text fields have different numbers of rows."


@dataclass(frozen=True)
class Batched:
    """A stream of whole columns, or of dicts of them with these fields, to be tokenized in turn."""

    columns: Iterable[TextInput]
    fields: list[str] | None = None


class SeparateFields(list[str]):
    """The names of fields that a model reads apart. Given these, fields are not joined."""


class FieldTexts:
    """Stands in for `Texts` where the fields stay apart."""

    def __init__(self, parts: dict[str, Texts]) -> None:
        if len(set(map(len, parts.values()))) > 1:
            raise InputError(_UNEVEN_FIELDS)
        self.parts = parts

    def __len__(self) -> int:
        return len(next(iter(self.parts.values())))

    def __getitem__(self, rows: Any) -> "FieldTexts":
        return FieldTexts({name: part[rows] for name, part in self.parts.items()})

    def to_list(self) -> list[dict[str, Any]]:
        rows = zip(*(part.to_list() for part in self.parts.values()), strict=True)
        return [dict(zip(self.parts, row, strict=True)) for row in rows]


def as_texts(column: TextInput, fields: list[str] | None = None) -> Texts:
    """The column's texts, uncopied. Several fields are joined by newlines, in the given order."""
    if isinstance(column, Texts | FieldTexts):
        return cast(Texts, column)
    if isinstance(column, Mapping):
        return _joined_fields(column, fields)
    _check_is_column(column)
    if _is_arrow(column):
        return _from_arrow(column)
    return kernel.from_list(_as_list(column), _convert)


def as_strings(column: TextInput, fields: list[str] | None = None) -> list[str]:
    """Each text as the one str that the model reads. Ready-made tokens are joined by spaces."""
    texts: Any = as_texts(column, fields)
    if isinstance(texts, FieldTexts):
        texts = as_texts(texts.parts)
    return [text if isinstance(text, str) else " ".join(text) for text in texts.to_list()]


def text_batches(column: TextInput, size: int, fields: list[str] | None = None) -> Iterator[Texts]:
    """The texts in runs of up to `size`, without holding more of an iterator than that."""
    if isinstance(column, Mapping):
        named = _ordered(column, fields)
        for batches in _zip_fields(text_batches(part, size) for part in named.values()):
            yield _joined_fields(dict(zip(named, batches, strict=True)), fields)
        return
    _check_is_column(column)
    if isinstance(column, Texts | FieldTexts) or _is_arrow(column):
        texts = as_texts(column)
        yield from (texts[start : start + size] for start in range(0, len(texts), size))
        return
    stream = iter(column)
    while batch := list(islice(stream, size)):
        yield kernel.from_list(batch, _convert)


def stack_texts(batches: list[Any]) -> Any:
    """The results of `as_texts`, one after another."""
    if not isinstance(first := batches[0], FieldTexts):
        return kernel.concatenate(batches)
    return FieldTexts({name: stack_texts([b.parts[name] for b in batches]) for name in first.parts})


def one_text(text: object) -> TextInput:
    """A column of one text, which may be a dict of fields."""
    if isinstance(text, Mapping):
        return {name: [field] for name, field in text.items()}
    return [text]


def field_names(column: TextInput) -> list[str] | None:
    if isinstance(column, Batched):
        return column.fields
    return list(map(str, column)) if isinstance(column, Mapping) else None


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
    if not (isinstance(column, Iterable | Texts | FieldTexts) or _is_arrow(column)):
        raise InputError(f"Expected a collection of texts, not {type(column).__name__}.")


def _is_arrow(column: TextInput) -> bool:
    if hasattr(column, "iloc"):  # pandas would convert a column of Python objects, or refuse it
        return hasattr(column.array, "_pa_array")
    return hasattr(column, "__arrow_c_stream__") or hasattr(column, "__arrow_c_array__")


def _as_list(column: TextInput) -> list[Any]:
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


def _from_arrow_chunk(chunk: Any) -> Texts:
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


def _ordered(columns: Mapping[Any, TextInput], fields: list[str] | None) -> dict[str, TextInput]:
    named = {str(name): column for name, column in columns.items()}
    if not named or (fields is not None and not named.keys() >= set(fields)):
        raise InputError(f"Expected the text fields {fields or '(any)'}, but got {list(named)}.")
    return {name: named[name] for name in fields or named}


def _joined_fields(columns: Mapping[Any, TextInput], fields: list[str] | None) -> Texts:
    parts = [as_texts(column) for column in _ordered(columns, fields).values()]
    if isinstance(fields, SeparateFields):
        return cast(Texts, FieldTexts(dict(zip(fields, parts, strict=True))))
    if len(parts) == 1:
        return parts[0]
    rows = _zip_fields(map(as_strings, parts))
    return kernel.from_list(list(map("\n".join, rows)), _convert)


def _zip_fields(columns: Iterable[Iterable[Any]]) -> Iterator[tuple[Any, ...]]:
    try:
        yield from zip(*columns, strict=True)
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise InputError(_UNEVEN_FIELDS) from error
