"""Weka's ARFF, dense or sparse, with the text in string attributes."""

import re
from collections.abc import Iterator

import fasttextcat.io.arrow as arrow
from fasttextcat.errors import InputError
from fasttextcat.io.faults import BadRecord, excerpt
from fasttextcat.io.reading.blocks import BlockParser, end_of_lines
from fasttextcat.io.reading.source import NoColumnError, Records, Source, Wanted

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_VALUE = rf"""({_QUOTED}|(?!['"])[^,\t%{{}}]*+)"""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_FIRST_CHOICE = re.compile(rf"\{{\s*{_VALUE}")
_DENSE_FIELD = re.compile(rf" *+{_VALUE} *+(?:(\s*+,\s*+|\t\s*+(?!%))|\s*+(?:%.*)?$)")
_SPARSE_FIELD = re.compile(rf"\s*+(\d{{1,9}})\s++{_VALUE}\s*+(?:,|(?=\}}))")
_N_LABELS = re.compile(r"-C\s+(-?\d+)")  # MEKA's: the first so many attributes, or the last
_BINARY = re.compile(r"\{\W*(?:0\W+1|1\W+0)\W*\}")
_WEIGHT = re.compile(r",\s*\{[\d.eE+-]+\}$")
_ESCAPE = re.compile(r"\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|[nrt\\'\"%])")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}

Row = list[str | None]


def read(source: Source) -> Iterator[Records]:
    parser = _Parser(source)
    yield from parser
    if parser.positions is None:
        raise InputError(f"{source.name} has no @data line, so it is not a whole ARFF file.")


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def _value(written: str) -> str | None:
    if written.startswith(("'", '"')):
        return _ESCAPE.sub(_unescape, written[1:-1])
    return None if written.strip() == "?" else written.strip()


def _bad_value(rest: str) -> BadRecord:
    return BadRecord(
        f"{excerpt(rest)} is not an ARFF value. Put text in quotes, on one line, with a backslash "
        "before each quote inside it."
    )


class _Parser(BlockParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.names: list[str] = []
        self.kinds: list[str] = []
        self.binary: list[str] = []  # the attributes whose values are 0 and 1
        self.n_labels = 0
        self.omitted: Row = []  # what a sparse row means by leaving each attribute out
        self.positions: dict[Wanted, int] | None = None

    def parse(self, data: bytes, last: bool) -> tuple[Records, int]:
        end = end_of_lines(data, last)
        rows, errors = self.parse_lines(data[:end].splitlines(), self._row, Row())
        columns = {
            wanted: arrow.from_strings([row[i] if row else None for row in rows])
            for wanted, i in (self.positions or {}).items()
        }
        return Records(len(rows), columns, errors), end

    def _row(self, line: str) -> Row | None:
        line = line.strip()
        if not line or line.startswith("%"):
            return None
        if self.positions is None:
            self._declare(line)
            return None
        if line.endswith("}") and (weight := _WEIGHT.search(line)):
            self.source.count("instance weights, which were not read")
            line = line[: weight.start()]
        return self._sparse(line) if line.startswith("{") else self._dense(line)

    def _declare(self, line: str) -> None:
        if attribute := _ATTRIBUTE.match(line):
            choice = _FIRST_CHOICE.match(attribute[2])
            kind = "nominal" if choice else attribute[2].split()[0].lower()
            self.names.append(_value(attribute[1]) or "?")
            self.kinds.append(kind)
            if _BINARY.match(attribute[2]):
                self.binary.append(self.names[-1])
            self.omitted.append(_value(choice[1]) if choice else "" if kind == "string" else "0")
        elif line.lower().startswith("@data"):
            self.positions = self._locate()
        elif line.lower().startswith("@relation"):
            self.n_labels = int(count[1]) if (count := _N_LABELS.search(line)) else 0
        else:
            raise InputError(
                f"{self.source.name} has {excerpt(line)} where an ARFF header has @relation, "
                "@attribute or @data. If it is another kind of file, say which with --format."
            )

    def _locate(self) -> dict[Wanted, int]:
        """As in Weka, the text is by default the string attribute, and the label the last one."""
        source = self.source
        if self.n_labels and source.options.label in (None, True):
            names, n_labels = self.names, self.n_labels
            source.choose_labels(names[:n_labels] if n_labels > 0 else names[n_labels:])
        source.keep_every(self.names)
        found = source.locate(self.names, partly=True)
        strings, nominals = (
            [i for i, kind in enumerate(self.kinds) if kind == wanted]
            for wanted in ("string", "nominal")
        )
        has_text = any(wanted.role == "text" for wanted in found)
        if not has_text and not source.options.text and len(strings) == 1:
            plain = source.locate(["text"], partly=True)
            found |= {wanted: strings[0] for wanted in plain if wanted.role == "text"}
        is_last = nominals[-1:] == [len(self.names) - 1]
        for wanted in source.wanted:
            is_usual_label = wanted.role == "label" and not source.options.label_columns
            if is_usual_label and wanted not in found and (is_last or len(nominals) == 1):
                self._refuse_several_labels(self.names[nominals[-1]])
                found[wanted] = nominals[-1]
        if missing := source.missing(found):
            raise source.no_column(missing, self.names)
        return found

    def _refuse_several_labels(self, last: str) -> None:
        if len(self.binary) > 1 and last in self.binary and last.lower().strip("@_") != "class":
            raise NoColumnError(
                f"{self.source.name} has {len(self.binary):,} attributes of 0 and 1, and each may "
                "be a label. Name the one label, or each of several, with --label."
            ).suggesting({"label": self.binary})

    def _dense(self, line: str) -> Row:
        row: Row = []
        start, goes_on = 0, True
        while goes_on:
            if not (field := _DENSE_FIELD.match(line, start)):
                raise _bad_value(line[start:])
            row.append(_value(field[1]))
            start, goes_on = field.end(), bool(field[2])
        if len(row) != len(self.names):
            raise BadRecord(
                f"{excerpt(line)} has {len(row)} values for {len(self.names)} attributes. "
                "Put quotes around text, and write ? for a missing value."
            )
        return row

    def _sparse(self, line: str) -> Row:
        row, start = self.omitted.copy(), 1
        while (field := _SPARSE_FIELD.match(line, start)) and int(field[1]) < len(row):
            row[int(field[1])], start = _value(field[2]), field.end()
        if line[start:].partition("%")[0].strip() != "}":
            raise _bad_value(line[start:])
        return row
