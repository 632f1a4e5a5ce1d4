"""Parquet."""

import os
from collections.abc import Iterator

import pyarrow as pa
from pyarrow import parquet

import fasttextcat.io.arrow as arrow
from fasttextcat.errors import InputError
from fasttextcat.io.options import format_and_codec
from fasttextcat.io.reading.source import Records, Source

_MOST_ROWS = 16_384  # repeated texts are stored once, so stored bytes can understate a batch


def read(source: Source) -> Iterator[Records]:
    if os.path.isfile(source.path) and not format_and_codec(source.path)[1]:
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
    table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    schema, about = table.schema_arrow, table.metadata
    paths = sorted(_paths(schema), key=lambda path: len(path) > 1)
    nested = [".".join(path) for path in paths[len(schema) :]]
    chosen = {wanted: paths[i] for wanted, i in source.locate(schema.names, nested=nested).items()}
    columns = list({path[0] for path in chosen.values()})
    groups = map(about.row_group, range(about.num_row_groups))
    row_bytes = max((g.total_byte_size // g.num_rows for g in groups if g.num_rows), default=0)
    rows = source.options.batch_bytes // max(row_bytes, 1)
    size, done = os.path.getsize(source.path) if os.path.isfile(source.path) else 0, 0
    for batch in table.iter_batches(
        min(max(rows, 1), _MOST_ROWS), columns=columns, use_threads=False
    ):
        batch.validate(full=True)
        done += len(batch)
        source.bytes_done = size * done // max(about.num_rows, 1)
        yield Records(len(batch), {want: _column(batch, path) for want, path in chosen.items()})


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
