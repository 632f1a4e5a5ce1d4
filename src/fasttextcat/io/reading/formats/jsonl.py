"""JSON Lines, with one object a line, and JSON arrays of objects."""

import json
import re
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat._core.text.json_records import item_ends
from fasttextcat._core.text.spans import line_offsets
from fasttextcat.errors import InputError
from fasttextcat.io.faults import BadRecord, decoded, excerpt
from fasttextcat.io.json_lines import JsonLines
from fasttextcat.io.reading.blocks import BlockParser, Problems, end_of_lines
from fasttextcat.io.reading.formats import exports, json_objects
from fasttextcat.io.reading.formats.json_objects import BLANK, NOT_AN_OBJECT, Objects, Spans
from fasttextcat.io.reading.source import VERDICT, Records, Source, Wanted

_MOST_KEYS_LISTED = 1000
_ARRAY_START = re.compile(rb"\s*\[(?=\s*[{\]])")
_ON_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")
_REMEDY = "Each line, or each item of one array, must be a whole object; check --format."


def read(source: Source) -> Iterator[Records]:
    parser = _ArrayParser(source) if _opens_array(source) else _Parser(source)
    yield from parser
    parser.finish()
    for wanted in source.missing(parser.found) if parser.keys else ():
        source.lacks.append(source.no_column([wanted], parser.keys))


def _opens_array(source: Source) -> bool:
    stream = source.stream()
    head = stream.take(1 << 16)
    while head.strip() == b"[" and len(head) < 1 << 16 and (more := stream.take(1 << 16)):
        head += more
    stream.put_back(head)
    return bool(_ARRAY_START.match(head))


class _Parser(BlockParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.found: set[Wanted] = set()
        self.keys: list[str] = []  # for messages
        self.stand_ins: dict[exports.Names, exports.Names] = {}
        self.passes_through = source.options.keep_all and source.output_format == "jsonl"
        if self.passes_through:
            source.keep_every([])

    def require(self, *roles: str) -> None:
        """Any one record may lack a key, but a key that none has is a mistake."""
        missing = self.source.missing(self.found) if self.keys else []
        if any(wanted.role in roles for wanted in missing):
            raise self.source.no_column([w for w in missing if w.role != "keep"], self.keys)

    def finish(self) -> None:
        self.require("text", "label", "id")

    def parse(self, data: bytes, last: bool) -> tuple[Records, int]:
        end = end_of_lines(data, last)
        lines = line_offsets(data, end)
        items = np.stack([lines[:-1], lines[1:]])
        records = self.parse_spans(data, items, lambda row: self.line + row)
        self.line += len(lines) - 1
        return records, end

    def parse_spans(self, data: bytes, items: Spans, line_of: Callable[[int], int]) -> Records:
        doubled: dict[int, list[str]] = {}
        objects = Objects(data, items, doubled)
        opens, closes = objects.braces
        spans = self._find(objects)
        problems = {row: self._doubled(keys) for row, keys in doubled.items()}
        for row in np.flatnonzero(opens == NOT_AN_OBJECT).tolist():
            problems[row] = _not_an_object(data[items[0, row] : items[1, row]])
        columns = {w: self._column(w, data, spans[w], opens >= 0, problems) for w in spans}
        if self.source.label_column == "annotations":
            labels = [wanted for wanted in columns if wanted.role == "label"]
            columns |= {wanted: exports.without_empty_lists(columns[wanted]) for wanted in labels}
        records = self.records(columns, opens != BLANK, problems, line_of)
        self.require("text")
        if self.passes_through:
            opens, closes = np.where(opens < 0, items[0], (opens, closes))
            keys = objects.key_starts, objects.key_codes, objects.names
            records.lines = JsonLines(data, opens, closes, *keys).rows(objects.braces[0] != BLANK)
        return records

    def _find(self, objects: Objects) -> dict[Wanted, Spans]:
        source = self.source
        if source.options.keep_all and not self.passes_through:
            self._keep_every(objects.names)
        self.keys = list(dict.fromkeys(self.keys + objects.names))[:_MOST_KEYS_LISTED]
        if not self.found:
            self.stand_ins = exports.stand_ins(objects.names)
            texts = [wanted.names for wanted in source.wanted if wanted.role == "text"]
            reached = [names[0] for names in texts if objects.find(names)[0].any()]
            reached += [names[0] for names in self.stand_ins if names == ("text",)]
            source.choose_text(objects.names + reached)
        found = {}
        for wanted in source.wanted:
            names = None if wanted.role == "keep" else self.stand_ins.get(wanted.names)
            is_optional_id = wanted.role == "id" and not wanted.required
            spans, key = objects.find(names or wanted.names, may_differ=is_optional_id)
            if wanted in self.found or spans.any():
                found[wanted] = spans
            if wanted.role == "label" and key:
                source.label_column = key
        self.found.update(found)
        if source.label_column and "answer" in objects.names:
            found[VERDICT] = objects.find(VERDICT.names, may_differ=True)[0]
        return found

    def _keep_every(self, names: list[str]) -> None:
        """A table's columns are fixed by its first rows."""
        if not self.keys:
            self.source.keep_every(names)
        elif late := [name for name in names if Wanted("keep", (name,)) not in self.source.wanted]:
            raise InputError(
                f"{self.source.name} has the field {late[0]!r} only after line {self.line}, too "
                "late for --keep-all to give it a column. Write JSON Lines, or use --keep."
            )

    def _doubled(self, keys: list[str]) -> BadRecord:
        if len(set(keys)) == 1:
            return BadRecord(f"the key {keys[0]!r} appears twice. Remove one.")
        self.source.locate(keys, partly=True)
        return BadRecord(f"the keys {keys} are spelled alike. Name one of them exactly.")

    def _column(
        self, wanted: Wanted, data: bytes, spans: Spans, is_object: arrow.Mask, problems: Problems
    ) -> arrow.Array:
        kinds, name = json_objects.kinds_of(data, spans), wanted.names[0]
        present = kinds > 0
        if wanted.role == "text":
            n_missing = np.count_nonzero(is_object & (spans[1] == 0))
            self.source.count(f"records without {name!r}, read as empty texts", int(n_missing))
            for row in np.flatnonzero((kinds == ord("[")) | (kinds == ord("{"))).tolist():
                problems[row] = BadRecord(
                    f"{name!r} holds {excerpt(data[spans[0, row] : spans[1, row]])}, not a text. "
                    "Choose another column with --text."
                )
        elif not present.any():
            return pa.nulls(len(kinds))
        elif (kinds[present] != ord('"')).any():
            written = arrow.from_spans(data, spans[0], spans[1], present)
            return json_objects.typed(self.as_utf8(written, problems), kinds)
        texts, n_halves = json_objects.texts_of(data, spans, present)
        self.source.count("records in which half of an emoji became U+FFFD", n_halves)
        return self.as_utf8(texts, problems)


class _ArrayParser(_Parser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.is_open = self.is_closed = False

    def finish(self) -> None:
        if not self.is_closed:
            raise InputError(
                f"{self.source.name} is cut short, or has a stray quote or bracket: its JSON "
                f"array has no end after line {self.line}."
            )
        super().finish()

    def parse(self, data: bytes, last: bool) -> tuple[Records, int]:
        if self.is_closed and data.strip():
            raise InputError(
                f"{self.source.name} goes on after its JSON array ends in line {self.line}. "
                "Put each array in a file of its own."
            )
        if self.is_closed or not data.strip():
            return Records(0, {}), len(data) * self.is_closed
        first = 0 if self.is_open else data.index(b"[") + 1
        if not len(ends := item_ends(data[first:]) + first):
            return Records(0, {}), 0
        end = int(ends[-1]) + 1
        items, lines = np.stack([np.append(first, ends[:-1] + 1), ends]), line_offsets(data, end)

        def line_of(row: int) -> int:
            start = items[1, row] - len(data[items[0, row] : items[1, row]].lstrip())
            return self.line + int(np.searchsorted(lines, start, "right")) - 1

        written = data.translate(_ON_ONE_LINE) if self.passes_through else data
        records = self.parse_spans(written, items.astype(np.int32), line_of)
        self.line += len(lines) - 2
        self.is_open, self.is_closed = True, data[end - 1 : end] != b","
        return records, end + (self.parse(data[end:], last)[1] if self.is_closed else 0)


def _not_an_object(written: bytes) -> BadRecord:
    """Python's parser says what is wrong with a line that the kernel refused."""
    cause = "is too deeply nested, or holds too long a number"
    try:
        line = decoded(written).strip(" \t\r\n").removeprefix("\ufeff")
        if not isinstance(json.loads(line), dict):
            cause = "is not a JSON object"
    except BadRecord as problem:
        return problem
    except json.JSONDecodeError as error:
        cause = f"is not JSON ({error.msg.removesuffix(' at')} at character {error.pos + 1})"
    except (ValueError, RecursionError):
        pass
    return BadRecord(f"{excerpt(line)} {cause}. {_REMEDY}")
