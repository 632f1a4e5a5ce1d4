"""A column's cells, or a column for each label, as labels."""

import numpy as np
import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat._data.label_cells import as_mark, meaning_of
from fasttextcat.errors import InputError
from fasttextcat.io.options import NO_LABEL_SEPARATOR
from fasttextcat.io.reading.source import Source


def column_labels(column: pa.Array, source: Source) -> list[object]:
    """An Arrow column's labels, not yet cleaned. Equal labels share one object."""
    column = _as_plain_labels(column, source)
    if column.type not in (arrow.JSON, arrow.STRING):
        cells = arrow.to_values(column)
        has_objects = pa.types.is_struct(getattr(column.type, "value_type", column.type))
        return [_meaning(cell, source) for cell in cells] if has_objects else cells
    cells, indices = _distinct(column)
    labels = np.empty(len(cells), object)
    for position, cell in enumerate(cells):
        labels[position] = _meaning(cell, source)
    return labels[arrow.int32_view(indices)].tolist()


def marked_labels(columns: dict[str, pa.Array], source: Source) -> list[object]:
    """For each record, the names of the columns that mark it."""
    marks = []
    for name, column in columns.items():
        if pa.types.is_nested(column.type):
            column = arrow.from_strings(list(map(str, arrow.to_values(column))))
        cells, indices = _distinct(column)
        try:
            given = [as_mark(cell, name) for cell in cells]
        except InputError as error:
            raise InputError(f"{source.name}: {error} Otherwise give --label once.") from None
        codes = arrow.int32_view(indices)
        if False in given:
            n_gaps = np.count_nonzero(np.array([mark is None for mark in given])[codes])
            source.count("empty cells in the columns of labels, read as 0", int(n_gaps))
        marks.append(np.array(given, bool)[codes])
    rows, places = np.nonzero(np.stack(marks, axis=1))
    names = np.array(list(columns), object)[places].tolist()
    starts = np.searchsorted(rows, np.arange(len(marks[0]) + 1)).tolist()
    return list(map(names.__getitem__, map(slice, starts, starts[1:])))


def _distinct(column: pa.Array) -> tuple[list[object], pa.Array]:
    if column.type == pa.null():
        column = arrow.cast(column, arrow.STRING)
    is_json = column.type == arrow.JSON
    kinds, indices = arrow.distinct(column.storage if is_json else column)
    return arrow.to_values(arrow.as_json(kinds) if is_json else kinds), indices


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


def _meaning(cell: object, source: Source) -> object:
    """A cell's several labels as a list, or its one label."""
    try:
        label = meaning_of(cell)
    except InputError as error:
        raise InputError(f"{source.name}: {error}") from None
    separator = source.options.label_separator
    if not isinstance(label, str) or separator == NO_LABEL_SEPARATOR:
        return label
    if separator:
        return label.split(separator)
    is_plural = source.label_column == "labels" and not source.options.label_columns
    if is_plural and (marks := [mark for mark in ",;|" if mark in label]):
        raise InputError(
            f"{source.name} has {label!r:.60} in its column 'labels', which may be one label or "
            f"several. Pass --label-separator {marks[0]!r} for several, or "
            "--label-separator 'none' for one."
        )
    return label
