"""A column's cells as labels."""

import ast
import json
from contextlib import suppress

import numpy as np
import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat.errors import InputError
from fasttextcat.io.reading.source import Source


def column_labels(column: pa.Array, source: Source) -> list[object]:
    """An Arrow column's labels, not yet cleaned. Equal labels share one object."""
    column = _as_plain_labels(column, source)
    is_json = column.type == arrow.JSON
    if not is_json and column.type != arrow.STRING:
        return arrow.to_values(column)
    kinds, indices = arrow.distinct(column.storage if is_json else column)
    cells = arrow.to_values(arrow.as_json(kinds) if is_json else kinds)
    labels = np.empty(len(cells), object)
    for position, cell in enumerate(cells):
        labels[position] = _split(cell, source) if isinstance(cell, str) else cell
    return labels[arrow.int32_view(indices)].tolist()


def _as_plain_labels(column: pa.Array, source: Source) -> pa.Array:
    """Parquet also has bytes, dates and decimals, which become the text that CSV would hold."""
    types = pa.types
    has_lists = types.is_nested(column.type) and hasattr(column.type, "value_type")
    kind = column.type.value_type if has_lists else column.type
    plain = types.is_integer, types.is_floating, types.is_boolean, types.is_null, types.is_nested
    if kind == arrow.JSON or any(test(kind) for test in plain):
        return column
    try:
        return arrow.cast(column, arrow.STRINGS if has_lists else arrow.STRING)
    except pa.ArrowException:
        raise InputError(
            f"{source.name} has {column.type} values as labels, not UTF-8 text. "
            "Choose another column with --label."
        ) from None


def _split(cell: str, source: Source) -> object:
    """A cell's several labels as a list, or its one label."""
    separator, is_plural = source.options.label_separator, source.label_column == "labels"
    listed = cell.strip()
    may_be_list = listed.startswith(("[" if is_plural else "[]", '["', "['"))
    if may_be_list and (labels := _parsed_list(listed)) is not None:
        return labels
    if separator:
        return cell.split(separator)
    if is_plural and not isinstance(source.options.label, str) and set(cell) & set(",;|"):
        raise InputError(
            f"{source.name} has {cell!r:.60} in its column 'labels', which may be one label or "
            "several. Pass --label-separator for several, or --label labels for one."
        )
    return cell


def _parsed_list(text: str) -> list[object] | None:
    """A list of labels in JSON, or in Python's notation, which pandas writes."""
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(labels := parse(text), list):
                # A model file could not hold a set, bytes or half of an emoji.
                return json.loads(json.dumps(labels, ensure_ascii=False).encode())
    return None
