"""Puts columns into a Parquet file."""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import fasttextcat.io.arrow as arrow
from fasttextcat.errors import InputError
from fasttextcat.io.arrow import Array
from fasttextcat.io.writing import rendering

_ROW_GROUP_BYTES = 16 << 20
_LONG_VALUE = 200  # bytes
_FRACTION = r"^-?\d{1,15}(\.\d{1,20})?([eE][-+]?\d{1,2})?$"  # that a float64 can hold


class ParquetSink:
    """A file has one type for each column, but JSON input may change type from batch to batch.

    When a type has to widen, the rows so far are written again.
    """

    def __init__(
        self, file: BinaryIO, names: Sequence[str], n_kept: int, metadata: Mapping[bytes, bytes]
    ) -> None:
        """The first `n_kept` columns keep their dictionaries, which are a frame's categories."""
        self._file, self._n_kept = file, n_kept
        # Other programs' metadata lists the columns too, and would hide the new ones from them.
        self._metadata = {key: value for key, value in metadata.items() if key == b"pandas"}
        self._schema = pa.schema(dict.fromkeys(names, pa.null()))
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_bytes = 0
        self._writer: parquet.ParquetWriter = None

    def prepare(self, columns: Mapping[str, Array]) -> Callable[[], None]:
        arrays = [
            column
            if place < self._n_kept and pa.types.is_dictionary(column.type)
            else _decoded(column)
            for place, column in enumerate(columns.values())
        ]
        batch = pa.record_batch(arrays, names=list(columns))
        return partial(self._add, batch)

    def _add(self, batch: pa.RecordBatch) -> None:
        self._waiting.append(batch)
        self._waiting_bytes += batch.nbytes
        if self._waiting_bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._writer.close()

    def abandon(self) -> None:
        """Stops the writer from finishing the file when it is collected."""
        if self._writer:
            self._writer.is_open = False

    def _flush(self) -> None:
        kinds = self._schema.types
        for batch in self._waiting:
            kinds = list(map(_wider, kinds, batch.schema.types))
        schema = pa.schema(zip(self._schema.names, kinds, strict=True), self._metadata)
        if self._writer is None:
            self._open(schema)
        elif schema != self._schema:
            self._rewrite(schema)
        self._append(self._waiting)
        self._waiting, self._waiting_bytes = [], 0

    def _open(self, schema: pa.Schema) -> None:
        self._schema = schema
        # Long texts seldom repeat, and no query is helped by their least and greatest.
        n_bytes = np.sum([[c.nbytes for c in batch.columns] for batch in self._waiting], axis=0)
        is_long = n_bytes > _LONG_VALUE * sum(map(len, self._waiting))
        short = [schema.names[i] for i in np.flatnonzero(~is_long)] if is_long.any() else True
        self._writer = parquet.ParquetWriter(
            self._file, schema, use_dictionary=short, write_statistics=short
        )

    def _append(self, batches: list[pa.RecordBatch]) -> None:
        kinds = self._schema.types
        fitted = [
            pa.record_batch(list(map(_as_type, batch.columns, kinds)), schema=self._schema)
            for batch in batches
            if len(batch)
        ]
        if fitted:
            self._writer.write_table(pa.Table.from_batches(fitted))

    def _rewrite(self, schema: pa.Schema) -> None:
        if not (isinstance(self._file.name, str) and self._file.seekable()):
            raise InputError(
                "A kept column changes type, and Parquet sent to a pipe cannot be rewritten. "
                "Write to a file with -o, or choose another format."
            )
        self._writer.close()
        self._file.flush()
        with tempfile.TemporaryFile() as copy, open(self._file.name, "rb") as written:
            shutil.copyfileobj(written, copy)
            self._file.seek(0)
            self._file.truncate()
            self._open(schema)
            earlier = parquet.ParquetFile(copy)
            for group in range(earlier.num_row_groups):
                self._append(earlier.read_row_group(group, use_threads=False).to_batches())


def _decoded(column: Array) -> Array:
    """The column in a type that any reader of Parquet knows, where there is one."""
    if column.type == arrow.JSON:
        n_fractions = arrow.matches(column.storage, _FRACTION).sum()
        if n_fractions + column.null_count == len(column):
            return arrow.cast(column.storage, pa.float64())
    if pa.types.is_dictionary(column.type):
        return arrow.call("take", column.dictionary, column.indices)
    if pa.types.is_list(column.type) and pa.types.is_dictionary(column.type.value_type):
        return arrow.cast(column, pa.list_(column.type.value_type.value_type))
    return column


def _wider(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    """A type that holds the values of both."""
    if first != second and pa.null() not in (first, second):
        first, second = (x.value_type if pa.types.is_dictionary(x) else x for x in (first, second))
    try:
        schemas = [pa.schema({"column": kind}) for kind in (first, second)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return arrow.JSON


def _as_type(column: Array, kind: pa.DataType) -> Array:
    if kind == arrow.JSON:
        return arrow.as_json(rendering.json_values(column))
    try:
        return arrow.cast(column, kind)
    except pa.ArrowException as error:
        raise InputError(
            f"A kept column mixes {column.type} and {kind} values, which Parquet cannot hold "
            f"together ({error}). Write JSON Lines instead."
        ) from None
