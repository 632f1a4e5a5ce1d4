"""Arrow columns as the text of CSV cells and JSON values, a whole column at a time."""

import json
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat._base.arrays import Bytes, Codes, Offsets
from fasttextcat._core.text import csv_records, json_records
from fasttextcat.io.arrow import Array
from fasttextcat.io.formulas import guard

# Controls that a terminal obeys, and marks that reorder what it shows.
_CONTROLS = [*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F)]
_CONTROLS += range(0x2066, 0x206A)


def json_lines(columns: Mapping[str, Array], opening: Array | str = "{") -> Array:
    parts: list[Array | str] = []
    for name, column in columns.items():
        parts += ["," * bool(parts) + arrow.json_text(name) + ":", _json_or_null(column)]
    return arrow.concatenate(opening, *parts, "}\n")


def delimited_lines(
    columns: Mapping[str, Array], separator: str, on_guard: Callable[[int], None] = lambda _: None
) -> Array:
    """`on_guard` is told how many cells of a column got an apostrophe."""
    parts = [part for column in columns.values() for part in (_cells(column, on_guard), separator)]
    if len(columns) == 1:  # readers skip an empty line
        parts[0] = arrow.call("if_else", arrow.call("equal", parts[0], ""), '""', parts[0])
    return arrow.concatenate(*parts[:-1], "\n")


def for_terminal(data: bytes) -> bytes:
    escapes = {code: f"\\u{code:04x}" for code in _CONTROLS}
    return data.decode(errors="replace").translate(escapes).encode()


def plain_text(column: Array) -> Array:
    """Each value as a person would write it; nested ones as JSON."""
    if column.type == arrow.JSON:
        texts = column.to_pylist()
        return arrow.from_strings([json.loads(t) if t and t[0] == '"' else t for t in texts])
    if pa.types.is_nested(column.type):
        return json_values(column)
    try:
        return arrow.cast(column, arrow.STRING)
    except pa.ArrowException:
        values = column.to_pylist()
        return arrow.from_strings([None if v is None else arrow.as_text(v) for v in values])


def json_values(column: Array) -> Array:
    """Each value as JSON; nulls stay null."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _by_dictionary(json_values, column)
    if kind == arrow.JSON:  # other programs' JSON may be spread over lines
        return arrow.replace(arrow.replace(column.storage, "\n", " "), "\r", " ")
    if types.is_list(kind) or types.is_large_list(kind):
        items = _json_or_null(column.values)
        lists = type(column).from_arrays(column.offsets, items)
        joined = arrow.concatenate("[", arrow.call("binary_join", lists, ","), "]")
        return null_unless(arrow.call("is_valid", column), joined)
    if types.is_nested(kind):
        values = column.to_pylist()
        return arrow.from_strings([None if v is None else arrow.json_text(v) for v in values])
    if types.is_floating(kind):
        column = arrow.cast(column, pa.float32()) if kind == pa.float16() else column
        return _with_point(plain_text(null_unless(arrow.call("is_finite", column), column)))
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_decimal(kind):
        return plain_text(column)
    return _recoded(json_records.escape, plain_text(column))


def null_unless(condition: Array, column: Array) -> Array:
    return arrow.call("if_else", condition, column, pa.nulls(len(column), column.type))


def _json_or_null(column: Array) -> Array:
    values = json_values(column)
    return arrow.call("coalesce", values, "null") if values.null_count else values


def _by_dictionary(render: Callable[[Array], Array], column: Array) -> Array:
    if len(column.dictionary) > len(column):
        return render(arrow.call("take", column.dictionary, column.indices))
    return arrow.call("take", render(column.dictionary), column.indices)


def _with_point(numbers: Array) -> Array:
    """Arrow writes 1.0 as 1, which readers would take for an integer."""
    codes = arrow.text_bytes(numbers)
    if np.count_nonzero(codes == ord(".")) == len(numbers) - numbers.null_count:
        return numbers
    is_whole = arrow.call("ascii_is_decimal", arrow.trim(numbers, "-"))
    return arrow.concatenate(numbers, arrow.call("if_else", is_whole, ".0", ""))


def _cells(column: Array, on_guard: Callable[[int], None]) -> Array:
    if pa.types.is_dictionary(column.type):
        column = arrow.call("take", column.dictionary, column.indices)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        cells = json_values(column)
    else:
        texts, n_guarded = guard(plain_text(column))
        on_guard(n_guarded)
        cells = _recoded(csv_records.quote, texts)
    return arrow.call("coalesce", cells, "") if cells.null_count else cells


def _recoded(kernel: Callable[[Bytes, Codes], tuple[Bytes, Offsets]], strings: Array) -> Array:
    offsets = arrow.int32_view(strings, 1)
    present = arrow.to_mask(arrow.call("is_valid", strings)) if strings.null_count else None
    return arrow.from_bytes(*kernel(arrow.text_bytes(strings), offsets - offsets[0]), present)
