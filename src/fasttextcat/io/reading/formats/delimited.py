"""CSV and TSV."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyarrow import csv

import fasttextcat.io.arrow as arrow
from fasttextcat.io.faults import BadRecord, decoded, excerpt
from fasttextcat.io.reading.blocks import BlockParser, count_lines, end_of_lines
from fasttextcat.io.reading.formats.dialect import BadQuote, Dialect, Unfinished
from fasttextcat.io.reading.formats.header import read_header
from fasttextcat.io.reading.source import Records, Source, Wanted

_OVERFLOW = "rows with values beyond the last named column, which were not read"


def read(source: Source) -> Iterator[Records]:
    return iter(_Parser(source))


def _has_blank(column: arrow.Array) -> bool:
    firsts = arrow.first_bytes(column)
    if firsts.min(initial=255) > ord(" "):
        return False
    return not firsts.all() or arrow.call("ascii_is_space", column).true_count > 0


def _has_name(column: arrow.Array, name: str) -> bool:
    return any(arrow.call("equal", column, cell).true_count for cell in (name, f"\ufeff{name}"))


class _Parser(BlockParser):
    def __init__(self, source: Source) -> None:
        names, self.dialect, line, is_quoted = read_header(source)
        super().__init__(source, line)
        self.positions = source.locate(names)
        self.names, self.width = names, len(names)
        self.named_width = max(i for i, name in enumerate(names) if name.strip()) + 1
        self.first_width = 0
        separator = self.dialect.separator
        # Many programs write TSV with no quoting, so there a quote may be plain text.
        may_be_unquoted = separator == b"\t" and source.options.quote is None and not is_quoted
        self.unquoted = Dialect("\t", "") if may_be_unquoted else None
        filler = re.escape(separator + b" \t" + self.dialect.quote * (self.width > 1))
        self.empty_row = re.compile(b"[%b]++(?![^\r\n])" % filler)
        self.later_empty_rows = {
            end: re.compile(end + self.empty_row.pattern) for end in (b"\n", b"\r")
        }

    def quick(self, data: bytes, last: bool) -> tuple[Records, int] | None:
        # Arrow would drop a byte-order mark at the start of any block.
        if self.dialect.padded or data.startswith(b"\xef\xbb\xbf"):
            return None
        end = end_of_lines(data, last)
        spans = self.dialect.quoted_spans(data, end)
        if spans is None or (last and len(spans) % 2):
            return None
        while (passed := np.searchsorted(spans, end)) % 2:  # that line ends inside quotes
            end = end_of_lines(data, before=spans[passed - 1])
        if not end:
            return Records(0, {}), 0
        try:
            table = self._parse(pa.py_buffer(data).slice(0, end))
        except pa.ArrowInvalid:
            return None
        columns = {want: arrow.whole(table[str(i)]) for want, i in self.positions.items()}
        if (
            self._has_empty_row(data, columns.values())
            or self._may_repeat_header(columns)
            or self._may_hide_rows(data, end, spans)
        ):
            return None
        spare = [arrow.whole(table[str(i)]) for i in range(self.named_width, self.width)]
        filled = [arrow.first_bytes(column) > 0 for column in spare]
        self.source.count(_OVERFLOW, int(np.count_nonzero(np.any(filled, axis=0))))
        if len(table):
            self.first_width = self.first_width or self.width
        return Records(len(table), columns), end

    def _parse(self, block: pa.Buffer) -> pa.Table:
        used = list(map(str, {*self.positions.values(), *range(self.named_width, self.width)}))
        names = list(map(str, range(self.width)))
        return csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            csv.ParseOptions(
                delimiter=self.dialect.separator.decode(),
                quote_char=self.dialect.quote.decode() or False,
                newlines_in_values=True,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(used, arrow.STRING), include_columns=used
            ),
        )

    def _has_empty_row(self, data: bytes, columns: Iterable[arrow.Array]) -> bool:
        if not all(map(_has_blank, columns)):
            return False
        later = (row.search(data) for end, row in self.later_empty_rows.items() if end in data)
        return bool(self.empty_row.match(data)) or any(later)

    def _may_repeat_header(self, columns: dict[Wanted, arrow.Array]) -> bool:
        return self.width > 1 and all(
            _has_name(columns[wanted], self.names[i]) for wanted, i in self.positions.items()
        )

    def _may_hide_rows(self, data: bytes, end: int, spans: np.ndarray) -> bool:
        """Whether a TSV record has several lines, each with the tabs of a whole record."""
        if not self.unquoted or not len(spans):
            return False
        codes = np.frombuffer(data, np.uint8, end)
        controls = np.flatnonzero(codes <= ord("\r"))
        kinds = codes[controls]
        line_ends = np.append(controls[(kinds == ord("\n")) | (kinds == ord("\r"))], end)
        ends_record = np.searchsorted(spans, line_ends) % 2 == 0
        record = np.cumsum(ends_record) - ends_record
        tabs = np.diff(np.searchsorted(controls[kinds == ord("\t")], line_ends), prepend=0)
        lines = np.bincount(record, np.diff(line_ends, prepend=-1) > 1)
        return bool(((lines > 1) & (lines == np.bincount(record, tabs == self.width - 1))).any())

    def exact(self, data: bytes, last: bool) -> tuple[Records, int]:
        rows: list[list[bytes] | None] = []
        errors = {}
        start, line, counted = 0, self.line, 0
        while start < len(data):
            try:
                fields, end = self._split(data, start, last)
                if self._is_header(fields):
                    self.source.count("repeats of the header, skipped")
                elif not self._is_empty(fields, data[start:end]):
                    rows.append(self._checked(fields, data[start:end]))
            except Unfinished:
                break
            except BadRecord as problem:
                end = problem.resume if isinstance(problem, BadQuote) else end
                line, counted = line + count_lines(data[counted:start], start - counted), start
                errors[len(rows)] = self.source.reject(f"line {line}", problem)
                rows.append(None)
            start = end
        columns = {
            wanted: arrow.from_encoded([row[i] if row else None for row in rows])
            for wanted, i in self.positions.items()
        }
        return Records(len(rows), columns, errors), start

    def _split(self, data: bytes, start: int, last: bool) -> tuple[list[bytes], int]:
        try:
            return self.dialect.split(data, start, last)
        except BadQuote:
            if self.unquoted:
                fields, end = self.unquoted.split(data, start, last)
                if len(fields) == self.width:
                    return fields, end
            raise

    def _is_header(self, fields: list[bytes]) -> bool:
        """Files joined end to end have several, each perhaps with a byte-order mark."""
        if self.width == 1 or fields[-1] != self.names[-1].encode():
            return False
        return [field.decode("utf-8-sig", "replace") for field in fields] == self.names

    def _is_empty(self, fields: list[bytes], record: bytes) -> bool:
        return not any(map(bytes.strip, fields)) and (self.width > 1 or not record.strip())

    def _checked(self, fields: list[bytes], record: bytes) -> list[bytes]:
        # A program may end every row with a separator, but in one row it suggests a stray one.
        self.first_width = self.first_width or len(fields)
        extra = fields[self.width :]
        is_too_wide = extra and (any(map(bytes.strip, extra)) or len(fields) != self.first_width)
        if len(fields) < self.named_width or is_too_wide:
            raise BadRecord(
                f"{excerpt(record.rstrip())} has {len(fields)} field{'s' * (len(fields) > 1)}, not "
                f"{self.width}. Put quotes around text that holds the separator or a line break, "
                "or check --separator and --quote."
            )
        if self.unquoted:
            tabs = [line.count(b"\t") for line in record.splitlines() if line]
            if len(tabs) > 1 and set(tabs) == {self.width - 1}:
                raise BadRecord(
                    f"this is either one record with a quoted field or {len(tabs)} records. Pass "
                    "--quote '\"' for the first, or --quote none if quotes are plain text."
                )
        for position in self.positions.values():
            decoded(fields[position])
        self.source.count(_OVERFLOW, any(fields[self.named_width : self.width]))
        return fields
