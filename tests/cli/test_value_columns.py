import csv
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from synthetic import texts_and_labels

import fasttextcat as ftc

TEXTS, TOPICS = texts_and_labels(n_rows=600, n_classes=3, length=14)
TIERS, AMOUNTS = ["free", "pro", "Gold"] * 200, np.random.default_rng(0).uniform(0, 3000, 600)
LABELS = np.where(AMOUNTS > 2000, "review", np.where(np.array(TIERS) == "Gold", "vip", TOPICS))
OPTIONS = ["--text", "body", "--category", "tier", "--number", "amount"]


@pytest.fixture
def data(tmp_path):
    typed = [f"{x:,.2f} €".translate(str.maketrans(".,", ",.")) for x in AMOUNTS]
    with open(tmp_path / "t.csv", "w", encoding="utf-8", newline="") as file:
        rows = zip(TIERS, TEXTS, typed, LABELS, strict=True)
        csv.writer(file, delimiter=";").writerows([("tier", "body", "amount", "label"), *rows])
    return tmp_path / "t.csv"


def test_the_model_is_the_librarys_and_remembers_its_columns(command, data, jsonl):
    assert command("train", data, "-o", "m.ftc", *OPTIONS).status == 0
    table = {"body": TEXTS, "tier": TIERS, "amount": AMOUNTS.round(2).tolist()}
    expected = ftc.TextClassifier().fit(table, LABELS).predict_proba(table)
    np.testing.assert_array_equal(ftc.load("m.ftc").predict_proba(table), expected)
    renamed = jsonl("r.jsonl", words=TEXTS, tier=TIERS, amount=table["amount"])
    for inputs in [data], [jsonl("t.jsonl", **table)], [renamed, "--text", "words"]:
        records = command("predict", "m.ftc", *inputs, "--score", "vip").records
        assert [record["score_vip"] for record in records] == expected[:, -1].tolist()
    report = command("evaluate", "m.ftc", data, "--json", "--report", "r.html")
    assert json.loads(report.out)["accuracy"] > 0.98
    assert "amount over 2000" in command("explain", "m.ftc", "--data", data).out


@pytest.mark.parametrize("name", ["tune", "compare", "audit"])
def test_the_other_commands_take_them(command, data, name):
    more = {"tune": ["-o", "m.ftc"], "compare": ["--learner", "svm"], "audit": []}[name]
    status, out, _ = command(name, data, *OPTIONS, *more, "--folds", 2, "--json")
    assert status == 0
    found = json.loads(out)
    assert found["n_disputed"] < 60 if name == "audit" else '"score": 0.9' in out


def test_a_bad_number_and_a_lacking_column_are_named(command, data, jsonl):
    bad = jsonl("bad.jsonl", body=["a", "b"], tier=["x", "y"], amount=[1, "lots"], label=["p", "q"])
    assert "'amount' has 'lots'" in command("train", bad, "-o", "m.ftc", *OPTIONS).err
    command("train", data, "-o", "m.ftc", *OPTIONS)
    assert "'tier'" in command("predict", "m.ftc", jsonl("n.jsonl", body=["a"], amount=[1])).err


def test_a_typed_number_is_not_read_by_the_mark_of_the_training_file(command, data, jsonl):
    command("train", data, "-o", "m.ftc", *OPTIONS)
    one = {"body": ["ba"], "tier": ["gold"], "amount": [3.456]}
    parquet.write_table(pa.table(one), "one.parquet")
    Path("one.csv").write_text("body;tier;amount\nba;gold;3.456\n")
    found = command("predict", "m.ftc", jsonl("one.jsonl", **one), "one.parquet", "one.csv").records
    assert [record["label"] for record in found] == ["vip", "vip", "review"]


def test_a_record_with_a_bad_number_can_be_marked(command, data, jsonl):
    command("train", data, "-o", "m.ftc", *OPTIONS)
    bad = jsonl("bad.jsonl", body=["ba"] * 3, tier=["gold"] * 3, amount=[1, "tbd", 2])
    found = command("predict", "m.ftc", bad, "--on-error", "mark").records
    assert [record["label"] for record in found] == ["vip", None, "vip"]
    assert "record 2: 'amount' has 'tbd'" in found[1]["reason"]


def test_a_partition_can_be_a_category_and_the_label_cannot(command):
    table = pa.table({"body": TEXTS, "tier": TIERS, "amount": AMOUNTS, "label": LABELS})
    parquet.write_to_dataset(table, "parts", ["tier"])
    assert "accuracy 0.9" in command("train", "parts", "-o", "m.ftc", *OPTIONS).out
    for more in ["--category", "label"], ["--number", "tier"]:
        assert "named twice" in command("train", "parts", "-o", "m.ftc", *OPTIONS, *more).err
    assert "likely" not in command("train", "parts", "-o", "m.ftc", *OPTIONS, "--number", "x").err


def test_read_gives_a_table_that_fit_takes(data):
    found = ftc.read(data, "body", category="tier", number="amount", batch_bytes=5000)
    model = ftc.TextClassifier().fit(found.texts, found.labels)
    assert model.vectorizer_.value_fields == ["tier", "amount"]
    assert model.score(found.texts, LABELS) > 0.98
