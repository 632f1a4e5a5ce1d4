"""Parquet."""

import os
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import fasttextcat.io.arrow as arrow
from fasttextcat.errors import InputError
from fasttextcat.io.options import input_format
from fasttextcat.io.reading.formats.class_names import class_names, named
from fasttextcat.io.reading.source import Records, Source

_STREAMING = {"buffer_size": 1 << 20, "pre_buffer": False}
_PAGE_HEADERS = 16_384  # bytes, with their statistics
_BYTES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
_MOST_ROWS = 16_384  # repeated texts are stored once, so stored bytes can understate a batch


def read(source: Source) -> Iterator[Records]:
    if os.path.isfile(source.path) and not input_format(source.path)[1]:
        file = open(source.path, "rb")  # noqa: SIM115
    else:  # the index is at the end, so a stream has to be held whole
        file = pa.BufferReader(source.stream(binary=True).take_all())
    with file:
        try:
            yield from _records(source, file)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            if isinstance(error, MemoryError):
                raise
            raise InputError(f"{source.name} cannot be read as Parquet: {error}") from None


def _records(source: Source, file: object) -> Iterator[Records]:
    table = parquet.ParquetFile(file, **_STREAMING)
    schema, about = table.schema_arrow, table.metadata
    paths = sorted(_paths(schema), key=lambda path: len(path) > 1)
    nested = [".".join(path) for path in paths[len(schema) :]]
    chosen = {wanted: paths[i] for wanted, i in source.locate(schema.names, nested=nested).items()}
    columns = list({path[0] for path in chosen.values()})
    declared = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    # PyArrow 20 would give JSON that is read as a dictionary as plain strings.
    plain = [name for name in columns if name not in declared and name not in _json_names(schema)]
    if repeated := _stored_once(about, plain):
        table = parquet.ParquetFile(file, metadata=about, read_dictionary=repeated, **_STREAMING)
    names = {w: class_names(schema, path[0]) for w, path in chosen.items() if w.role == "label"}
    names = names if len(names) == 1 else {}  # several columns hold 0 and 1
    groups = map(about.row_group, range(about.num_row_groups))
    row_bytes = max((g.total_byte_size // g.num_rows for g in groups if g.num_rows), default=0)
    rows = source.options.batch_bytes // max(row_bytes, 1)
    size, done = os.path.getsize(source.path) if os.path.isfile(source.path) else 0, 0
    kept = {want: path[0] for want, path in chosen.items() if want.role == "keep"}
    categories = {
        w: x for w, x in kept.items() if x in declared and source.output_format == "parquet"
    }
    metadata = schema.metadata if source.options.keep_all else None
    batches = table.iter_batches(min(max(rows, 1), _MOST_ROWS), columns=columns, use_threads=False)
    if not about.num_rows:  # its columns' types still matter to a writer
        batches = [pa.record_batch([pa.nulls(0, kind) for kind in schema.types], schema=schema)]
    for batch in batches:
        batch.validate(full=True)
        done += len(batch)
        source.bytes_done = size * done // max(about.num_rows, 1)
        for part in _parts(batch, source.options.batch_bytes) if len(batch) else [batch]:
            cells = {wanted: _column(part, path) for wanted, path in chosen.items()}
            cells |= {want: named(cells[want], known) for want, known in names.items() if known}
            cells |= {wanted: part[name] for wanted, name in categories.items()}
            yield Records(len(part), cells, metadata=metadata)


def _json_names(schema: pa.Schema) -> set[str]:
    return {field.name for field in schema if field.type == arrow.JSON}


def _stored_once(about: parquet.FileMetaData, columns: list[str]) -> list[str]:
    """The columns of strings whose pages hold little more than indices into a dictionary."""
    found = set()
    for group in map(about.row_group, range(about.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            is_wanted = chunk.path_in_schema in columns and chunk.physical_type == "BYTE_ARRAY"
            if is_wanted and chunk.has_dictionary_page:
                dictionary = chunk.data_page_offset - chunk.dictionary_page_offset
                if chunk.total_compressed_size - dictionary <= 4 * chunk.num_values + _PAGE_HEADERS:
                    found.add(chunk.path_in_schema)
    return sorted(found)


def _parts(batch: pa.RecordBatch, most_bytes: int) -> Iterator[pa.RecordBatch]:
    """The batch in runs that stay small when their repeated texts are written out."""
    sizes = np.zeros(len(batch), np.int64)
    for column in batch.columns:
        if pa.types.is_dictionary(column.type) and column.type.value_type in _BYTES:
            lengths = arrow.cast(arrow.call("binary_length", column.dictionary), pa.int32())
            each = arrow.call("take", lengths, column.indices)
            sizes += arrow.int32_view(each) * arrow.to_mask(arrow.call("is_valid", each))
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // (2 * most_bytes), prepend=-1))
    return map(batch.slice, starts.tolist(), np.diff(starts, append=len(batch)).tolist())


def _paths(fields: pa.Schema | pa.StructType) -> Iterator[tuple[str, ...]]:
    for field in fields:
        yield (field.name,)
        if pa.types.is_struct(field.type):
            yield from ((field.name, *path) for path in _paths(field.type))


def _column(batch: pa.RecordBatch, path: tuple[str, ...]) -> arrow.Array:
    column = batch[path[0]]
    for name in path[1:]:
        column = column.flatten()[column.type.get_field_index(name)]
    if pa.types.is_dictionary(column.type):
        column = arrow.call("take", column.dictionary, column.indices)
    is_text = column.type in (pa.large_string(), pa.string_view())
    return arrow.cast(column, arrow.STRING) if is_text else column
