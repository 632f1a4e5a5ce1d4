import csv
import datetime
import decimal
import gzip
import io
import json
import random
import sys

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import fasttextcat as ftc
from fasttextcat.io import Coded, Ragged, open_writer
from fasttextcat.io.writing import parquet_sink


def write(path, *batches, **options):
    with open_writer(path, list(batches[0]), **options) as writer:
        for batch in batches:
            writer.write({}, batch)
    return path


def json_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def csv_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file, strict=True))


@pytest.mark.parametrize(
    "name", ["a.csv", "a.tsv.gz", "a.jsonl", "a.JSONL.zst", "a.parquet", "a.xlsx"]
)
def test_what_is_written_reads_back(tmp_path, name):
    rng = random.Random(0)
    pieces = ["a", "é👍", " ", '"', "\\", ",", ";", "\t", "\n", "\r", "\0", "\x1b", "\u2028"]
    texts = ["x" + "".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(300)]
    labels = [rng.sample(["a, b", 'c"', "007"], rng.randrange(3)) for _ in texts]
    batches = [
        {"text": pa.array(texts)[part], "labels": pa.array(labels)[part]}
        for part in (slice(100), slice(100, 100), slice(100, 300))
    ]
    corpus = ftc.read(write(tmp_path / name, *batches), quote='"')
    assert (corpus.texts, corpus.labels) == (texts, labels)


def test_answers_come_as_codes_arrays_or_lists(tmp_path):
    classes = np.array(["a", "b"])
    answers = {
        "label": Coded(classes, np.array([1, -1])),
        "probability": np.array([0.1, np.nan], np.float32),
        "reason": [None, "unsure"],
        "top": Coded(np.array([7, 8]), np.array([[1, 0], [0, 1]])),
        "scores": np.array([[1.0, -2.0], [1e-7, 0.25]]),
        "set": Ragged(Coded(classes, np.array([0, 1])), np.array([0, 2, 2])),
        "flags": [[np.True_], []],
    }
    expected = [
        ["b", 0.1, None, [8, 7], [1.0, -2.0], ["a", "b"], [True]],
        [None, None, "unsure", [7, 8], [1e-7, 0.25], [], []],
    ]
    rows = json_rows(write(tmp_path / "a.jsonl", answers))
    assert repr([list(row.values()) for row in rows]) == repr(expected)
    expected[0][1] = float(np.float32(0.1))
    rows = parquet.read_table(write(tmp_path / "a.parquet", answers)).to_pylist()
    assert [list(row.values()) for row in rows] == expected


def copy(source, target, keep, **options):
    with open_writer(target, ["label", "reason"], keep=keep, inputs=source) as writer:
        for batch in ftc.read_batches(source, keep=keep, label=False, **options):
            answers = {"label": ["x"] * len(batch), "reason": [None] * len(batch)}
            writer.write(batch.kept, answers, errors=batch.errors)
    return target


@pytest.mark.parametrize(
    "values",
    [
        ["1.10", "2", "1e5", "null"],
        ["12345678901234567890123", '"007"', '{"b":1.0,"a":[]}', "true"],
    ],
)
def test_kept_json_stays_as_written(saved, tmp_path, values):
    source = saved("in.jsonl", "".join(f'{{"text":"t","k":{value}}}\n' for value in values))
    written = copy(source, tmp_path / "a.jsonl", ["k"]).read_text().splitlines()
    assert written == [f'{{"k":{value},"label":"x","reason":null}}' for value in values]
    cells = [row[0] for row in csv_rows(copy(source, tmp_path / "a.csv", ["k"]))[1:]]
    assert cells == [value.strip('"').replace("null", "") for value in values]


def test_kept_parquet_columns_of_any_type(tmp_path):
    columns = {
        "day": [datetime.date(2020, 1, 2)],
        "price": [decimal.Decimal("-1.10")],
        "place": [{"city": "é".encode()}],
        "digest": [b"\xff\x00"],
        "nothing": [None],
    }
    parquet.write_table(pa.table({"text": ["t"], **columns}), source := tmp_path / "in.parquet")
    copied = parquet.read_table(copy(source, tmp_path / "a.parquet", list(columns)))
    assert copied.select(list(columns)).to_pydict() == columns
    row = json_rows(copy(source, tmp_path / "a.jsonl", list(columns)))[0]
    assert list(row.values())[:5] == ["2020-01-02", -1.1, {"city": "é"}, "ff00", None]
    row = csv_rows(copy(source, tmp_path / "a.csv", list(columns)))[1]
    assert row[:5] == ["2020-01-02", "-1.10", '{"city":"é"}', "ff00", ""]


@pytest.mark.parametrize("row_group_bytes", [0, 1 << 20])
@pytest.mark.parametrize("values", [[None, 1, 2.5], [None, [], ["a"]], [1, "a", {"b": 2}, None]])
def test_parquet_widens_a_column_that_changes_type(saved, monkeypatch, values, row_group_bytes):
    monkeypatch.setattr(parquet_sink, "_ROW_GROUP_BYTES", row_group_bytes)
    source = saved("in.jsonl", "".join(json.dumps({"text": "t", "k": v}) + "\n" for v in values))
    target = copy(source, source.with_name("a.parquet"), ["k"], batch_bytes=5)
    assert ftc.read(target, text="label", keep="k").kept["k"] == values


def test_a_marked_record_gets_its_own_row_and_survives_a_filter(saved, tmp_path):
    (batch,) = ftc.read_batches(
        saved("a.csv", "id,text\n1,a\n2,b,c\n3,d\n"), keep="id", on_error="mark"
    )
    answers = {"label": Coded(["x"], np.zeros(3, int)), "probability": np.ones(3)}
    with open_writer(tmp_path / "a.jsonl", keep=["id"]) as writer:
        only = np.array([False, False, True])
        writer.write(batch.kept, answers | {"reason": [None] * 3}, errors=batch.errors, only=only)
    bad, good = json_rows(tmp_path / "a.jsonl")
    assert (bad["label"], bad["probability"]) == (None, None)
    assert "line 3" in bad["reason"]
    assert good == {"id": "3", "label": "x", "probability": 1.0, "reason": None}


def test_a_kept_column_named_as_a_field_loses_nothing(saved, tmp_path):
    source = saved("in.csv", "text,Label,input_label\nt,a,b\n")
    assert csv_rows(copy(source, tmp_path / "a.csv", ["Label", "input_label"])) == [
        ["input_input_Label", "input_label", "label", "reason"],
        ["a", "b", "x", ""],
    ]


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1", "-1\n=2", '=A1&","']
    harmless = ["-1", "+1.5", "-1e-3", "-1,5", "-", "a=b", "", " a"]
    rows = csv_rows(write(tmp_path / "a.csv", {"=h": formulas + harmless, "n": [-1] * 17}))
    assert [row[0] for row in rows] == ["'=h", *(f"'{text}" for text in formulas), *harmless]
    assert rows[1][1] == "-1"


class Terminal(io.BytesIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_control_characters_reach_a_terminal_as_text(monkeypatch, format):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Terminal()))
    write(None, {"label": ["é\x1b[2J\x9b\u202e"]}, format=format)
    assert r"é\u001b[2J\u009b\u202e" in sys.stdout.buffer.getvalue().decode()


def test_standard_output_gets_each_batch_at_once(monkeypatch):
    received = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BufferedWriter(received)))
    with open_writer("-", ["label"]) as writer:
        writer.write({}, {"label": ["a"]})
        assert received.getvalue() == b'{"label":"a"}\n'


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_failed_run_leaves_the_earlier_file(saved, monkeypatch, name):
    monkeypatch.setattr(parquet_sink, "_ROW_GROUP_BYTES", 0)
    path = saved(name, "earlier")
    with pytest.raises(KeyError):
        write(path, {"label": ["a"]}, {})
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


def test_no_records_still_make_a_valid_file(tmp_path):
    assert write(tmp_path / "a.csv", {"label": []}).read_text() == "label\n"
    assert gzip.decompress(write(tmp_path / "a.jsonl.gz", {"label": []}).read_bytes()) == b""
    assert parquet.read_table(write(tmp_path / "a.parquet", {"label": []})).shape == (0, 1)


def test_an_input_is_never_overwritten(saved, tmp_path, monkeypatch):
    source = saved("in/a.csv", "text\na\n")
    (tmp_path / "link.csv").hardlink_to(source)
    with open(source) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        for target, inputs in [(tmp_path / "link.csv", source), (source, "-"), (source, tmp_path)]:
            with pytest.raises(ftc.InputError, match="also an input"):
                write(target, {"label": ["x"]}, inputs=inputs)
    assert source.read_text() == "text\na\n"


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(ftc.InputError, match="does not name an output format"):
        write(tmp_path / "a.xls", {"label": ["x"]})


def test_an_empty_cell_of_a_lone_column_is_still_a_record(tmp_path):
    assert ftc.read(write(tmp_path / "a.csv", {"text": ["a", "", None]})).texts == ["a", "", ""]


def test_a_workbook_keeps_every_digit_and_cuts_nothing(tmp_path, monkeypatch):
    path, texts = tmp_path / "a.xlsx", ["7", "007", "-0", "1.10", "1" * 20, "x" * 32_767]
    assert ftc.read(write(path, {"text": texts})).texts == texts
    with pytest.raises(ftc.InputError, match="32,767 characters"):
        write(path, {"text": ["👍" * 16_384]})
    monkeypatch.setattr("fasttextcat.io.writing.workbook_sink._MOST_ROWS", 3)
    with pytest.raises(ftc.InputError, match="holds 3 rows"):
        write(path, {"text": ["a", "b", "c"]})
    assert ftc.read(path).texts == texts


@pytest.mark.parametrize("seed", range(3))
def test_any_text_is_written_as_the_standard_library_reads_it(tmp_path, seed):
    rng = random.Random(seed)
    pieces = [*map(chr, range(1, 48)), "\\", ";", "é👍", "long words " * 9]
    texts = ["x" + "".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(500)]
    column = {"text": pa.array([None, "", *texts])[1:]}
    assert json_rows(write(tmp_path / "a.jsonl", column)) == [{"text": t} for t in ["", *texts]]
    assert csv_rows(write(tmp_path / "a.csv", column)) == [[t] for t in ["text", "", *texts]]
