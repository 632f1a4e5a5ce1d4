"""Puts columns into CSV, TSV or JSON Lines."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import BinaryIO

import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat.io.json_lines import JsonLines
from fasttextcat.io.writing import rendering
from fasttextcat.io.writing.splicing import with_fields


class TextSink:
    def __init__(
        self, file: BinaryIO, names: Sequence[str], format: str, codec: str | None
    ) -> None:
        self._file, self._codec, self._is_terminal = file, codec, file.isatty()
        self._separator = {"csv": ",", "tsv": "\t"}.get(format)
        self.n_guarded = 0
        # Held back, so that an early error leaves no output.
        self._header: Callable[[], None] | None = partial(self._send, self._packed(b""), 0)
        if self._separator:
            self._header = self.prepare({name: arrow.from_strings([name]) for name in names})

    def prepare(
        self, columns: Mapping[str, arrow.Array], lines: JsonLines | None = None
    ) -> Callable[[], None]:
        guarded: list[int] = []
        if not len(next(iter(columns.values()))):
            return lambda: None
        if lines:
            text = with_fields(lines, columns)
        elif self._separator:
            text = rendering.delimited_lines(columns, self._separator, guarded.append)
        else:
            text = rendering.json_lines(columns)
        return partial(self._send, self._packed(arrow.text_bytes(text).data), sum(guarded))

    def close(self) -> None:
        self._send_header()

    def _send_header(self) -> None:
        header, self._header = self._header, None
        if header:
            header()

    def abandon(self) -> None:
        """Nothing is held that needs letting go."""

    def _packed(self, data: bytes | memoryview) -> memoryview:
        if self._is_terminal:
            data = rendering.for_terminal(bytes(data))
        if self._codec:  # gzip and zstd both read members laid end to end as one stream
            data = pa.Codec(self._codec, compression_level=3).compress(data, asbytes=True)
        return memoryview(data)

    def _send(self, rest: memoryview, n_guarded: int) -> None:
        self._send_header()
        self.n_guarded += n_guarded
        while rest:  # unbuffered standard output may take only a part
            rest = rest[self._file.write(rest) :]
        self._file.flush()
