"""evaluate --against."""

import json

import pytest

import fasttextcat as ftc

WORDS = ["refund", "parcel", "login"] * 20
LABELS = ["billing", "shipping", "account"] * 20


def save(path, texts, labels):
    ftc.TextClassifier().fit(texts, labels).save(path)
    return path


def test_only_a_regression_fails_and_everything_is_still_written(command, jsonl, tmp_path):
    data = jsonl("t.jsonl", text=WORDS, label=LABELS)
    good = save("good.ftc", WORDS, LABELS)
    bad = save("bad.ftc", WORDS, [label.replace("account", "billing") for label in LABELS])
    assert command("evaluate", good, data, "--against", bad, "--fail-if-worse").status == 0
    assert command("evaluate", good, data, "--against", good, "--fail-if-worse").status == 0
    line = "evaluate", bad, data, "--against", good
    assert (command(*line).status, "not in the new model" in command(*line).out) == (0, True)
    outcome = command(*line, "--fail-if-worse", "--json", "--report", "r.html")
    found = json.loads(outcome.out)
    assert (outcome.status, found["model"], found["against"]["model"]) == (1, bad, good)
    assert (found["against"]["old"], found["accuracy"]) == (1, pytest.approx(2 / 3))
    assert found["against"]["worse_classes"] == ["account", "billing"]
    assert "The new model is worse overall" in outcome.err
    assert "The new model is worse overall" in (tmp_path / "r.html").read_text("utf-8")
    assert command(*line, "--report", good).status == 1
    assert command("evaluate", bad, data, "--fail-if-worse").status == 2


@pytest.mark.parametrize(
    ("new_labels", "old_labels"),
    [(LABELS, [label.title() for label in LABELS]), ([1, 2, 3] * 20, ["1", "2", "3"] * 20)],
)
def test_the_models_may_differ_in_columns_and_spelling(command, jsonl, new_labels, old_labels):
    data = jsonl("t.jsonl", subject=WORDS, body=WORDS[::-1], gold=[True] * 60, label=new_labels)
    new = save("new.ftc", {"body": WORDS[::-1], "gold": [True, False] * 30}, new_labels)
    old = save("old.ftc", {"subject": WORDS}, old_labels)
    for first, second in (new, old), (old, new):
        outcome = command("evaluate", first, data, "--against", second, "--json")
        assert outcome.status == 0, outcome.err
        found = json.loads(outcome.out)["against"]
        assert (found["old"], found["new"], len(found["per_class"])) == (1, 1, 3)


def test_a_pipe_serves_two_models_of_the_same_columns(process, jsonl, tmp_path):
    records = jsonl("t.jsonl", text=WORDS, subject=WORDS, label=LABELS).read_bytes()
    model = save(tmp_path / "m.ftc", WORDS, LABELS)
    other = save(tmp_path / "o.ftc", {"subject": WORDS}, LABELS)
    for old, status, said in (model, 0, b"No regression"), (other, 1, b"Save it to a file"):
        with process("evaluate", model, "-", "--against", old) as child:
            assert said in b"".join(child.communicate(records))
            assert child.returncode == status
