"""How a file of labels is laid out, so that new records look like those that it has."""

import json
from contextlib import closing, suppress
from typing import NamedTuple

from fasttextcat.errors import InputError
from fasttextcat.io.options import USUAL_LABELS, ReadOptions, fold

SEPARATORS = {"jsonl": "", "csv": ",", "tsv": "\t"}


class Layout(NamedTuple):
    """The fields of a record, and which of them take its identifier, its text and its label."""

    names: list[str]
    id: str | None
    text: str
    label: str
    separator: str  # none for JSON Lines
    line_end: bytes = b"\n"

    def header(self) -> bytes:
        """The first line of a new file."""
        if not self.separator:
            return b""
        # In TSV, a quoted name tells readers that quotes are not plain text.
        names = [f'"{name}"' if self.separator == "\t" else name for name in self.names]
        return self.separator.join(names).encode() + self.line_end

    def line(self, identity: object, text: str, label: object) -> bytes:
        """One record. In a table, any other cells stay empty."""
        values = {self.id: identity, self.text: text, self.label: label}
        if not self.separator:
            written = json.dumps(values, ensure_ascii=False, default=str)
            return written.encode(errors="backslashreplace") + self.line_end
        from fasttextcat.io import arrow
        from fasttextcat.io.writing.rendering import delimited_lines

        cells = [arrow.from_strings([_cell(values.get(name))]) for name in self.names]
        line = delimited_lines({str(i): cell for i, cell in enumerate(cells)}, self.separator)
        return bytes(arrow.text_bytes(line)).removesuffix(b"\n") + self.line_end


def new_layout(format: str, multilabel: bool) -> Layout:
    """The layout of a file that holds nothing yet."""
    label = "labels" if multilabel else "label"
    return Layout(["id", "text", label], "id", "text", label, SEPARATORS[format])


def layout_of(path: str, format: str, content: bytes, text_column: str | None) -> Layout:
    """The layout of a file with this content. Its texts are in `text`, or else in `text_column`."""
    try:
        start = content.decode("utf-8-sig").lstrip()
    except UnicodeDecodeError:
        start = "\0"
    if "\0" in start[:2]:  # UTF-16 with no mark
        raise InputError(
            f"{path} is not in UTF-8, so labels cannot be added to it. Save it again as UTF-8 "
            '(in Excel, "CSV UTF-8").'
        )
    texts = ["text", *filter(None, [text_column])]
    names, separator = (_keys(start), "") if format == "jsonl" else _header(path, format, texts)

    def find(*wanted: str) -> str | None:
        exact = (name for name in wanted if name in names)
        return next(exact, None) or next((x for x in names if fold(x) in map(fold, wanted)), None)

    text, label = find(*texts), find(*USUAL_LABELS)
    if text is None or label is None:
        each = "a record on each line, with the fields" if format == "jsonl" else "the columns"
        raise InputError(
            f"{path} exists, but does not have {each} text and label. Give them those names, or "
            "choose another file for the labels."
        )
    identity = find("id") or (None if separator else "id")  # by which a torn record is known
    is_windows = content.partition(b"\n")[0].endswith(b"\r")
    return Layout(names, identity, text, label, separator, b"\r\n" if is_windows else b"\n")


def _keys(text: str) -> list[str]:
    """Those of all records, since one may lack its label. The reader reports broken lines."""
    if text.startswith("["):  # nothing can follow an array
        return []
    names: dict[str, object] = {}
    for line in text.split("\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(line), dict):
                names |= record
    return list(names) or ["text", "label"]


def _header(path: str, format: str, texts: list[str]) -> tuple[list[str], str]:
    from fasttextcat.io.reading.formats.header import read_header
    from fasttextcat.io.reading.source import Source

    for text in texts:
        source = Source(path, ReadOptions(text, label=True, format=format), (), None)
        with closing(source), suppress(InputError):
            header = read_header(source)
            return header.names, header.dialect.separator
    return [], ""


def _cell(value: object) -> str:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
