import json
from contextlib import closing

import pytest
from toy_teacher import TOPICS, first_only, teacher, texts_and_topics

import fasttextcat as ftc
from fasttextcat.cli.commands.distill import _sample
from fasttextcat.distillation.teacher import Teacher
from fasttextcat.labeling.journal import Journal
from fasttextcat.labeling.taught import TaughtSession

TEXTS, LABELS = texts_and_topics(1200)
TEST = texts_and_topics(400, seed=1)
DESCRIBED = {f"queue {number}": topic for number, topic in enumerate(TOPICS)}


@pytest.fixture(autouse=True)
def files(jsonl, monkeypatch):
    monkeypatch.setattr(Teacher, "_model", staticmethod(teacher))
    jsonl("few.jsonl", text=TEXTS[:40], label=LABELS[:40])
    jsonl("pool.jsonl", text=TEXTS[40:])
    jsonl("body.jsonl", body=TEXTS[40:])
    jsonl("tasks.jsonl", task=TEXTS[:40], label=LABELS[:40])


def test_the_command_makes_the_librarys_model_and_reports_the_gain(command, jsonl):
    expected = ftc.distill(TEXTS, first_only(LABELS, 40), teacher=teacher)
    scores = expected.distillation_.scores
    gain = 100 * (max(scores.values()) - scores["labels alone"])
    jsonl("both.jsonl", text=TEXTS, label=first_only(LABELS, 40))
    for inputs in (
        ["few.jsonl", "--unlabelled", "pool.jsonl"],
        ["tasks.jsonl", "--text", "task", "--unlabelled", "pool.jsonl"],
        ["tasks.jsonl", "--text", "task", "--unlabelled", "body.jsonl", "--pool-text", "body"],
        ["both.jsonl"],
    ):
        status, out, _ = command("distill", *inputs, "-o", "m.ftc")
        assert status == 0
        assert f"the teacher gained {gain:.1f} points" in out
        assert (ftc.load("m.ftc").predict_proba(TEST[0]) == expected.predict_proba(TEST[0])).all()


@pytest.mark.parametrize(
    ("name", "content", "classes"),
    [
        (", ".join(TOPICS) + ",", None, TOPICS),
        ("names.txt", "\ufeff" + " \r\n\r\n".join(TOPICS), TOPICS),
        ("names.json", json.dumps(TOPICS), TOPICS),
        ("described.json", json.dumps(DESCRIBED), DESCRIBED),
        ("c.csv", "Label;Description\n" + "\n".join(map(";".join, DESCRIBED.items())), DESCRIBED),
    ],
)
def test_classes_alone(command, tmp_path, name, content, classes):
    if content:
        (tmp_path / name).write_bytes(content.encode())
    status, out, err = command(
        "distill", "--classes", name, "--unlabelled", "pool.jsonl", "-o", "m"
    )
    assert (status, "Nothing was measured" in err, "Held-out" in out) == (0, True, False)
    assert ftc.load("m").score(TEST[0], [list(classes)[TOPICS.index(x)] for x in TEST[1]]) > 0.8


def test_a_streamed_pool_is_sampled_fairly_with_its_fields_together(jsonl):
    path = jsonl("long.jsonl", a=[f"a{n}" for n in range(5000)], b=[f"b{n}" for n in range(5000)])
    rows = _sample([str(path)], {"text": ["a", "b"], "batch_bytes": 9000}, None, 1000).to_list()
    numbers = {int(row["a"][1:]) for row in rows if row["a"][1:] == row["b"][1:]}
    assert len(numbers) == 1000
    assert 2350 < sum(numbers) / 1000 < 2650


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--unlabelled", "pool.jsonl"], "--classes and --unlabelled"),
        (["pool.jsonl", "--classes", "a,b"], "go after --unlabelled"),
        (["few.jsonl", "--unlabelled", "body.jsonl"], "with --pool-text"),
        (["few.jsonl", "--classes", "missing.txt"], "missing.txt"),
        (["few.jsonl", "--classes", "few.jsonl"], "label and description"),
        (["few.jsonl", "--unlabelled", "pool.jsonl", "-o", "pool.jsonl"], "also an input"),
    ],
)
def test_mistakes_are_named(command, arguments, cause):
    status, _, err = command("distill", *arguments, *["-o", "m.ftc"] * ("-o" not in arguments))
    assert status != 0
    assert cause in err


def test_labelling_starts_from_names_and_ends_with_a_distilled_model(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(Teacher, "_model", staticmethod(lambda x: seen.extend(x) or teacher(x)))
    with closing(Journal(str(tmp_path / "a.csv"))) as answers:
        with closing(Journal(str(tmp_path / "b.jsonl"))) as skips:
            session = TaughtSession(
                "auto", DESCRIBED, TEXTS, range(1200), answers, skips, DESCRIBED
            )
        right = []
        for _ in range(30):
            truth = f"queue {TOPICS.index(LABELS[session.row])}"
            right.append(session.suggested == [truth])
            session.answer(truth)
    assert (all(right[:5]), sum(right) >= 27, len(seen) < 100) == (True, True, True)
    model = session.distilled(ftc.TextClassifier())
    assert model.score(TEST[0], [f"queue {TOPICS.index(label)}" for label in TEST[1]]) > 0.8
    assert len(seen) == len(set(seen)) == 1200 + 4
