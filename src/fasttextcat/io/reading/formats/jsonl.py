"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat._core.text.spans import line_offsets
from fasttextcat.errors import InputError
from fasttextcat.io.faults import BadRecord, decoded, excerpt
from fasttextcat.io.json_lines import JsonLines
from fasttextcat.io.reading.blocks import BlockParser, Problems, end_of_lines
from fasttextcat.io.reading.formats import json_objects
from fasttextcat.io.reading.formats.json_objects import BLANK, NOT_AN_OBJECT, Objects, Spans
from fasttextcat.io.reading.source import Records, Source, Wanted

_MOST_KEYS_LISTED = 1000


def read(source: Source) -> Iterator[Records]:
    parser = _Parser(source)
    yield from parser
    parser.require("text", "label", "id")
    for wanted in source.missing(parser.found) if parser.keys else ():
        source.lacks.append(source.no_column(wanted, parser.keys))


class _Parser(BlockParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.found: set[Wanted] = set()
        self.keys: list[str] = []  # for messages
        self.passes_through = source.options.keep_all and source.output_format == "jsonl"
        if self.passes_through:
            source.keep_every([])

    def require(self, *roles: str) -> None:
        """Any one record may lack a key, but a key that none has is a mistake."""
        for wanted in self.source.missing(self.found):
            if wanted.role in roles and self.keys:
                raise self.source.no_column(wanted, self.keys)

    def parse(self, data: bytes, last: bool) -> tuple[Records, int]:
        end = end_of_lines(data, last)
        lines = line_offsets(data, end)
        doubled: dict[int, list[str]] = {}
        objects = Objects(data, np.stack([lines[:-1], lines[1:]]), doubled)
        opens, closes = objects.braces
        spans = self._find(objects)
        problems = {row: self._doubled(keys) for row, keys in doubled.items()}
        for row in np.flatnonzero(opens == NOT_AN_OBJECT).tolist():
            problems[row] = _not_an_object(data[lines[row] : lines[row + 1]])
        columns = {w: self._column(w, data, spans[w], opens >= 0, problems) for w in spans}
        records = self.records(columns, opens != BLANK, problems, lambda row: self.line + row)
        self.require("text")
        if self.passes_through:
            opens, closes = np.where(opens < 0, lines[:-1], (opens, closes))
            keys = objects.key_starts, objects.key_codes, objects.names
            records.lines = JsonLines(data, opens, closes, *keys).rows(objects.braces[0] != BLANK)
        self.line += len(lines) - 1
        return records, end

    def _find(self, objects: Objects) -> dict[Wanted, Spans]:
        source = self.source
        if source.options.keep_all and not self.passes_through:
            self._keep_every(objects.names)
        self.keys = list(dict.fromkeys(self.keys + objects.names))[:_MOST_KEYS_LISTED]
        if not self.found:
            texts = [wanted.names for wanted in source.wanted if wanted.role == "text"]
            reached = [names[0] for names in texts if objects.find(names)[0].any()]
            source.choose_text(objects.names + reached)
        found = {}
        for wanted in source.wanted:
            is_optional_id = wanted.role == "id" and not wanted.required
            spans, key = objects.find(wanted.names, may_differ=is_optional_id)
            if wanted in self.found or spans.any():
                found[wanted] = spans
            if wanted.role == "label" and key:
                source.label_column = key
        self.found.update(found)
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
    remedy = "Each line must hold one whole object; check --format."
    if line.startswith("["):
        remedy = "To turn a JSON array into one object a line, use jq -c '.[]'."
    return BadRecord(f"{excerpt(line)} {cause}. {remedy}")
