"""JSON Lines: one object a line."""

import json
import re
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
from pyarrow import json as arrow_json

import fasttextcat.io.arrow as arrow
from fasttextcat.io.faults import BadRecord, decoded, excerpt
from fasttextcat.io.options import fold
from fasttextcat.io.reading.blocks import BlockParser, count_lines, end_of_lines, split_lines
from fasttextcat.io.reading.source import Records, Source, Wanted

# Arrow would change the rest: it reorders an object's keys, and adds those of other records.
_FRACTION = pa.float64()
_QUICK_TYPES = (
    *(arrow.STRING, pa.int64(), pa.bool_(), _FRACTION),
    *(arrow.STRINGS, pa.list_(pa.int64())),
)
_KEPT_KEY_SEARCH = 10_000  # records
_FIRST_LINE = re.compile(rb"\s*+([^\r\n]*+)")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read(source: Source) -> Iterator[Records]:
    parser = _Parser(source)
    yield from parser
    parser.require(source.wanted)


class _Parser(BlockParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.keys: dict[Wanted, str] = {}  # as the file spells them
        self.types: dict[str, pa.DataType] = {}
        self.seen_keys: dict[str, None] = {}
        self.layouts: dict[tuple[str, ...], dict[Wanted, str]] = {}
        self.size = 0
        self.decoder = json.JSONDecoder(
            object_pairs_hook=self._object, parse_float=arrow.Numeral, parse_constant=lambda _: None
        )

    def require(self, among: list[Wanted]) -> None:
        """object one record may lack a key, but a key that none has is a mistake."""
        for wanted in self.source.missing(self.keys):
            if wanted in among and self.seen_keys:
                raise self.source.no_column(wanted, list(self.seen_keys))

    def _passed(self, records: Records, end: int) -> tuple[Records, int]:
        self.size += records.size
        roles = ("text", "keep") if self.size >= _KEPT_KEY_SEARCH else ("text",)
        self.require([wanted for wanted in self.source.wanted if wanted.role in roles])
        return records, end

    def _layout(self, record: dict[str, object]) -> dict[Wanted, str]:
        """Which of the record's keys holds each wanted column."""
        names = tuple(record)
        if names not in self.layouts:
            if len(self.layouts) > 1000:
                self.layouts.clear()
            found = self.source.locate(names, partly=True)
            self.layouts[names] = {wanted: names[i] for wanted, i in found.items()}
            if len(self.seen_keys) < 1000:
                self.seen_keys.update(dict.fromkeys(names))
        self.keys.update(self.layouts[names])
        return self.layouts[names]

    def quick(self, data: bytes, last: bool) -> tuple[Records, int] | None:
        end = end_of_lines(data, last)
        if not end:
            return Records(0, {}), 0
        try:
            self._learn_types(data)
            absent = [n for w in self.source.wanted if w not in self.keys for n in w.names]
            schema = {key: self.types.get(key, arrow.STRING) for key in self.keys.values()}
            if not all(kind in _QUICK_TYPES for kind in schema.values()):
                return None
            table = arrow_json.read_json(
                pa.BufferReader(pa.py_buffer(data).slice(0, end)),
                arrow_json.ReadOptions(use_threads=False, block_size=end + 1),
                arrow_json.ParseOptions(
                    pa.schema(dict.fromkeys(absent, arrow.STRING) | schema),
                    unexpected_field_behavior="ignore",
                ),
            )
            table.validate(full=True)
        except (BadRecord, pa.ArrowInvalid):
            return None
        if len(table) != count_lines(data, end) + (data[end - 1] not in b"\r\n"):
            return None  # Arrow does not mind where the lines end
        if any(table[key].null_count < len(table) for key in absent if key not in schema):
            return None
        columns = {wanted: arrow.whole(table[key]) for wanted, key in self.keys.items()}
        for wanted, column in columns.items():
            if wanted.role == "text" and column.type != arrow.STRING:
                return None
            if column.null_count and self._may_be_respelled(wanted, data, end, column):
                return None
            if column.type == _FRACTION:
                columns[wanted] = _as_written(column, self.keys[wanted], split_lines(data, end))
                if columns[wanted] is None:
                    return None
        return self._passed(Records(len(table), columns), end)

    def _learn_types(self, data: bytes) -> None:
        """Expects of a block what its first record holds."""
        line = _FIRST_LINE.match(data)
        assert line
        record = self._record(decoded(line[1]))
        for key in self._layout(record).values():
            value = record[key]
            if isinstance(value, str):
                self.types[key] = _FRACTION if isinstance(value, arrow.Numeral) else arrow.STRING
            elif value not in (None, []) and not (type(value) is int and self._has_fractions(key)):
                self.types[key] = _column([value]).type

    def _has_fractions(self, key: str) -> bool:
        return bool(self.types.get(key) == _FRACTION)

    def _may_be_respelled(self, wanted: Wanted, data: bytes, end: int, column: pa.Array) -> bool:
        """Whether some nulls may be records that have the key in another spelling."""
        key = self.keys[wanted]
        written = data.count(json.dumps(key, ensure_ascii=False).encode(), 0, end)
        if written >= len(column):
            return False
        if wanted.role == "text" or not key.isascii():
            return True
        lowered = data[:end].lower()
        stems = {fold(name).removesuffix("s") for name in wanted.names}
        return sum(lowered.count(b'"' + stem.encode()) for stem in stems) > written

    def exact(self, data: bytes, last: bool) -> tuple[Records, int]:
        end = end_of_lines(data, last)
        rows, errors = self.parse_lines(data[:end].splitlines(), self._row, dict[Wanted, object]())
        columns = {}
        for wanted, key in self.keys.items():
            columns[wanted] = column = _column([row.get(wanted) for row in rows])
            if column.type in _QUICK_TYPES:
                self.types[key] = column.type
        return self._passed(Records(len(rows), columns, errors), end)

    def _row(self, line: str) -> dict[Wanted, object] | None:
        line = line.strip().removeprefix("\ufeff")  # files joined end to end keep their marks
        if not line:
            return None
        record = self._record(line)
        row = {wanted: record[key] for wanted, key in self._layout(record).items()}
        for wanted in self.source.wanted:
            value = row.get(wanted)
            if wanted.role != "text" or type(value) is str:
                continue
            if isinstance(value, list | dict):
                raise BadRecord(
                    f"{wanted.names[0]!r} holds {excerpt(arrow.json_text(value))}, not a text. "
                    "Choose another column with --text."
                )
            if wanted not in row:
                self.source.count(f"records without {wanted.names[0]!r}, read as empty texts")
            elif value is not None:
                row[wanted] = arrow.json_text(value)
        if _SURROGATE_ESCAPE.search(line) and _SURROGATE.search(arrow.json_text([*row.values()])):
            self.source.count("records in which half of an emoji became U+FFFD")
        return row

    def _object(self, pairs: list[tuple[str, object]]) -> dict[str, object]:
        record = dict(pairs)
        if len(record) < len(pairs):
            repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]
            for positions in self.source.find(repeated).values():
                raise BadRecord(f"the key {repeated[positions[0]]!r} appears twice. Remove one.")
        return record

    def _record(self, line: str) -> dict[str, object]:
        try:
            record = self.decoder.decode(line)
        except json.JSONDecodeError as error:
            cause = f"is not JSON ({error.msg.removesuffix(' at')} at character {error.pos + 1})"
        except (ValueError, RecursionError):
            cause = "is too deeply nested, or holds too long a number"
        else:
            if isinstance(record, dict):
                return record
            cause = "is not a JSON object"
        remedy = "Each line must hold one whole object; check --format."
        if line.startswith("["):
            remedy = "To turn a JSON array into one object a line, use jq -c '.[]'."
        raise BadRecord(f"{excerpt(line)} {cause}. {remedy}")


def _as_written(numbers: arrow.Array, key: str, lines: arrow.Array) -> arrow.Array | None:
    """The numbers' own digits, since 1.10 is not 1.1 to everyone; None if they are not found."""
    if "\\" in json.dumps(key):
        return None
    digits = arrow.extract(lines, rf'"\Q{key}\E"\s*:\s*(?P<n>-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)')
    return arrow.as_json(digits) if arrow.cast(digits, _FRACTION).equals(numbers) else None


def _column(values: list[object]) -> arrow.Array:
    try:
        return arrow.from_values(values)
    except UnicodeEncodeError:  # UTF-8 cannot hold half of a surrogate pair
        mended = _SURROGATE.sub("\ufffd", arrow.json_text(values))
        return arrow.from_values(json.loads(mended, parse_float=arrow.Numeral))
