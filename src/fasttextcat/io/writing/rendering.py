"""Arrow columns as the text of CSV cells and JSON values, a whole column at a time."""

import json
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat.io.arrow import Array
from fasttextcat.io.formulas import FIRST_BYTES, FORMULA, NUMBER

_FORMULA_STARTS = arrow.byte_set(FIRST_BYTES)
# Spreadsheets split on the separator of their locale, whichever the file has.
_NEEDS_QUOTES = '",;\t\r\n'
# Controls that a terminal obeys, and marks that reorder what it shows.
_CONTROLS = [*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F)]
_CONTROLS += range(0x2066, 0x206A)


def json_lines(columns: Mapping[str, Array]) -> Array:
    parts: list[Array | str] = []
    for name, column in columns.items():
        parts += [("," if parts else "{") + arrow.json_text(name) + ":", _json_or_null(column)]
    return arrow.concatenate(*parts, "}\n")


def delimited_lines(columns: Mapping[str, Array], separator: str) -> Array:
    parts = [part for column in columns.values() for part in (_cells(column), separator)]
    if len(columns) == 1:  # readers skip an empty line
        parts[0] = arrow.call("if_else", arrow.call("equal", parts[0], ""), '""', parts[0])
    return arrow.concatenate(*parts[:-1], "\n")


def for_terminal(data: bytes) -> bytes:
    return data.decode().translate({code: f"\\u{code:04x}" for code in _CONTROLS}).encode()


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
    return arrow.concatenate('"', _escaped(plain_text(column)), '"')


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


def _escaped(strings: Array) -> Array:
    codes = arrow.text_bytes(strings)
    special = codes[(codes < 32) | (codes == ord('"')) | (codes == ord("\\"))]
    for code in np.flatnonzero(np.bincount(special))[::-1]:  # the backslash first
        strings = arrow.replace(strings, chr(code), json.dumps(chr(code))[1:-1])
    return strings


def _cells(column: Array) -> Array:
    if pa.types.is_dictionary(column.type):
        cells = _by_dictionary(_cells, column)
    elif pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        cells = json_values(column)
    else:
        cells = _quoted(_guarded(plain_text(column)))
    return arrow.call("coalesce", cells, "") if cells.null_count else cells


def _guarded(strings: Array) -> Array:
    """Puts an apostrophe before text that a spreadsheet would run."""
    suspect = _FORMULA_STARTS[arrow.first_bytes(strings)]
    if not suspect.any():
        return strings
    mask = arrow.from_numpy(suspect)
    suspects = arrow.call("filter", strings, mask)
    is_formula = arrow.matches(suspects, FORMULA)
    runs = arrow.call("and_not", is_formula, arrow.matches(suspects, NUMBER))
    safe = arrow.call("if_else", runs, arrow.concatenate("'", suspects), suspects)
    return arrow.call("replace_with_mask", strings, mask, safe)


def _quoted(strings: Array) -> Array:
    data = arrow.text_bytes(strings).tobytes()
    present = [mark for mark in _NEEDS_QUOTES.encode() if mark in data]
    if not present:
        return strings
    codes, offsets = np.frombuffer(data, np.uint8), arrow.int32_view(strings, 1)
    places = np.flatnonzero(np.logical_or.reduce([codes == mark for mark in present]))
    needs_quotes = np.diff(np.searchsorted(places, offsets - offsets[0])) > 0
    marks = arrow.call("if_else", arrow.from_numpy(needs_quotes), '"', "")
    doubled = arrow.replace(strings, '"', '""') if b'"' in data else strings
    return arrow.concatenate(marks, doubled, marks)
