import csv
import os
from functools import partial

import numpy as np
import openpyxl
import pytest
from pyarrow import parquet
from synthetic import as_texts, rows_and_label_sets

import fasttextcat as ftc
from fasttextcat.io import ReadOptions


@pytest.fixture
def texts(examples):
    return ["", *examples[0][120:], "zzz qqq"]


@pytest.fixture
def data(jsonl, texts):
    return jsonl("new.jsonl", id=[f"{n:03}" for n in range(len(texts))], text=texts)


@pytest.fixture
def expected(printed):
    return lambda path, texts, least=None: printed(ftc.load(path).classify_many(texts, least))


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_many_batches_come_out_in_order(command, saved, data, texts, monkeypatch, expected, jobs):
    small = partial(ReadOptions, batch_bytes=150)
    monkeypatch.setattr("fasttextcat.jobs.predicting.ReadOptions", small)
    records = command("predict", saved, data, "--keep", "id", "--jobs", jobs).records
    assert [record.pop("id") for record in records] == [f"{n:03}" for n in range(len(texts))]
    assert records == expected(saved, texts)
    assert [records[0]["reason"], records[-1]["reason"]] == ["empty", "nothing known"]


def test_unsure_texts_get_no_label(command, saved, data, texts, expected):
    records = command("predict", saved, data, "--min-probability", 0.8).records
    assert records == expected(saved, texts, 0.8)
    assert {None, "unsure"} < {record["reason"] for record in records}


def test_the_extension_names_the_format(command, saved, data, texts, expected, tmp_path):
    for name in "out.csv", "out.parquet":
        assert command("predict", saved, data, "-o", name) == (0, "", "")
    exact = [answer._asdict() for answer in ftc.load(saved).classify_many(texts)]
    assert parquet.read_table("out.parquet").to_pylist() == exact
    table = (tmp_path / "out.csv").read_text()
    labels = [row["label"] or None for row in csv.DictReader(table.splitlines())]
    assert labels == [record["label"] for record in expected(saved, texts)]
    printed = command("predict", saved, data, "--output-format", "csv").out
    assert printed.splitlines() == table.splitlines()


def test_top_lists_the_likeliest_labels(command, saved, data, texts):
    labels, chances = ftc.load(saved).top_k(texts, 3)
    chances = np.floor(chances * 1e6) / 1e6
    records = command("predict", saved, data, "--top", 3).records
    assert records[0] == {"labels": None, "probabilities": None, "reason": "empty"}
    assert [record["labels"] for record in records[1:-1]] == labels[1:-1].tolist()
    assert [record["probabilities"] for record in records[1:-1]] == chances[1:-1].tolist()
    records = command("predict", saved, data, "--top", 9, "--min-probability", 0.3).records
    likely = [row[row >= 0.3].tolist() or None for row in chances[1:-1]]
    assert [record["probabilities"] for record in records[1:-1]] == likely


def test_only_filters_by_label(command, saved, data, texts, expected):
    records = command("predict", saved, data, "--keep", "text", "--only", "Class 3").records
    answers = zip(texts, expected(saved, texts), strict=True)
    assert [r["text"] for r in records] == [t for t, one in answers if one["label"] == "class 3"]
    status, out, err = command("predict", saved, data, "--only", "class 9")
    assert (status, out) == (1, "")
    assert "'class 0'" in err


def test_label_sets(command, jsonl, printed):
    X, sets = rows_and_label_sets()
    texts = ["", *as_texts(X)]
    data = jsonl("d.jsonl", text=texts, labels=[[], *sets])
    assert "multi-label" in command("train", data, "-o", "m.ftc").out
    answers = list(ftc.load("m.ftc").classify_many(texts))
    assert command("predict", "m.ftc", data).records[1:] == printed(answers[1:])
    records = command("predict", "m.ftc", data, "--only", 2).records
    assert [r["labels"] for r in records] == [a.label for a in answers if 2 in (a.label or ())]
    assert "Micro F1" in command("evaluate", "m.ftc", data).out


def test_a_hierarchy_stops_at_parents_in_every_run(
    command, examples, data, texts, expected, monkeypatch
):
    paths = [f"{'ab'[int(label[-1]) // 2]}/{label}" for label in examples[1][:120]]
    ftc.TextClassifier(ftc.Hierarchy(ftc.LinearSVM())).fit(examples[0][:120], paths).save("m.ftc")
    monkeypatch.setattr(ftc.Hierarchy, "rows_per_batch", 7)
    answers = expected("m.ftc", texts, 0.7)
    options = ["predict", "m.ftc", data, "--min-probability", 0.7]
    assert command(*options).records == answers
    parents = [answer for answer in answers if answer["label"] in ("a", "b")]
    assert parents
    assert command(*options, "--only", "a", "--only", "b").records == parents


def test_a_bad_record_stops_the_run_or_is_marked(command, saved, data, texts, tmp_path):
    data.write_text(data.read_text() + '{"text": \n{"text": "ba"}\n')
    (tmp_path / "out.csv").write_text("earlier")
    status, _, err = command("predict", saved, data, "-o", "out.csv")
    assert (status, err.count("\n")) == (1, 1)
    assert f"line {len(texts) + 1}" in err
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2
    records = command("predict", saved, data, "--on-error", "mark").records
    assert len(records) == len(texts) + 2
    assert f"line {len(texts) + 1}" in records[-2]["reason"]


def test_wrong_files_are_named(command, saved, data):
    assert "also an input" in command("predict", saved, data, "-o", data).err
    assert (
        "also an input" in command("predict", saved, data, "-o", saved, "--output-format=csv").err
    )
    with pytest.raises(FileNotFoundError) as missing:  # each system has its own words
        os.stat("no.csv")
    message = f"Error: no.csv: {missing.value.strerror}.\n"
    assert command("predict", saved, "no.csv") == (1, "", message)
    swapped = command("predict", data, saved)
    assert swapped.status == 1
    assert "new.jsonl" in swapped.err


def test_a_learner_with_no_probabilities_gives_none(command, tmp_path):
    ftc.LinearSVM().fit(np.eye(2), ["-1", "1"]).save("m.ftc")
    (tmp_path / "d.svm").write_text("1 1:1 7:1\n1 0:1\n")
    records = command("predict", "m.ftc", "d.svm").records
    assert [(r["label"], r["probability"]) for r in records] == [("1", None), ("-1", None)]
    assert command("predict", "m.ftc", "d.svm", "--min-probability", 0.5).status == 1


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_splitting_batches_changes_nothing(command, saved, data, tmp_path, monkeypatch, name):
    data.write_text(data.read_text() + '{"text": \n{"text": "ba", "id": "=1"}\n')
    options = ["predict", saved, data, "--keep", "id", "--top", 2, "--on-error", "mark", "-o"]
    assert command(*options, f"whole.{name}").status == 0
    monkeypatch.setattr("fasttextcat.jobs.transfer._ANSWERS_PER_BATCH", 10)
    assert command(*options, name).status == 0
    read = parquet.read_table if name.endswith("parquet") else lambda path: path.read_bytes()
    assert read(tmp_path / name) == read(tmp_path / f"whole.{name}")


def test_a_null_field_leaves_the_other_text_columns(command, jsonl, saved, examples, printed):
    texts = examples[0][:4]
    data = jsonl("d.jsonl", subject=[None, None, *texts[2:]], body=[*texts[:2], None, None])
    records = command("predict", saved, data, "--text", "subject", "--text", "body").records
    assert records == printed(ftc.load(saved).classify_many(texts))


def test_a_printed_probability_agrees_with_the_threshold(command, saved, data, texts):
    exact = ftc.load(saved).classify(texts[1]).probability
    shown = command("predict", saved, data).records[1]["probability"]
    assert len(str(shown)) <= 8
    for least in shown, exact, shown + 1e-6:
        record = command("predict", saved, data, "--min-probability", least).records[1]
        assert (record["label"] is not None) == (record["probability"] >= least) == (exact >= least)


def test_tickets_go_from_a_workbook_into_a_workbook(command, examples):
    book = openpyxl.Workbook()
    book.active.append(["Ticket ID", "Description", "Queue"])
    for number, row in enumerate(zip(*examples, strict=True)):
        book.active.append([number, *row])
    book.save("in.xlsx")
    command("train", "in.xlsx", "-o", "m.ftc", "--text", "description", "--label", "queue")
    options = ["predict", "m.ftc", "in.xlsx", "--keep", "Ticket ID"]
    assert command(*options, "-o", "out.xlsx") == (0, "", "")
    header, *rows = openpyxl.load_workbook("out.xlsx").active.values
    assert header == ("Ticket ID", "label", "probability", "reason")
    records = enumerate(command(*options).records)
    assert rows == [(number, r["label"], r["probability"], None) for number, r in records]
    assert command(*options, "--keep-all", "-o", "out.xlsx").status == 0
    joined = zip(book.active.values, [header, *rows], strict=True)
    expected = [(*given, *answer[1:]) for given, answer in joined]
    assert list(openpyxl.load_workbook("out.xlsx").active.values) == expected


def test_keeping_all_columns_never_drops_one(command, saved, data, tmp_path):
    (tmp_path / "a.csv").write_text("text\nba\n")
    (tmp_path / "b.csv").write_text("text,note\nba,1\n")
    assert "'note'" in command("predict", saved, "a.csv", "b.csv", "--keep-all").err
    table = command("predict", saved, data, "--keep-all", "--output-format", "csv").out
    assert table.startswith("id,text,label,")
