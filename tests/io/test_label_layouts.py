"""Each layout of labels means the same in a file and in `fit`."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import fasttextcat as ftc
from fasttextcat.errors import LabelWarning
from fasttextcat.io import clean_labels

TEXTS = ["invoice is wrong", "parcel is late", "wrong invoice and late parcel", "password reset"]
SETS = [["billing"], ["shipping"], ["billing", "shipping"], ["account"]]
NAMES = ["shipping", "account", "billing"]
VECTORS = [[int(name in labels) for name in NAMES] for labels in SETS]
POSITIONS = [[2], [0], [0, 2], [1]]


def as_csv(**columns):
    writer = csv.writer(out := io.StringIO())
    writer.writerows([["text", *columns], *zip(TEXTS, *columns.values(), strict=True)])
    return out.getvalue()


def as_jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def learned(labels):
    answers = ftc.TextClassifier().fit(TEXTS * 5, labels * 5).predict(TEXTS)
    if isinstance(answers, np.ndarray) and answers.ndim == 2:
        return [np.flatnonzero(row).tolist() for row in answers]
    return list(answers)


PRINTERS = {
    "json": json.dumps,
    "python": repr,
    "tuple": lambda row: repr(tuple(row)),
    "set": lambda row: "{" + repr(row)[1:-1] + "}",
    "numpy": lambda row: str(np.array(row)),
    "numpy repr": lambda row: repr(np.array(row)),
    "numpy scalars": lambda row: repr(list(np.array(row))),
    "r": lambda row: f"c({json.dumps(row)[1:-1]})",
    "spark": lambda row: f"[{', '.join(map(str, row))}]",
    "postgres": lambda row: "{" + ",".join(map(str, row)) + "}",
    "label studio": lambda row: json.dumps({"choices": row}),
}


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize(("rows", "meant"), [(SETS, SETS), (POSITIONS, POSITIONS)])
def test_printed_lists_are_lists(saved, printer, rows, meant):
    cells = list(map(PRINTERS[printer], rows))
    assert ftc.read(saved("a.csv", as_csv(label=cells))).labels == meant
    assert learned(cells) == meant


@pytest.mark.parametrize("kind", [int, float, bool])
@pytest.mark.parametrize("printer", ["json", "python", "numpy", "numpy scalars"])
def test_printed_vectors_give_labels_by_position(saved, printer, kind):
    cells = [PRINTERS[printer](list(map(kind, row))) for row in VECTORS]
    assert ftc.read(saved("a.csv", as_csv(label=cells))).labels == POSITIONS
    assert learned(cells) == POSITIONS


def test_vectors_in_json_parquet_and_joined_cells(saved, tmp_path):
    records = [{"text": t, "labels": v} for t, v in zip(TEXTS, VECTORS, strict=True)]
    path = saved("a.jsonl", as_jsonl([*records, {"text": "t"}]))
    assert ftc.read(path, batch_bytes=9).labels == [*POSITIONS, []]
    parquet.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    assert ftc.read(tmp_path / "a.parquet").labels == POSITIONS
    path = saved("a.csv", as_csv(label=[" ".join(map(str, row)) for row in VECTORS]))
    with pytest.raises(ftc.InputError, match="label_separator=' '"):
        ftc.read(path)
    assert ftc.read(path, label_separator=" ").labels == POSITIONS


def test_vectors_of_two_are_not_the_labels_0_and_1(saved):
    rows = [[0, 1], [1, 0], [0, 1], [1, 0]]
    assert ftc.read(saved("a.csv", as_csv(label=rows))).labels == learned(rows) == [[1], [0]] * 2


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("['a', 'b'", "looks like a list"),
        ("[0 0 1 ... 0 0 0]", "looks like a list"),
        ('{"name": "a"}', "cannot be a label"),
        ('{"a": 0.3, "b": 0.7}', "cannot be a label"),
        ("[0, 1]", "a 0 or a 1 for each"),
        ("[null, 1, 0]", "a 0 or a 1 for each"),
        ('["n/a", 1, 0]', "a 0 or a 1 for each"),
        ("[" * 900 + "]" * 900, "label"),
    ],
)
def test_what_cannot_be_read_is_no_class(saved, cell, cause):
    cells = [cell] + ["[0, 1, 0]"] * 3
    with pytest.raises(ftc.InputError, match=cause):
        ftc.read(saved("a.csv", as_csv(label=cells)))
    with pytest.raises(ftc.InputError, match=cause):
        learned(cells)


@pytest.mark.parametrize(
    "labels",
    [
        ["[deleted]", "[Bug] crash", "(none)", "(0, 10]"],
        ["C#", "C", "C++", "R&D"],
        ["home|garden", "home|tools", "home", "toys|garden"],
        ["negative", "very negative", "Food, Drink", "Food"],
    ],
)
def test_ordinary_labels_with_symbols_stay(saved, labels):
    assert ftc.read(saved("a.csv", as_csv(label=labels))).labels == learned(labels) == labels


@pytest.mark.parametrize("separator", ["#", "|", ";", ", ", "/", "+", " "])
def test_joined_labels_are_not_guessed(saved, separator):
    sets = [*SETS[:3], ["shipping", "billing"]]
    cells = list(map(separator.join, sets))
    path, mark = saved("a.csv", as_csv(tags=cells)), separator.strip() or " "
    with pytest.raises(ftc.InputError) as caught:
        ftc.read(path, label="tags")
    assert f"label_separator={mark!r}" in str(caught.value)
    assert ftc.read(path, label="tags", label_separator=mark).labels == sets
    assert ftc.read(path, label="tags", label_separator="none").labels == cells
    with pytest.warns(LabelWarning, match="learned as one class"):
        learned(cells)


@pytest.mark.parametrize("joint", [",", ", ", ";"])
def test_fasttext_labels_joined_by_commas(saved, joint):
    path = saved("a.txt", f"__label__a{joint}__label__b x y\n__label__a z\n")
    corpus = ftc.read(path)
    assert (corpus.texts, corpus.labels) == (["x y", "z"], [["a", "b"], ["a"]])


def test_a_no_break_space_in_a_fasttext_label_is_noted(saved):
    corpus = ftc.read(saved("a.txt", "__label__a\xa0x y\n__label__a z\n"))
    assert "no-break space" in corpus.notices[0]


@pytest.mark.parametrize("marks", [("0", "1"), ("", "x"), ("No", "YES"), ("0E+00", "１.0")])
def test_a_column_for_each_label(saved, marks):
    columns = {name: [marks[name in labels] for labels in SETS] for name in NAMES}
    assert ftc.read(saved("a.csv", as_csv(**columns)), label=sorted(NAMES)).labels == SETS


def test_columns_that_hold_more_than_0_and_1_are_refused(saved):
    path = saved("a.csv", as_csv(urgent=[0, 1, "", 1], queue=list("abab"), spam=[0, 0, 0, 1]))
    with pytest.raises(ftc.InputError, match="'queue' has the value 'a'"):
        ftc.read(path, label=["urgent", "queue"])
    assert "read as 0: 1." in ftc.read(path, label=["urgent", "spam"]).notices[0]


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_frames_of_labels_are_matched_by_name(library):
    module = pytest.importorskip(library)

    def frame(names, times=1):
        columns = {name: [int(name in labels) for labels in SETS] * times for name in names}
        return module.table(columns) if library == "pyarrow" else module.DataFrame(columns)

    model = ftc.TextClassifier(ftc.MultinomialNB()).fit(TEXTS * 5, frame(NAMES, 5))
    model.partial_fit(TEXTS, other_order := frame(sorted(NAMES)))
    assert model.classes_.tolist() == NAMES
    assert (answers := model.predict(TEXTS)).tolist() == VECTORS
    assert model.score(TEXTS, other_order) == model.score(TEXTS, VECTORS) == 1
    assert ftc.evaluate(model, TEXTS, other_order).micro_f1 == 1
    assert ftc.Report.from_predictions(frame(NAMES), answers).micro_f1 == 1
    assert ftc.Report.from_predictions(frame(NAMES), other_order).micro_f1 == 1
    with pytest.raises(ftc.InputError, match="no column 'billing'"):
        ftc.evaluate(model, TEXTS, frame(NAMES[:2]))


def test_score_refuses_labels_of_another_type():
    model = ftc.TextClassifier().fit(TEXTS, [0, 1, 0, 1])
    with pytest.raises(ftc.InputError, match="would never match"):
        model.score(TEXTS, ["0", "1", "0", "1"])


def test_spacy(saved, tmp_path):
    cats = [{name: float(name in labels) for name in sorted(NAMES)} for labels in SETS]
    records = [{"text": text, "cats": one} for text, one in zip(TEXTS, cats, strict=True)]
    assert ftc.read(saved("a.jsonl", as_jsonl(records))).labels == learned(cats) == SETS
    parquet.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    assert ftc.read(tmp_path / "a.parquet", label="cats").labels == SETS


@pytest.mark.parametrize("batch_bytes", [1, 1 << 20])
def test_label_studio(saved, batch_bytes):
    def chose(label, **more):
        return {"result": [{"type": "choices", "value": {"choices": [label]}}], **more}

    tasks = [
        [chose("a")],
        [],
        [chose("a", was_cancelled=True), chose("b")],
        [chose("a"), chose("b")],
        [chose("a"), chose("b"), chose("b")],
        [chose("a", ground_truth=True), chose("b"), chose("b")],
    ]
    export = [{"id": 7, "annotations": task, "data": {"text": "t"}} for task in tasks]
    corpus = ftc.read(saved("a.json", json.dumps(export, indent=1)), batch_bytes=batch_bytes)
    assert (corpus.texts, corpus.labels) == (["t"] * 6, ["a", None, "b", None, "b", "a"])


def test_prodigy(saved):
    verdicts = ["accept", "reject", "ignore", "accept"]
    binary = [{"text": "t", "label": x, "answer": v} for x, v in zip("abcd", verdicts, strict=True)]
    table = as_csv(label="abcd", answer=verdicts)
    for path in saved("a.jsonl", as_jsonl(binary)), saved("a.csv", table):
        assert (corpus := ftc.read(path)).labels == ["a", "d"]
        assert corpus.notices[0].endswith("skipped: 2.")
        assert len(ftc.read(path, label=False)) == 4
        assert ftc.read(path, label="answer").labels == verdicts
    choice = [{"text": "t", "accept": s, "answer": v} for s, v in zip(SETS, verdicts, strict=True)]
    assert ftc.read(saved("b.jsonl", as_jsonl(choice))).labels == [["billing"], ["account"]]
    questions = as_csv(label="abcd", answer=["reject", "it depends", "no", "yes"])
    assert len(ftc.read(saved("b.csv", questions))) == 4


def test_doccano(saved):
    records = [{"text": "t", "annotations": [{"label": 3, "user": 1}, {"label": 5, "user": 1}]}]
    assert ftc.read(saved("a.jsonl", as_jsonl(records)), label="annotations").labels == [[3, 5]]
    with pytest.raises(ftc.InputError, match="cannot be a label"):
        ftc.read(saved("b.jsonl", as_jsonl([{"text": "t", "label": [[0, 1, "NAME"]]}])))


@pytest.mark.parametrize(
    ("numbers", "wrap", "meant"),
    [
        ([2, -1, None, 0], lambda one: one, ["billing", None, None, "shipping"]),
        ([[2], [], [2, 0], [1]], lambda one: {"feature": one}, [SETS[0], [], *SETS[2:]]),
        ([[2], [0], [2, 0], [1]], lambda one: [one], SETS),
    ],
)
def test_hugging_face_names_its_classes(tmp_path, numbers, wrap, meant):
    about = {"info": {"features": {"label": wrap({"names": NAMES, "_type": "ClassLabel"})}}}
    table = pa.table({"text": TEXTS, "label": numbers}, metadata={"huggingface": json.dumps(about)})
    parquet.write_table(table, tmp_path / "a.parquet")
    assert ftc.read(tmp_path / "a.parquet").labels == meant


def test_arff_with_several_labels(saved):
    body = "@attribute t string\n@attribute a {0,1}\n@attribute b {0, 1}\n@data\nx,1,1\n{0 y,2 1}\n"
    meant = [["a", "b"], ["b"]]
    with pytest.raises(ftc.InputError, match=r"label=\['a', 'b'\]"):
        ftc.read(path := saved("a.arff", "@relation r\n" + body))
    assert ftc.read(path, label=["a", "b"]).labels == meant
    assert ftc.read(saved("meka.arff", "@relation 'r: -C -2'\n" + body)).labels == meant


@pytest.mark.parametrize(
    "labels",
    [["Science", "Fiction", "Science Fiction"], ["News", "Sports", "News/Sports", "News/Politics"]],
)
def test_one_label_that_happens_to_hold_two_others_is_one_label(labels):
    found = clean_labels(labels, label_separator=None)
    assert found.labels == labels
    assert "was read as one label" in found.notices[0]


def test_pairs_whose_parts_come_in_either_place_are_not_taken_for_classes():
    with pytest.raises(ftc.InputError, match="one label or several"):
        clean_labels(["bill, ship", "bill, login", "login, ship"], label_separator=None)


def test_an_empty_cell_among_vectors_has_no_label():
    assert clean_labels([[0, 1, 1], "", [1, 0, 0]]).labels == [[1, 2], [], [0]]


def test_lists_with_neither_commas_nor_quotes_are_not_taken_for_classes():
    labels = ["[billing]", "[shipping]", "[billing shipping]"]
    with pytest.raises(ftc.InputError, match="a list with no commas"):
        clean_labels(labels)
    assert clean_labels(labels, label_separator="none").labels == labels


def test_a_model_of_lists_is_scored_against_a_frame_by_name():
    model = ftc.TextClassifier().fit(TEXTS * 5, SETS * 5)
    assert model.score(TEXTS, pd.DataFrame(VECTORS, columns=NAMES)) == 1


def test_the_first_error_also_says_that_the_encoding_is_wrong(tmp_path):
    rows = [f"{('ham', 'spam')[n % 2]},a text about thing number {n}" for n in range(40)]
    (tmp_path / "a.csv").write_text("\n".join(["v1,v2", *rows, "spam,win £5 now"]), "cp1252")
    with pytest.raises(ftc.InputError, match=r"not UTF-8.*text='v2'.*encoding='cp1252'"):
        ftc.read(tmp_path / "a.csv", label=True)
