"""Fuzzes one reader or writer with atheris. Further arguments are libFuzzer's.

    python tools/fuzz_files.py TARGET -max_total_time=60

A target named for a format reads raw bytes, and compares large batches with small,
and the result with a peer's where there is one. A target `NAME-table` writes
an odd but valid table and expects it back. A finding is saved as crash-*; pass that to replay it.
"""

import csv
import io
import json
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch
from zipfile import ZipFile

import atheris
import numpy as np
import openpyxl
import pyarrow as pa
import xlsxwriter
from fuzzing import fuzz
from pyarrow import parquet
from sklearn.datasets import load_svmlight_file

atheris.instrument_imports(include=["fasttextcat"]).__enter__()  # most imports come late

import fasttextcat as ftc  # noqa: E402
from fasttextcat.io import open_writer  # noqa: E402
from fasttextcat.io.reading.formats import lines  # noqa: E402
from fasttextcat.labeling.journal import Journal  # noqa: E402

SCRATCH = tempfile.TemporaryDirectory()
INPUT = Path(SCRATCH.name, "input")
PIECES = [*"ab é👍\"',;|\t\n\r\\%{}[]?=-+@#:0\0\x1b\x85\xa0\u2028\ufeff", "\r\n", "text", "_x000D_"]
LABELS = ["x", "a b", "007", "7", "-ve", "=1+1", "é", 'q"', "a,b", "[x]"]


def outcome(path: Path, **options: Any) -> Any:
    """All that a read gives, or None if it is refused."""
    with suppress(ftc.InputError):
        corpus = ftc.read(path, **options)
        texts = corpus.texts
        if hasattr(texts, "indptr"):
            texts = texts.indptr.tolist(), texts.indices.tolist(), texts.data.tolist()
        else:
            texts = list(texts)
            assert len(texts) == len(corpus.labels)
        assert len(corpus.labels) == len(corpus.ids)
        return texts, corpus.labels, corpus.errors
    return None


def same(found: Any, expected: Any) -> None:
    assert found == expected, f"\n{found!r}\n{expected!r}"


def raw(format: str | None, data: bytes) -> Any:
    INPUT.write_bytes(data)
    read = partial(outcome, INPUT, format=format, on_error="mark")
    found = read()
    in_pieces = read(batch_bytes=24)
    if in_pieces or b"{" not in data:  # JSON Lines is refused if its first batch has no text
        same(in_pieces, found)
    with patch.object(lines._Parser, "at_once", lambda *_: None):
        same(read(), found)
    return found if found and not found[2] else None


def raw_csv(data: bytes) -> None:
    if found := raw("csv", b"id,text,other\n" + data):
        with suppress(csv.Error, UnicodeError):
            rows = list(csv.reader(io.StringIO(data.decode(), newline=""), strict=True))
            filled = [row for row in rows if "".join(row).strip(" \t\r\n\v\f")]
            if not any("other" in row for row in filled):
                same(found[0], [row[1] for row in filled])


def raw_jsonl(data: bytes) -> None:
    if found := raw("jsonl", data):
        cells = (line.decode().strip().removeprefix("\ufeff") for line in data.splitlines())
        records = [json.loads(cell) for cell in cells if cell]
        same(len(found[0]), len(records))
        for text, record in zip(found[0], records, strict=True):
            if isinstance(record.get("text"), str) and "\ufffd" not in text:
                same(text, record["text"])


def raw_svmlight(data: bytes) -> None:
    if (found := raw("svmlight", data)) and found[1] and b"\r" not in data:
        with suppress(ValueError, OverflowError):
            theirs = load_svmlight_file(io.BytesIO(data), zero_based=True, multilabel=True)[0]
            same(found[0], (theirs.indptr.tolist(), theirs.indices.tolist(), theirs.data.tolist()))


def raw_binary(format: str, data: bytes) -> None:
    INPUT.write_bytes(data)
    outcome(INPUT, format=format)


def raw_sheet(data: bytes) -> None:
    """Spoils a sheet's XML behind the archive's checksums."""
    with ZipFile(io.BytesIO(WORKBOOK)) as whole, ZipFile(INPUT, "w") as spoilt:
        for name in whole.namelist():
            spoilt.writestr(name, data if name.endswith("sheet1.xml") else whole.read(name))
    outcome(INPUT, format="excel")


def label_cells(data: bytes) -> None:
    cells = data.decode(errors="ignore").split("\n")
    INPUT.write_text("".join(json.dumps({"text": "", "labels": cell}) + "\n" for cell in cells))
    for separator in None, ",":
        if found := outcome(INPUT, format="jsonl", label="labels", label_separator=separator):
            same(len(found[1]), len(cells))
            same(ftc.io.clean_labels(found[1]).labels, found[1])
            json.dumps(found[1], ensure_ascii=False).encode()


def journal_bytes(data: bytes) -> None:
    """Whatever file a journal accepts keeps its records, and takes one more."""
    for format in "jsonl", "csv", "tsv":
        INPUT.write_bytes(data)
        try:
            journal = Journal(str(INPUT), format)
        except ftc.InputError:
            same(INPUT.read_bytes(), data)
            continue
        with closing(journal):
            journal.add(1, "new", ["y"] if journal.multilabel else "y")
        with closing(Journal(str(INPUT), format)) as again:
            same(again.texts, [*journal.texts, "new"])


class Table:
    """Odd texts with their labels, and further choices, all drawn from the fuzzer's bytes."""

    def __init__(self, data: bytes) -> None:
        source = atheris.FuzzedDataProvider(data)
        self.pick = source.PickValueInList
        self.labels = [self.pick(LABELS) for _ in range(source.ConsumeIntInRange(1, 6))]
        sizes = [source.ConsumeIntInRange(0, 8) for _ in self.labels]
        self.texts = ["".join(self.pick(PIECES) for _ in range(size)) for size in sizes]
        self.rows = list(zip(self.texts, self.labels, strict=True))

    def expect(self, path: Path, change: Callable[[str], str] = str, **options: Any) -> None:
        corpus = ftc.read(path, batch_bytes=self.pick([1 << 20, 1, 20]), **options)
        same(list(map(change, corpus.texts)), list(map(change, self.texts)))
        same(corpus.labels, self.labels)


def csv_table(table: Table) -> None:
    encoding, separator = table.pick(["utf-8", "utf-8-sig", "utf-16"]), table.pick(list(",;\t|"))
    title = table.pick([[], [["A title"], []], [["Report", "2020", ""], ["", "", ""]]])
    quoting = table.pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    with open(INPUT, "w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator, quoting=quoting)
        writer.writerows([*title, ["Text", table.pick(["label", " Label"])], *table.rows])
    table.expect(INPUT, lambda text: text.lstrip(" "), format="csv", encoding=encoding, quote='"')


def arff_table(table: Table) -> None:
    escapes = str.maketrans(
        {"\n": r"\n", "\r": r"\r", "\t": r"\t"} | {c: "\\" + c for c in "\\'\"%"}
    )
    forms = ["'{}','{}'", '"{}" , "{}" % note', "{{0 '{}', 1 '{}'}}", "'{}'\t'{}', {{2}}"]
    rows = (table.pick(forms).format(*(x.translate(escapes) for x in row)) for row in table.rows)
    header = "@attribute text string\n@attribute label string\n@data\n"
    INPUT.write_bytes((header + "\n".join(rows)).encode())
    table.expect(INPUT, format="arff")


def excel_table(table: Table) -> None:
    with xlsxwriter.Workbook(INPUT, {"in_memory": True}) as book:
        if table.pick([False, True]):
            book.add_worksheet()
        sheet, top, left = book.add_worksheet(), table.pick([0, 3]), table.pick([0, 2])
        for row, (text, label) in enumerate([("text", "label"), *table.rows], top):
            sheet.write_string(row, left, text)
            sheet.write(row, left + 1, 7 if label == "7" else label.replace("=", "is"))
    table.labels = [label.replace("=", "is") for label in table.labels]
    table.expect(INPUT, format="excel")


def parquet_table(table: Table) -> None:
    strings = [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary()]
    strings.append(pa.dictionary(pa.int8(), pa.string()))
    texts = pa.array([text or table.pick([text, None]) for text in table.texts])
    labels = pa.array(table.labels).cast(table.pick(strings))
    if kind := table.pick([None, pa.list_, pa.large_list, partial(pa.list_, list_size=1)]):
        table.labels = [[label] for label in table.labels]
        labels = pa.array(table.labels, kind(table.pick(strings)))
    columns = pa.table({"text": texts.cast(table.pick(strings)), "label": labels})
    with parquet.ParquetWriter(INPUT, columns.schema) as writer:
        cut = table.pick([0, 1, 2, 9])
        for part in columns[:cut], columns[:0], columns[cut:]:
            writer.write_table(part)
    table.expect(INPUT, format="parquet")
    with open_writer(INPUT.with_suffix(".jsonl"), ["n"], keep=["label"]) as writer:
        for batch in ftc.read_batches(INPUT, format="parquet", keep="label"):
            writer.write(batch.kept, {"n": [1] * len(batch)})
    same(ftc.read(INPUT.with_suffix(".jsonl"), text="n").labels, table.labels)


def folder_table(table: Table) -> None:
    folder = INPUT.with_name("folder")
    shutil.rmtree(folder, ignore_errors=True)
    rows = sorted(table.rows, key=lambda row: row[1])
    table.texts, table.labels = map(list, zip(*rows, strict=True))
    for number, (text, label) in enumerate(rows):
        name = f"{number}{table.pick(['', '.txt', ' é', os.fsdecode(bytes([255]))])}"
        (folder / label).mkdir(parents=True, exist_ok=True)
        (folder / label / table.pick([".hidden", "Thumbs.db"])).write_bytes(b"\xff")
        (folder / label / name).write_bytes(text.encode())
    table.expect(folder, lambda text: text.lstrip("\ufeff"))


def written_table(table: Table) -> None:
    path = INPUT.with_suffix(table.pick([".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"]))
    with open_writer(path, ["text", "label"]) as writer:
        writer.write({}, {"text": table.texts, "label": table.labels})
    table.expect(path, quote='"')
    if path.suffix == ".xlsx":
        cells = (cell for row in openpyxl.load_workbook(path).active for cell in row)
        assert all(cell.data_type != "f" for cell in cells)


def journal_table(table: Table) -> None:
    path = INPUT.with_suffix(table.pick([".csv", ".tsv", ".jsonl"]))
    path.unlink(missing_ok=True)
    if table.pick([False, True]):
        table.labels = [table.pick([[label], []]) for label in table.labels]
    for number, row in enumerate(zip(table.texts, table.labels, strict=True)):
        with closing(Journal(str(path))) as journal:
            same(journal.labels, table.labels[:number])
            journal.add("taken back", *row)
            journal.take_back()
            journal.add(number, *row)
    table.expect(path)


def binary_seed(suffix: str) -> bytes:
    with open_writer(path := INPUT.with_suffix(suffix), ["text", "label"]) as writer:
        writer.write({}, {"text": ["a b", "c", None], "label": [["x"], [], ["y", "x"]]})
    return path.read_bytes()


CSV = b'1,"a ""b""\nc",x\r\n2,d,"[""y""]"\r\n,,\n3,e"f,\n'
TSV = b'id\ttext\tlabel\n1\t"a\nb"\tx\n2\t"c" d\t7\n'
JSONL = b'{"id": 1, "text": "a \\ud83d", "label": "x"}\n{"id": 1.10, "text": null, "label": [1]}\n'
FASTTEXT = b"__label__x __label__y a b\r\n\n__label__z c\nd __label__x\n"
SVMLIGHT = b"1,2 qid:3 1:0.5 7:1e3 # note\n-1 2:1\n"
ARFF = b"@relation r\n@attribute t string\n@attribute c {x,y}\n@data\n'a \\'b',x\n{0 c,1 y}\n?,y\n"
WORKBOOK = binary_seed(".xlsx")
SHEET = (
    b'<worksheet><sheetData><row r="2"><c r="B2" t="str"><v>text</v></c></row><row r="3">'
    b'<c r="B3" t="b"><v>1</v></c><c r="C3"><v>1.5</v></c><c t="d"><v>2020-01-02</v></c></row>'
    b'</sheetData><mergeCells><mergeCell ref="B3:B4"/></mergeCells></worksheet>'
)
HEADERS = [b"sep=;\nTitle\n\nid; Text; label\n1; a; x\n", b"text\na, b\n", TSV]
JOURNALS = [b"id,text,label\n1,a,x\n", TSV, b'{"id": 1, "text": "a", "label": "x"}\n{"id": 2']
RANDOM = [np.random.default_rng(seed).bytes(80) for seed in range(50)]
TABLES = [csv_table, arff_table, excel_table, parquet_table, folder_table]
TABLES += [written_table, journal_table]

TARGETS: dict[str, tuple[Callable[[bytes], object], list[bytes]]] = {
    "csv": (raw_csv, [CSV]),
    "tsv": (partial(raw, "tsv"), [TSV]),
    "header": (partial(raw, "csv"), HEADERS),
    "jsonl": (raw_jsonl, [JSONL, b'{"text": "a", "id": 1.5}\n{"text": "b", "id": 2}\n']),
    "fasttext": (partial(raw, "fasttext"), [FASTTEXT]),
    "lines": (partial(raw, "lines"), [b"a b\r\n\nc\n"]),
    "svmlight": (raw_svmlight, [SVMLIGHT]),
    "arff": (partial(raw, "arff"), [ARFF]),
    "any-format": (partial(raw, None), [*HEADERS, JSONL, FASTTEXT, SVMLIGHT, ARFF]),
    "excel": (partial(raw_binary, "excel"), [WORKBOOK]),
    "sheet": (raw_sheet, [SHEET]),
    "parquet": (partial(raw_binary, "parquet"), [binary_seed(".parquet")]),
    "labels": (label_cells, [b'["a", "B"]\n[\'b\', 1, None]\na, b\n[]\n', b"x\n X\n[1.0]"]),
    "journal": (journal_bytes, JOURNALS),
    **{
        check.__name__.replace("_", "-"): (lambda data, check=check: check(Table(data)), RANDOM)
        for check in TABLES
    },
}


if __name__ == "__main__":
    fuzz(TARGETS)
