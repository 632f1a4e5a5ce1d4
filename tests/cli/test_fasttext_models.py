"""The commands take a fastText model as they take any other."""

import pytest
from fasttext_files import write_model
from synthetic import texts_and_labels

import fasttextcat as ftc

TEXTS = [*texts_and_labels(n_rows=40, n_terms=40, length=3)[0], "two\nlines", ""]


@pytest.fixture
def path(tmp_path):
    return write_model(tmp_path / "model.ftz", loss="hs", n_kept=30)


def test_predict_prints_the_librarys_answers(command, jsonl, printed, path):
    found = command("predict", path, jsonl("in.jsonl", text=TEXTS), "--min-probability", 0.6)
    assert found.records == printed(ftc.load(path).classify_many(TEXTS, 0.6))


def test_evaluate_measures_it(command, jsonl, path):
    labels = ftc.load(path).predict(TEXTS).tolist()
    data = jsonl("in.jsonl", text=TEXTS, label=[*labels[:21], *["other"] * 21])
    found = command("evaluate", path, data)
    assert found.status == 0
    assert "50.0" in found.out or "0.500" in found.out


def test_inspect_shows_its_arguments_and_explain_declines(command, path):
    assert "FastText dim=10 loss=hs" in command("inspect", path).out
    assert command("inspect", path, "--json").status == 0
    declined = command("explain", path, "ba")
    assert declined.status == 1
    assert "FastTextModel" in declined.err


def test_a_low_minimum_counts_where_each_label_has_its_own_probability(command, jsonl, tmp_path):
    path, data = tmp_path / "ova.bin", jsonl("texts.jsonl", text=["ba", "da"])
    label = ftc.load(write_model(path, loss="ova", n_labels=2)).classes_[0]
    assert command("predict", path, data, "--only", label, "--min-probability", 0.4).status == 0
