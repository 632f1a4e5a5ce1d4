"""Writes one record of answers for each input record."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Protocol, TextIO

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.parameters import check_choice
from fasttextcat._storage.atomic import atomic_write
from fasttextcat.errors import InputError
from fasttextcat.io.faults import printable
from fasttextcat.io.options import (
    STANDARD_STREAM,
    WRITE_FORMATS,
    FilePath,
    Paths,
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
    def write(self, columns: Mapping[str, pa.Array]) -> None: ...

    def close(self) -> None:
        """Finishes the file."""

    def abandon(self) -> None:
        """Lets go of what is held, whether or not the file is finished."""


class Writer:
    """Made by `open_writer`. `names` are the output's columns."""

    def __init__(self, sink: Sink, keep: list[str], fields: list[str], names: list[str]) -> None:
        self._sink, self._keep, self._fields, self.names = sink, keep, fields, names

    def write(
        self,
        kept: Mapping[str, object],
        answers: Mapping[str, object],
        *,
        errors: Mapping[int, str] | None = None,
        only: NDArray[np.bool_] | None = None,
    ) -> None:
        """Writes a batch. A column is an Arrow or NumPy array, a list, a `Coded` or a `Ragged`.

        A row in `errors` gets that as its `reason`, and no other answer. `only` picks the rows to
        write, but those with errors are always among them.
        """
        import fasttextcat.io.arrow as arrow

        fields = {name: as_arrow(answers[name]) for name in self._fields}
        if "reason" in fields:
            fields["reason"] = arrow.cast(fields["reason"], arrow.STRING)
        if errors:
            fields = {name: _marked(name, column, errors) for name, column in fields.items()}
        columns = [*(as_arrow(kept[name]) for name in self._keep), *fields.values()]
        if only is not None:
            chosen = np.array(only, bool)
            chosen[list(errors or ())] = True
            columns = [arrow.call("filter", c, arrow.from_numpy(chosen)) for c in columns]
        if len(columns[0]):
            self._sink.write(dict(zip(self.names, columns, strict=True)))


@contextmanager
def open_writer(
    path: FilePath | None,
    fields: Sequence[str] = ("label", "probability", "reason"),
    *,
    keep: Sequence[str] = (),
    inputs: Paths = (),
    format: str | None = None,
) -> Iterator[Writer]:
    """A writer to `path`, which appears only if the block ends well, or to standard output.

    The format is the extension's, and JSON Lines on standard output (None or "-"). A kept column
    that has a field's name is written as `input_` and that name. None of `inputs` is overwritten.
    """
    target = STANDARD_STREAM if path is None else os.fspath(path)
    format, codec = output_format(target, format)
    protect_inputs(target, as_paths(inputs))
    keep, fields = as_names(keep), as_names(fields)
    names = output_names(keep, fields)
    is_standard = target == STANDARD_STREAM
    with nullcontext(sys.stdout.buffer) if is_standard else atomic_write(target) as file:
        if (format in _BINARY_FORMATS or codec) and file.isatty():
            raise InputError("This output is not text, so it needs a file. Name one with -o.")
        sink = _sink(file, names, format, codec)
        try:
            yield Writer(sink, keep, fields, names)
            sink.close()
        finally:
            sink.abandon()


def _sink(file: BinaryIO, names: list[str], format: str, codec: str | None) -> Sink:
    from fasttextcat.io.writing.sinks import ParquetSink, TextSink

    if format == "excel":
        from fasttextcat.io.writing.workbook_sink import WorkbookSink

        return WorkbookSink(file, names)
    return ParquetSink(file, names) if format == "parquet" else TextSink(file, names, format, codec)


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
                name = f"input_{name}"
            taken.add(fold(name))
        names.append(name)
    return names + fields


def _marked(name: str, column: pa.Array, errors: Mapping[int, str]) -> pa.Array:
    import fasttextcat.io.arrow as arrow

    rows = np.arange(len(column))
    is_good = ~np.isin(rows, list(errors))
    if name != "reason":
        return arrow.call("take", column, arrow.from_numpy(rows, is_good))
    reasons = arrow.from_strings([errors[row] for row in sorted(errors)])
    mask = arrow.from_numpy(~is_good)
    return arrow.call("replace_with_mask", column, mask, reasons)
