"""A file of labels that grows by one durable record at a time."""

import json
import os
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import Literal, cast

from fasttextcat._base.arrays import Labels
from fasttextcat.errors import InputError
from fasttextcat.io import read
from fasttextcat.io.options import LabelCase, ReadFormat, ReadKeywords, fold, format_and_codec
from fasttextcat.labeling.layout import SEPARATORS, Layout, layout_of, new_layout

_OPENING = b'{"id": '


class Journal:
    """Records of a text and its `label` or `labels`, as JSON Lines, CSV or TSV.

    Records are only ever added at the end, so whatever else the file holds stays as it is.

    Parameters
    ----------
    path : str
        The file, which need not exist.
    format : {"jsonl", "csv", "tsv"} or None, default=None
        By default, the extension decides.
    text_column : str or None, default=None
        Where the texts are, if the file has no column `text`.
    label_separator, label_case
        As for `read`.

    Attributes
    ----------
    texts, labels : list
        The records that the file held when it was opened.
    multilabel : bool or None
        Whether their labels are lists; None if nothing shows it.
    notices : list of str
        What the user should know of the file.
    """

    def __init__(
        self,
        path: str,
        format: Literal["jsonl", "csv", "tsv"] | None = None,
        *,
        text_column: str | None = None,
        label_separator: str | None = None,
        label_case: LabelCase = "auto",
    ) -> None:
        named, codec = format_and_codec(path)
        self.path, self.format = path, format or named or ""
        if self.format not in SEPARATORS or codec or path.endswith(".json"):
            raise InputError(f"Labels go to a file ending in .jsonl, .csv or .tsv, not to {path}.")
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError(f"{path} is not a file. Name a file for the labels.")
        self.notices: list[str] = []
        self._text_column = text_column
        self._options = ReadKeywords(
            format=cast(ReadFormat, self.format),
            id=False,
            label_separator=label_separator,
            label_case=label_case,
        )
        self._layout: Layout | None = None  # of the records that were there
        self._ends: list[int] = []  # the file's size before each record added here
        self._file = open(path, "a+b", buffering=0)  # noqa: SIM115
        try:
            self._lock()
            self.texts, self.labels, self.multilabel = self._read()
        except BaseException:
            self._file.close()
            raise

    def add(self, identity: object, text: str, label: Labels) -> None:
        """Add a record, and return once it is on disk. After an error, the file is as it was.

        Parameters
        ----------
        identity : object
            The text's identifier, which is saved if the file has a column `id`.
        text : str
        label : label, list of labels, or None
        """
        layout = self._layout or new_layout(self.format, isinstance(label, list))
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(max(size - 1, 0))
        data = b"" if self._file.read(1) in b"\n" else layout.line_end
        data += (b"" if size else layout.header()) + layout.line(identity, text, label)
        try:
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())
        except BaseException:
            self._file.truncate(size)
            raise
        self._ends.append(size)

    def take_back(self) -> None:
        """Remove the last record that was added."""
        self._file.truncate(self._ends.pop())
        os.fsync(self._file.fileno())

    def close(self) -> None:
        """Close the file, and remove it if it is empty."""
        is_empty = not self._file.seek(0, os.SEEK_END)
        self._file.close()
        if is_empty:
            with suppress(OSError):
                os.remove(self.path)

    def _lock(self) -> None:
        """Two writers would cut each other's records off at an undo."""
        with suppress(ImportError):  # Windows has no fcntl
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"{self.path} is being labelled elsewhere. Quit that first."
                ) from None

    def _read(self) -> tuple[list[str], list[Labels], bool | None]:
        content = Path(self.path).read_bytes()
        torn = _torn_record(content) if self.format == "jsonl" else b""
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
        if not content.removeprefix(BOM_UTF8).strip():
            self._file.truncate(0)  # so that the first record brings the header
            return [], [], None
        self._layout = layout = layout_of(self.path, self.format, content, self._text_column)
        known = read(self.path, layout.text, layout.label, **self._options)
        self.notices += known.notices
        given = (isinstance(label, list) for label in known.labels if label is not None)
        multilabel = next(given, fold(layout.label) == "labels" or None)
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
