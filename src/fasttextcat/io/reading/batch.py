"""A run of records, as `read_batches` yields it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fasttextcat._data.cells import Categories, Numbers, Values
from fasttextcat.errors import InputError
from fasttextcat.io.corpus import TextColumn
from fasttextcat.io.faults import BadRecord
from fasttextcat.io.options import as_names
from fasttextcat.io.reading.source import Records, Source

if TYPE_CHECKING:
    import pyarrow as pa

_TYPED_FORMATS = ("jsonl", "json", "parquet", "excel")


class Batch:
    """Consecutive records of one input, as `read_batches` yields them.

    Attributes
    ----------
    texts : TextColumn, dict or csr_matrix
        As in `Corpus`. A missing text, or that of a marked record, is empty.
    kept : dict of str to pyarrow.Array
        Each kept column, for `Writer.write`.
    errors : dict of int to str
        The reason for each marked row, by its position in the batch.
    start : int
        How many records came before.
    bytes_done : int
        How far the read has come through all inputs.
    bytes_total : int or None
        The size of all inputs, or None for a pipe.
    metadata : dict of bytes to bytes, or None
        That of a Parquet file.
    options : ReadOptions
        Those with which the input is read.
    lines : JsonLines or None
        In a job that keeps whole JSON records for JSON Lines, those records, in place of `kept`.
    """

    def __init__(
        self, records: Records, source: Source, start: int, done: int, total: int | None
    ) -> None:
        import pyarrow as pa

        import fasttextcat.io.arrow as arrow

        for wanted, value in source.partition_values().items():
            constant = pa.repeat(arrow.from_strings([value or ""])[0], records.size)
            records.columns.setdefault(wanted, constant)
        self._records, self._source = records, source
        self.start, self.bytes_done, self.bytes_total = start, done, total
        self.options = source.options
        self.errors, self.lines, self.metadata = records.errors, records.lines, records.metadata
        columns = {
            role: {
                wanted.names[0]: records.columns.get(wanted, pa.nulls(records.size))
                for wanted in source.wanted
                if wanted.role == role
            }
            for role in ("text", "keep")
        }
        self.kept: dict[str, pa.Array] = columns["keep"]
        self.values: dict[str, Values] = {
            name: self._values(name, columns["text"].pop(name))
            for name in source.options.value_columns
            if name in columns["text"]
        }
        self.text_arrays = {name: self._strings(name, a) for name, a in columns["text"].items()}
        self.texts: Any = records.matrix
        if records.matrix is None:
            self.texts = text_columns(
                {name: [array] for name, array in self.text_arrays.items()}, self.values
            )

    def __len__(self) -> int:
        return self._records.size

    @cached_property
    def labels(self) -> list[Any]:
        """As written. Collect them from every batch, then pass them to `clean_labels`."""
        from fasttextcat.io.reading.labels import column_labels, marked_labels

        if len(self._source.options.label_columns) > 1:
            columns = self._records.columns.items()
            if marks := {want.names[0]: a for want, a in columns if want.role == "label"}:
                return marked_labels(marks, self._source)
        column = self._column("label")
        return [None] * len(self) if column is None else column_labels(column, self._source)

    @cached_property
    def ids(self) -> list[Any]:
        """The id column, or else record numbers from 1."""
        return list(self._id_run())

    def _id_run(self) -> Sequence[Any]:
        from fasttextcat.io.arrow import to_values

        column = self._column("id")
        numbers = range(self.start + 1, self.start + len(self) + 1)
        return numbers if column is None else to_values(column)

    def split(self, size: int) -> Iterator[Batch]:
        """Divide the batch, without copying its records.

        Parameters
        ----------
        size : int
            The most records in a part.

        Yields
        ------
        Batch
        """
        if len(self) <= size:
            yield self
            return
        whole = self._records
        for first in range(0, len(self), size):
            rows = range(len(self))[first : first + size]
            part = Records(
                len(rows),
                {wanted: column.slice(first, size) for wanted, column in whole.columns.items()},
                {row - first: reason for row, reason in whole.errors.items() if row in rows},
                None if whole.matrix is None else whole.matrix[first : first + size],
                whole.lines and whole.lines.rows(slice(first, first + size)),
            )
            yield Batch(part, self._source, self.start + first, self.bytes_done, self.bytes_total)

    def _column(self, role: str) -> pa.Array | None:
        return next((a for want, a in self._records.columns.items() if want.role == role), None)

    def _values(self, name: str, column: pa.Array) -> Values:
        source = self._source
        if name not in as_names(source.options.number):
            return Categories.of(column, name)

        def reject(row: int, problem: str) -> None:
            if row not in self.errors:
                place = f"record {self.start + row + 1 - source.n_before:,}"
                self.errors[row] = source.reject(place, BadRecord(problem))

        # These formats have numbers of their own, which come here written with a point.
        usual = "." if source.format in _TYPED_FORMATS else source.decimal_marks.get(name)
        numbers = Numbers.of(column, name, usual, reject)
        source.decimal_marks[name] = numbers.decimal_mark
        return numbers

    def _strings(self, name: str, column: pa.Array) -> pa.Array:
        import pyarrow as pa

        import fasttextcat.io.arrow as arrow

        try:
            strings = arrow.cast(column, arrow.STRING)
        except pa.ArrowException:
            raise InputError(
                f"{self._source.name} has {column.type} values in {name!r}, not UTF-8 text. "
                "Choose another column with --text."
            ) from None
        return arrow.call("coalesce", strings, "") if strings.null_count else strings


def text_columns(
    chunks: dict[str, list[pa.Array]], values: dict[str, Values]
) -> TextColumn | dict[str, TextColumn | Values]:
    columns = {name: TextColumn(arrays) for name, arrays in chunks.items()}
    return {**columns, **values} if len(columns) > 1 or values else next(iter(columns.values()))
