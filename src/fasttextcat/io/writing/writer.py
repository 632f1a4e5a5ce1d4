"""Writes one record of answers for each input record."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Protocol, TextIO

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.parameters import check_choice
from fasttextcat._storage.atomic import atomic_write
from fasttextcat.errors import InputError
from fasttextcat.io.faults import printable
from fasttextcat.io.json_lines import JsonLines
from fasttextcat.io.options import (
    KEPT_PREFIX,
    STANDARD_STREAM,
    WRITE_FORMATS,
    FilePath,
    Paths,
    WriteFormat,
    as_names,
    as_paths,
    fold,
    format_and_codec,
)
from fasttextcat.io.writing.columns import as_arrow

if TYPE_CHECKING:
    import pyarrow as pa

_BINARY_FORMATS = ("parquet", "excel")


class Sink(Protocol):
    def prepare(self, columns: Mapping[str, pa.Array]) -> Callable[[], None]:
        """Does the work that any thread may do, and gives a call that adds the rows to the file."""

    def close(self) -> None:
        """Finishes the file."""

    def abandon(self) -> None:
        """Lets go of what is held, whether or not the file is finished."""


class Writer:
    """Writes rows to one output. `open_writer` makes one.

    Attributes
    ----------
    names : list of str
        The output's columns.
    """

    def __init__(self, sink: Sink, keep: list[str], fields: list[str], names: list[str]) -> None:
        self._sink, self._keep, self._fields, self.names = sink, keep, fields, names

    @property
    def notices(self) -> list[str]:
        """What a user should know of the rows written so far."""
        from fasttextcat.io.writing.text_sink import TextSink

        if not (isinstance(self._sink, TextSink) and self._sink.n_guarded):
            return []
        return [
            "Cells that a spreadsheet would run as formulas, written after an apostrophe that "
            f"fasttextcat drops when it reads them: {self._sink.n_guarded:,}."
        ]

    def write(
        self,
        kept: Mapping[str, object],
        answers: Mapping[str, object],
        *,
        errors: Mapping[int, str] | None = None,
        only: NDArray[np.bool_] | None = None,
    ) -> None:
        """Write a batch of rows.

        Parameters
        ----------
        kept, answers : dict of columns
            A column is an Arrow or NumPy array, a list, a `Coded` or a `Ragged`.
        errors : dict of int to str, optional
            Each of these rows gets that as its `reason`, and no other answer.
        only : ndarray of bool, optional
            The rows to write. Those with errors are always among them.
        """
        self.prepare(kept, answers, errors or {}, only)()

    def prepare(
        self,
        kept: Mapping[str, object] | JsonLines,
        answers: Mapping[str, object],
        errors: Mapping[int, str],
        only: NDArray[np.bool_] | None,
    ) -> Callable[[], None]:
        """Do the first half of `write`, which any thread may do.

        Parameters
        ----------
        kept, answers : dict of columns
            As for `write`.
        errors : dict of int to str
            As for `write`.
        only : ndarray of bool, or None
            As for `write`.

        Returns
        -------
        callable
            Adds the rows to the file. Make these calls in order.
        """
        import fasttextcat.io.arrow as arrow
        from fasttextcat.io.writing.text_sink import TextSink

        fields = {name: as_arrow(answers[name]) for name in self._fields}
        if "reason" in fields:
            fields["reason"] = arrow.cast(fields["reason"], arrow.STRING)
        columns = [_marked(name, column, errors) for name, column in fields.items()]
        if not isinstance(kept, JsonLines):
            columns[:0] = [as_arrow(kept[name]) for name in self._keep]
        if only is not None:
            only = np.array(only, bool)
            only[list(errors)] = True
            columns = [arrow.pick(column, only) for column in columns]
        if not isinstance(kept, JsonLines):
            return self._sink.prepare(dict(zip(self.names, columns, strict=True)))
        assert isinstance(self._sink, TextSink)
        lines = kept if only is None else kept.rows(only)
        return self._sink.prepare(dict(zip(fields, columns, strict=True)), lines)


@contextmanager
def open_writer(
    path: FilePath | None,
    fields: Sequence[str] = ("label", "probability", "reason"),
    *,
    keep: Sequence[str] = (),
    inputs: Paths = (),
    format: WriteFormat | None = None,
) -> Iterator[Writer]:
    """Open a writer for a `with` block. The file appears only if the block ends well.

    Parameters
    ----------
    path : str, path or None
        Its extension names the format: `.csv`, `.tsv` or `.jsonl`, each also with `.gz` or `.zst`;
        `.parquet`; or, with the `excel` extra, `.xlsx`. None or "-" is standard output, which is
        flushed after each batch.
    fields : sequence of str, default=("label", "probability", "reason")
        The names of the answers' columns.
    keep : sequence of str, optional
        The names of the kept columns, which come first. One that has a field's name gets the prefix
        `input_`.
    inputs : path or list of paths, optional
        Files that must not be overwritten.
    format : "csv", "tsv", "jsonl", "parquet" or "excel", optional
        By default the extension decides, and standard output gets JSON Lines.

    Yields
    ------
    Writer

    Examples
    --------
    >>> from pathlib import Path
    >>> from fasttextcat.io import open_writer
    >>> with open_writer("out.csv", ["label"], keep=["id"]) as writer:
    ...     writer.write({"id": [7, 8]}, {"label": ["billing", "shipping"]})
    >>> Path("out.csv").read_text("utf-8-sig").split()
    ['id,label', '7,billing', '8,shipping']
    """
    target = STANDARD_STREAM if path is None else os.fspath(path)
    chosen, codec = output_format(target, format)
    protect_inputs(target, as_paths(inputs))
    with open_output(target) as file, writer_to(file, chosen, codec, keep, fields) as writer:
        yield writer


def open_output(target: str) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdout.buffer) if target == STANDARD_STREAM else atomic_write(target)


@contextmanager
def writer_to(
    file: BinaryIO,
    format: str,
    codec: str | None,
    keep: Sequence[str],
    fields: Sequence[str],
    metadata: Mapping[bytes, bytes] | None = None,
) -> Iterator[Writer]:
    """`metadata` is that of the Parquet file from which all the kept columns come."""
    if (format in _BINARY_FORMATS or codec) and file.isatty():
        raise InputError("This output is not text, so it needs a file. Name one with -o.")
    keep, fields = as_names(keep), as_names(fields)
    names = output_names(keep, fields)
    sink = _sink(
        file, names, format, codec, len(keep), metadata if names[: len(keep)] == keep else None
    )
    try:
        yield Writer(sink, keep, fields, names)
        sink.close()
    finally:
        sink.abandon()


def _sink(
    file: BinaryIO,
    names: list[str],
    format: str,
    codec: str | None,
    n_kept: int,
    metadata: Mapping[bytes, bytes] | None,
) -> Sink:
    if format == "excel":
        from fasttextcat.io.writing.workbook_sink import WorkbookSink

        return WorkbookSink(file, names)
    if format == "parquet":
        from fasttextcat.io.writing.parquet_sink import ParquetSink

        return ParquetSink(file, names, n_kept, metadata or {})
    from fasttextcat.io.writing.text_sink import TextSink

    return TextSink(file, names, format, codec)


def output_format(target: str, chosen: str | None) -> tuple[str, str | None]:
    """The format and the compression of an output."""
    named, codec = format_and_codec(target)
    if chosen:
        check_choice("The output format", chosen, WRITE_FORMATS)
    is_stream = target == STANDARD_STREAM or (os.path.exists(target) and not os.path.isfile(target))
    format = chosen or named or ("jsonl" if is_stream else None)
    is_other_workbook = named == "excel" and not target.lower().endswith(".xlsx")
    if format not in WRITE_FORMATS or is_other_workbook or (format in _BINARY_FORMATS and codec):
        raise InputError(
            f"{printable(target)} does not name an output format. End it with .xlsx or .parquet, "
            "or with .csv, .tsv or .jsonl and, to compress those, .gz or .zst."
        )
    return str(format), codec


def protect_inputs(target: str, inputs: list[str]) -> None:
    output = _regular_file(target, sys.stdout)
    for path in inputs if output else ():
        other = _regular_file(path, sys.stdin)
        in_folder = target != STANDARD_STREAM and any(
            os.path.isdir(path) and folder.samefile(path)
            for folder in Path(target).resolve().parents
        )
        if in_folder or (output and other and os.path.samestat(output, other)):
            name = "Standard output" if target == STANDARD_STREAM else printable(target)
            raise InputError(f"{name} is also an input. Choose another output file.")


def _regular_file(path: str, standard: TextIO) -> os.stat_result | None:
    with suppress(OSError):
        status = os.stat(standard.fileno() if path == STANDARD_STREAM else path)
        return status if stat.S_ISREG(status.st_mode) else None
    return None


def output_names(keep: list[str], fields: list[str]) -> list[str]:
    reserved, taken = set(map(fold, fields)), set(map(fold, keep + fields))
    names = []
    for name in keep:
        if fold(name) in reserved:
            while fold(name) in taken:
                name = KEPT_PREFIX + name
            taken.add(fold(name))
        names.append(name)
    return names + fields


def _marked(name: str, column: pa.Array, errors: Mapping[int, str]) -> pa.Array:
    import fasttextcat.io.arrow as arrow

    if not errors:
        return column
    rows = np.arange(len(column))
    rows[list(errors)] = -1
    if name != "reason":
        return arrow.take(column, rows)
    reasons = arrow.from_strings([errors[row] for row in sorted(errors)])
    return arrow.amend(column, rows < 0, lambda _: reasons)
