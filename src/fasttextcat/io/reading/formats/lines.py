"""One text a line: plain, or with fastText's `__label__` words."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat.io.reading.blocks import BlockParser, first_lines
from fasttextcat.io.reading.source import Records, Source

LABEL_PREFIX = "__label__"

_SPACES = " \t\r\n"
_LABEL = re.compile(rf"(?<![^ \t]){LABEL_PREFIX}([^ \t]*)[ \t]*")
_JOINT = re.compile(rf"[,;|][ \t]*(?={LABEL_PREFIX})")  # as in __label__a,__label__b
_LEADING_LABELS = rf"^(?:{LABEL_PREFIX}[^ \t]*(?:[ \t]+|$))+"
_Row = tuple[str, str | list[str] | None]
_NO_ROW: _Row = "", None


def read(source: Source) -> Iterator[Records]:
    return iter(_Parser(source))


def _labels(line: str, source: Source) -> str | list[str] | None:
    labels = _LABEL.findall(_JOINT.sub(" ", line))
    source.count("labels that go on past a no-break space", "\xa0" in "".join(labels))
    return labels if len(labels) > 1 else labels[0] if labels else None


class _Parser(BlockParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.is_plain = source.format == "lines"
        self.positions = source.locate(["text"] if self.is_plain else ["text", "label"])
        # In a file of line feeds, a stray CR belongs to its text.
        head = first_lines(source.stream(), lambda lines: b"\n" in lines or len(lines) >> 16)
        self.ending = b"\n" if b"\n" in head or b"\r" not in head else b"\r"

    def _records(self, *columns: arrow.Array) -> Records:
        return Records(len(columns[0]), {want: columns[i] for want, i in self.positions.items()})

    def parse(self, data: bytes, last: bool) -> tuple[Records, int]:
        end = len(data) if last else data.rfind(self.ending) + 1
        if not end:
            return Records(0, {}), 0
        ends_line = np.frombuffer(data, np.uint8, end) == self.ending[0]
        ends_line[-1] = True
        lines = arrow.from_bytes(data, np.append(0, np.flatnonzero(ends_line) + 1))
        if records := self.at_once(lines):
            self.line += len(lines)
        return records or self._one_by_one(arrow.to_bytes(lines)), end

    def at_once(self, lines: arrow.Array) -> Records | None:
        """None if some bytes are not UTF-8, or some labels follow words."""
        try:
            lines.validate(full=True)
        except pa.ArrowInvalid:
            return None
        if self.is_plain:
            return self._records(arrow.trim(lines, "\r\n"))
        lines = arrow.trim(lines, _SPACES)
        if not arrow.first_bytes(lines).all():
            lines = arrow.call("filter", lines, arrow.call("not_equal", lines, ""))
        texts = arrow.replace(lines, _LEADING_LABELS, "", regex=True)
        if LABEL_PREFIX.encode() in arrow.text_bytes(texts).tobytes():
            return None
        if 1 not in self.positions.values():
            return self._records(texts)
        offsets, everyone = arrow.int32_view(lines, 1), np.ones(len(lines), bool)
        text_starts = offsets[1:] - np.diff(arrow.int32_view(texts, 1))
        heads = arrow.from_spans(lines.buffers()[2], offsets[:-1], text_starts, everyone)
        kinds, indices = arrow.distinct(heads)
        labels = arrow.from_values([_labels(head, self.source) for head in kinds.to_pylist()])
        return self._records(texts, arrow.call("take", labels, indices))

    def _one_by_one(self, lines: list[bytes]) -> Records:
        rows, errors = self.parse_lines([line.strip(b"\r\n") for line in lines], self._row, _NO_ROW)
        records = self._records(*(arrow.from_values([row[i] for row in rows]) for i in (0, 1)))
        records.errors = errors
        return records

    def _row(self, line: str) -> _Row | None:
        if self.is_plain:
            return line, None
        line = line.strip(_SPACES)
        return (_LABEL.sub("", line).rstrip(_SPACES), _labels(line, self.source)) if line else None
