"""Arrow arrays from and to Python and NumPy.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas where it is installed, which would
double a command's start-up, so arrays are put together from their buffers here.
"""

import json
from collections.abc import Callable, Sequence, Sized
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute as kernels

from fasttextcat._base.arrays import Mask as Mask
from fasttextcat.errors import InputError

Array: TypeAlias = pa.Array

STRING = pa.string()
STRINGS = pa.list_(STRING)
JSON = pa.json_()  # for values of mixed or nested types: each is its JSON text
# A workbook's cell on its way into another workbook: its Python type's name, and its text.
CELL = pa.struct({"workbook_type": STRING, "text": STRING})
_NUMBERS = {bool: np.bool_, int: np.int64, float: np.float64}


class Numeral(str):
    """A JSON number, as it was written."""


def call(function: str, *arguments: Array | str, options: object = None) -> Array:
    """One of Arrow's compute functions; a str argument stands for a constant."""
    values = [_constant(value) if isinstance(value, str) else value for value in arguments]
    return kernels.call_function(function, values, options)


@lru_cache(256)
def _constant(text: str) -> pa.Scalar:
    return from_strings([text])[0]


def cast(array: Array, kind: pa.DataType) -> Array:
    if array.type == kind:
        return array
    return call("cast", array, options=kernels.CastOptions.safe(kind))


def replace(array: Array, old: str, new: str, *, regex: bool = False) -> Array:
    function = "replace_substring_regex" if regex else "replace_substring"
    return call(function, array, options=kernels.ReplaceSubstringOptions(old, new))


def matches(array: Array, pattern: str) -> Mask:
    options = kernels.MatchSubstringOptions(pattern)
    return to_mask(call("match_substring_regex", array, options=options))


def take(array: Array, rows: NDArray[np.integer]) -> Array:
    """array[rows], with null for a negative row."""
    return call("take", array, from_numpy(rows, rows >= 0))


def pick(array: Array, mask: Mask) -> Array:
    return call("filter", array, from_numpy(mask))


def amend(array: Array, mask: Mask, change: Callable[[Array], Array]) -> Array:
    """The array, with the values under the mask changed."""
    if not mask.any():
        return array
    return call("replace_with_mask", array, from_numpy(mask), change(pick(array, mask)))


def end_to_end(*arrays: Array) -> Array:
    return pa.concat_arrays(arrays)


def trim(array: Array, characters: str) -> Array:
    return call("ascii_trim", array, options=kernels.TrimOptions(characters))


def concatenate(*parts: Array | str) -> Array:
    """The parts of each row, end to end; null where any of them is."""
    return call("binary_join_element_wise", *parts, "")


def whole(column: pa.ChunkedArray) -> Array:
    """A table's column as one array."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _bits(mask: Mask | None) -> pa.Buffer | None:
    return None if mask is None else pa.py_buffer(np.packbits(mask, bitorder="little"))


def _present(values: Sequence[object]) -> Mask | None:
    return np.array([value is not None for value in values]) if None in values else None


def _offsets(items: Sequence[Sized]) -> NDArray[np.int32]:
    offsets = np.zeros(len(items) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, items), np.int32, len(items)), out=offsets[1:])
    return offsets


def from_numpy(values: NDArray[np.generic], valid: Mask | None = None) -> Array:
    data = pa.py_buffer(np.ascontiguousarray(values))
    data = _bits(values.view(np.bool_)) if values.dtype == bool else data
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [_bits(valid), data])


def from_bytes(
    data: bytes | NDArray[np.uint8], offsets: NDArray[np.integer], valid: Mask | None = None
) -> Array:
    """The strings data[offsets[i]:offsets[i + 1]], uncopied and unchecked."""
    if offsets[-1] >= 2**31:
        raise InputError("A batch of records takes over 2 GB as text. Split the longest ones.")
    buffers = [_bits(valid), pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(STRING, len(offsets) - 1, buffers)


def from_spans(
    data: bytes, starts: NDArray[np.integer], ends: NDArray[np.integer], present: Mask
) -> Array:
    """Copies of data[starts[i]:ends[i]], or null. The spans that are present must be in order."""
    cuts = np.append(0, np.stack([starts[present], ends[present]], axis=1))
    return take(from_bytes(data, cuts), np.where(present, 2 * np.cumsum(present) - 1, -1))


def from_encoded(texts: Sequence[bytes | None]) -> Array:
    present = [text or b"" for text in texts]
    return from_bytes(b"".join(present), _offsets(present), _present(texts))


def from_strings(texts: Sequence[str | None]) -> Array:
    return from_encoded([None if text is None else text.encode() for text in texts])


def from_lists(items: Array, offsets: NDArray[np.integer], valid: Mask | None = None) -> Array:
    buffers = [_bits(valid), pa.py_buffer(offsets.astype(np.int32))]
    return pa.Array.from_buffers(pa.list_(items.type), len(offsets) - 1, buffers, children=[items])


def from_values(values: Sequence[Any]) -> Array:
    """Python values in their common type, or as JSON if they have none."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pa.nulls(len(values))
    kind = kinds.pop() if len(kinds) == 1 else object
    if kind is str:
        return from_strings(values)
    if kind in _NUMBERS and (kind is not int or max(abs(v or 0) for v in values) < 2**63):
        numbers: NDArray[np.generic] = np.array(
            [0 if v is None else v for v in values], _NUMBERS[kind]
        )
        return from_numpy(numbers, _present(values))
    if kind is list:
        lists = [value or () for value in values]
        items = from_values([item for value in lists for item in value])
        if items.type != JSON:
            return from_lists(items, _offsets(lists), _present(values))
    return as_json(from_strings([None if v is None else json_text(v) for v in values]))


def as_json(texts: Array) -> Array:
    return pa.ExtensionArray.from_storage(JSON, texts)


def json_text(value: object) -> str:
    if isinstance(value, Numeral):
        return str(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{json_text(k)}:{json_text(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(json_text, value)) + "]"
    if isinstance(value, float) and not np.isfinite(value):
        return "null"
    return json.dumps(value, ensure_ascii=False, default=as_text)


def as_text(value: object) -> str:
    """Bytes that are not UTF-8 are given in hexadecimal."""
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex()


def to_values(array: Array) -> list[Any]:
    values = array.to_pylist()
    try:
        return [text and json.loads(text) for text in values] if array.type == JSON else values
    except json.JSONDecodeError as error:  # Parquet takes a writer's word for it
        raise InputError(f"A column of JSON holds {error.doc!r:.60}, which is not JSON.") from None


def to_bytes(strings: Array) -> list[bytes]:
    """Strings that may not be UTF-8. A null gives None."""
    return strings.view(pa.binary()).to_pylist()


def to_mask(flags: Array) -> Mask:
    """Null counts as false."""
    mask = np.ones(len(flags), bool)
    for bits in filter(None, flags.buffers()):
        unpacked = np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little")
        mask &= unpacked[flags.offset :][: len(flags)].view(bool)
    return mask


def int32_view(array: Array, extra: int = 0) -> NDArray[np.int32]:
    """The values of an int32 array or, with one extra, the offsets of strings or lists."""
    if not len(array):
        return np.zeros(extra, np.int32)
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + extra, 4 * array.offset)


def text_bytes(strings: Array) -> NDArray[np.uint8]:
    """The bytes of all the strings, end to end, uncopied."""
    offsets = int32_view(strings, 1)
    return np.frombuffer(strings.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def first_bytes(strings: Array) -> NDArray[np.uint8]:
    """The first byte of each string, or 0 if it is empty."""
    offsets, data = int32_view(strings, 1), text_bytes(strings)
    if not len(data):
        return np.zeros(len(strings), np.uint8)
    firsts: NDArray[np.uint8] = data.take(offsets[:-1] - offsets[0], mode="clip")
    firsts[offsets[1:] == offsets[:-1]] = 0
    return firsts


def distinct(array: Array) -> tuple[Array, Array]:
    """The different values, null among them, and each row's index into those."""
    encoded = call("dictionary_encode", array, options=kernels.DictionaryEncodeOptions("encode"))
    return encoded.dictionary, encoded.indices
