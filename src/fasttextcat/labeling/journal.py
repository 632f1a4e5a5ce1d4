"""A file of labels that grows by one durable record at a time."""

import json
import os
from contextlib import suppress
from pathlib import Path

from fasttextcat._base.arrays import Json, Labels
from fasttextcat.errors import InputError
from fasttextcat.io import read
from fasttextcat.io.options import format_and_codec

_SEPARATORS = {"jsonl": None, "csv": ",", "tsv": "\t"}
_OPENING = b'{"id": '


class Journal:
    """Records of `id`, `text`, and `label` or `labels`, as JSON Lines, CSV or TSV.

    Records are only ever added at the end, so whatever else the file holds stays as it is.
    """

    def __init__(self, path: str, format: str | None = None) -> None:
        named, codec = format_and_codec(path)
        self.path, self.format = path, format or named
        if self.format not in _SEPARATORS or codec or path.endswith(".json"):
            raise InputError(f"Labels go to a file ending in .jsonl, .csv or .tsv, not to {path}.")
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError(f"{path} is not a file. Name a file for the labels.")
        self.notices: list[str] = []
        self._separator = _SEPARATORS[self.format]
        self._ends: list[int] = []  # the file's size before each record added here
        self._file = open(path, "a+b", buffering=0)  # noqa: SIM115
        try:
            self._lock()
            self.texts, self.labels, self.multilabel = self._read()
        except BaseException:
            self._file.close()
            raise

    def add(self, identity: object, text: str, label: Labels) -> None:
        """Returns once the record is on disk. After an error, the file is as it was."""
        record = {"id": identity, "text": text, _label_field(isinstance(label, list)): label}
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(max(size - 1, 0))
        data = b"" if self._file.read(1) in b"\n" else b"\n"
        if self._separator and not size:
            # In TSV, a quoted name tells readers that quotes are not plain text.
            names = [f'"{name}"' if self.format == "tsv" else name for name in record]
            data += (self._separator.join(names) + "\n").encode()
        data += self._line(record)
        try:
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())
        except BaseException:
            self._file.truncate(size)
            raise
        self._ends.append(size)

    def take_back(self) -> None:
        """Removes the last record that was added."""
        self._file.truncate(self._ends.pop())
        os.fsync(self._file.fileno())

    def close(self) -> None:
        """Leaves no empty file behind."""
        is_empty = not self._file.seek(0, os.SEEK_END)
        self._file.close()
        if is_empty:
            with suppress(OSError):
                os.remove(self.path)

    def _line(self, record: Json) -> bytes:
        if self._separator is None:
            return (json.dumps(record, ensure_ascii=False, default=str) + "\n").encode(
                errors="backslashreplace"
            )
        from fasttextcat.io import arrow
        from fasttextcat.io.writing import rendering

        cells = {name: arrow.from_strings([_cell(value)]) for name, value in record.items()}
        return bytes(arrow.text_bytes(rendering.delimited_lines(cells, self._separator)))

    def _lock(self) -> None:
        """Two writers would cut each other's records off at an undo."""
        with suppress(ImportError):  # Windows has no fcntl
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{self.path} is being labelled elsewhere. Quit there.") from None

    def _read(self) -> tuple[list[str], list[Labels], bool | None]:
        content = Path(self.path).read_bytes()
        torn = b"" if self._separator else _torn_record(content)
        if not torn:
            return self._records(content)
        self._file.truncate(len(content) - len(torn))
        self.notices.append(f"The last record of {self.path} was cut short, and is dropped.")
        try:
            return self._records(content.removesuffix(torn))
        except BaseException:
            self._file.write(torn)  # a file that is refused stays as it was
            raise

    def _records(self, content: bytes) -> tuple[list[str], list[Labels], bool | None]:
        if not content.strip():
            self._file.truncate(0)  # so that the first record brings the header
            return [], [], None
        multilabel = None
        if self._separator:
            header = content.splitlines()[0].decode("utf-8-sig", "replace").replace('"', "")
            names = header.split(self._separator)
            multilabel = names[-1] == "labels"
            if names != ["id", "text", _label_field(multilabel)]:
                raise InputError(
                    f"{self.path} exists, and its columns are not id{self._separator}text"
                    f"{self._separator}label. Choose another file for the labels."
                )
        known = read(self.path, label=True, format=self.format, quote='"')
        self.notices += known.notices
        if multilabel is None and known.labels:
            multilabel = isinstance(known.labels[0], list)
        return list(known.texts), known.labels, multilabel


def _torn_record(content: bytes) -> bytes:
    """A power cut can leave the start of a record whose writing never ended."""
    last = b"".join(content.splitlines(keepends=True)[-1:])
    if last.endswith((b"\n", b"\r")) or not _OPENING.startswith(last[: len(_OPENING)]):
        return b""
    with suppress(ValueError):
        json.loads(last)
        return b""
    return last


def _label_field(multilabel: bool) -> str:
    return "labels" if multilabel else "label"


def _cell(value: object) -> str:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
