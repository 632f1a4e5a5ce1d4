"""CSV and TSV."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import fasttextcat.io.arrow as arrow
from fasttextcat._core.text.spans import line_offsets
from fasttextcat.io.faults import BadRecord, excerpt
from fasttextcat.io.formulas import unguard
from fasttextcat.io.reading.blocks import BlockParser, Problems
from fasttextcat.io.reading.formats.dialect import Rows
from fasttextcat.io.reading.formats.header import read_header
from fasttextcat.io.reading.source import Records, Source


def read(source: Source) -> Iterator[Records]:
    return iter(_Parser(source))


class _Parser(BlockParser):
    def __init__(self, source: Source) -> None:
        names, self.dialect, line, is_quoted = read_header(source)
        super().__init__(source, line)
        if source.options.keep_all and not names[-1].strip():
            names = self._with_filled_columns(names)
        self.positions = source.locate(names)
        self.names, self.width = names, len(names)
        self.named_width = max(i for i, name in enumerate(names) if name.strip()) + 1
        self.first_width = 0
        self.has_labels = any(wanted.role == "label" for wanted in self.positions)
        # Many programs write TSV with no quoting, so there a quote may be plain text.
        if self.dialect.separator == "\t" and source.options.quote is None and not is_quoted:
            self.dialect = self.dialect._replace(plain_width=self.width)

    def _with_filled_columns(self, names: list[str]) -> list[str]:
        """Names the last columns that have no name, as far as the first rows fill them."""
        stream = self.source.stream()
        stream.put_back(data := stream.take(1 << 16))
        n_filled = Rows(data, 0, len(data), True, self.dialect).filled.max(initial=0)
        first = max(i for i, name in enumerate(names) if name.strip()) + 1
        return [f"Unnamed: {i}" if first <= i < n_filled else name for i, name in enumerate(names)]

    def parse(self, data: bytes, last: bool) -> tuple[Records, int]:
        rows = Rows(data, 0, len(data), last, self.dialect)
        rows = self._with_backslashes(data, last, rows) or rows
        if not len(rows.ends):
            return Records(0, {}), 0
        end = int(rows.ends[-1])
        lines = line_offsets(data, end)
        is_record = ~(self._is_empty(rows) | self._is_header(rows))
        problems = self._bad_quotes(data, rows) | self._bad_widths(rows, is_record)
        if self.dialect.plain_width and len(lines) - 1 > len(is_record):
            problems |= self._ambiguous(data, rows, lines, is_record)
        is_good = is_record.copy()
        is_good[list(problems)] = False
        n_spilt = int(np.count_nonzero(is_good & (rows.filled > self.named_width)))
        self.source.count(
            "rows with values beyond the last named column, which were not read", n_spilt
        )
        cells = {
            position: unguard(self.as_utf8(rows.column(position, is_good), problems))
            for position in set(self.positions.values())
        }
        records = self.records(
            {wanted: cells[position] for wanted, position in self.positions.items()},
            is_record,
            problems,
            lambda row: self.line + int(np.searchsorted(lines, rows.starts[row])),
        )
        self.line += len(lines) - 1
        return records, end

    def _with_backslashes(self, data: bytes, last: bool, rows: Rows) -> Rows | None:
        """Switches to Spark's escapes, if these rows are bad without them and better with them."""
        if self.dialect.backslashes or self.dialect.quote != '"':
            return None
        if not (n_bad := self._count_bad(rows)):
            return None
        dialect = self.dialect._replace(backslashes=True)
        escaped = Rows(data, 0, len(data), last, dialect)
        if not len(escaped.ends) or 2 * self._count_bad(escaped) >= n_bad:
            return None
        self.dialect = dialect
        return escaped

    def _count_bad(self, rows: Rows) -> int:
        misfits = (rows.widths < self.named_width) | (rows.filled > self.width)
        return int(np.count_nonzero((misfits & (rows.filled > 0)) | (rows.bad_quotes >= 0)))

    def _is_empty(self, rows: Rows) -> arrow.Mask:
        """Where there are no labels, a row of empty cells is a record, so that answers line up."""
        is_blank = (rows.filled == 0) & (rows.bad_quotes < 0)
        if self.width == 1:  # an empty text is then in quotes
            return is_blank & (rows.fields(0, is_blank)[2] == 0)
        return is_blank if self.has_labels else is_blank & (rows.widths != self.width)

    def _is_header(self, rows: Rows) -> arrow.Mask:
        """Files joined end to end have several, each perhaps with a byte-order mark."""
        fits = (rows.widths == self.width) & (self.width > 1)
        position = max(self.named_width - 1, 1) % self.width
        starts, ends, is_quoted = rows.fields(position, fits)
        name = self.names[position]
        fits &= ends - starts == len(name.encode()) + is_quoted * name.count('"')
        if fits.any():
            fits &= arrow.to_mask(arrow.call("equal", rows.column(position, fits), name))
        for row in np.flatnonzero(fits).tolist():
            first, *others = rows.cells(row)
            fits[row] = [first.removeprefix("\ufeff"), *others] == self.names
        self.source.count("repeats of the header, skipped", int(fits.sum()))
        return fits

    def _bad_quotes(self, data: bytes, rows: Rows) -> Problems:
        return {
            row: BadRecord(
                f"the field {excerpt(data[rows.bad_quotes[row] : rows.ends[row]].rstrip())} opens "
                "with a quote but does not end with one. Double the quotes inside a quoted field, "
                "or pass --quote 'none' if quotes are plain text."
            )
            for row in np.flatnonzero(rows.bad_quotes >= 0).tolist()
        }

    def _bad_widths(self, rows: Rows, is_record: arrow.Mask) -> Problems:
        widths, is_split = rows.widths, is_record & (rows.bad_quotes < 0)
        # A program may end every row with a separator, but in one row it suggests a stray one.
        self.first_width = self.first_width or int(widths[is_split][:1].sum())
        has_stray = (widths > self.width) & (widths != self.first_width)
        is_bad = (widths < self.named_width) | (rows.filled > self.width) | has_stray
        return {
            row: BadRecord(
                f"{excerpt(rows.written(row).rstrip())} has {widths[row]} "
                f"field{'s' * int(widths[row] > 1)}, not {self.width}. Put quotes around text "
                "that holds the separator or a line break, or check --separator and --quote."
            )
            for row in np.flatnonzero(is_bad & is_split).tolist()
        }

    def _ambiguous(
        self, data: bytes, rows: Rows, lines: NDArray[np.int32], is_record: arrow.Mask
    ) -> Problems:
        """TSV records of several lines, each with the tabs of a whole record."""
        spans = np.stack([rows.starts, rows.ends])
        all_tabs = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\t"))
        n_tabs, n_lines = (np.diff(np.searchsorted(a, spans), axis=0)[0] for a in (all_tabs, lines))
        suspects = is_record & (n_lines > 1) & (n_tabs >= 2 * (self.width - 1))
        problems = {}
        for row in np.flatnonzero(suspects & (rows.bad_quotes < 0)).tolist():
            tabs = [line.count(b"\t") for line in rows.written(row).splitlines() if line]
            if len(tabs) > 1 and set(tabs) == {self.width - 1}:
                problems[row] = BadRecord(
                    f"this is either one record with a quoted field or {len(tabs)} records. Pass "
                    "--quote '\"' for the first, or --quote 'none' if quotes are plain text."
                )
        return problems
