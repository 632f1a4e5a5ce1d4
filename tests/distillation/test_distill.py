import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from synthetic import texts_and_labels
from toy_teacher import TOPICS, first_only, noise, teacher, texts_and_topics

import fasttextcat as ftc
from fasttextcat.distillation import neighbours
from fasttextcat.distillation.guessing import Guesser
from fasttextcat.distillation.teacher import (
    ENGLISH_TEACHER,
    MULTILINGUAL_TEACHER,
    Teacher,
    as_phrase,
    unit_rows,
)

TEXTS, LABELS = texts_and_topics(1500)
FEW, TEST = first_only(LABELS, 40), texts_and_topics(1000, seed=1)
ENGLISH = ["I would like to have my money back", "where is the parcel that I ordered"]
HINDI = ["मुझे मेरे पैसे वापस चाहिए", "मेरा पार्सल कहाँ है"]

pytestmark = pytest.mark.filterwarnings("error::fasttextcat.TeacherWarning")


@pytest.fixture(scope="module")
def model():
    return ftc.distill(TEXTS, FEW, teacher=teacher)


def test_the_teacher_gains_much_over_the_labels_alone(model):
    alone = ftc.TextClassifier().fit(TEXTS[:40], LABELS[:40])
    assert model.score(*TEST) > max(alone.score(*TEST) + 0.25, 0.8)
    assert model.distillation_.scores["labels alone"] == pytest.approx(alone.score(*TEST), abs=0.2)
    assert model.distillation_.scores[model.distillation_.recipe] == model.held_out_score_
    assert model.distillation_[3:] == (40, 1460)


def test_probabilities_are_calibrated():
    model = ftc.distill(TEXTS, first_only(LABELS, 300), teacher=teacher)
    assert model.top_k(TEST[0], 1)[1].mean() == pytest.approx(model.score(*TEST), abs=0.06)


def test_the_model_is_ordinary_and_holds_nothing_of_the_teacher(model, tmp_path):
    model.save(tmp_path / "model.ftc")
    guessed = ftc.TextClassifier().fit(TEXTS, LABELS)
    assert type(model) is ftc.TextClassifier
    assert len(pickle.dumps(model)) < 1.1 * len(pickle.dumps(guessed))
    program = (
        "import sys, fasttextcat as ftc; print(ftc.load(sys.argv[1]).predict([sys.argv[2]])[0], "
        "any('distillation' in name or 'torch' in name for name in sys.modules))"
    )
    line = [sys.executable, "-c", program, tmp_path / "model.ftc", TEST[0][0]]
    printed = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    assert printed.split() == [model.predict(TEST[0][:1])[0], "False"]


def test_threads_change_nothing(model):
    other = ftc.distill(TEXTS, FEW, teacher=teacher, n_jobs=1)
    assert np.array_equal(other.predict_proba(TEST[0]), model.predict_proba(TEST[0]))


def test_guesses_never_stand_in_for_labels():
    """The teacher is sure of topics that the labels have nothing to do with."""
    labels = np.random.default_rng(0).choice(["a", "b", "c", "d"], 200).tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)
        model = ftc.distill(TEXTS, labels + [None] * 1300, teacher=teacher)
    assert max(model.distillation_.scores.values()) < 0.37
    assert model.rule_.score.n_texts == 200
    assert model.top_k(TEST[0], 1)[1].mean() < 0.4


def test_a_fold_sees_no_label_that_it_holds_out():
    from fasttextcat._data.targets import as_targets

    vectors = unit_rows(teacher(TEXTS + TOPICS).astype("f4"))
    guesser, rows = Guesser(np.arange(1500), TEXTS, TOPICS, vectors), np.arange(20, 1500)
    one, other = (
        guesser.guess(rows, as_targets(labels, 1500, allow_unlabelled=True).take(rows), True)
        for labels in (FEW, FEW[19::-1] + FEW[20:])
    )
    assert np.array_equal(one.sample_weight, other.sample_weight)
    assert one.labels()[:20] == LABELS[20:40]
    assert (one.sample_weight[:20] == 1).all()
    assert 0 < one.sample_weight[20:].min() <= one.sample_weight[20:].max() <= 0.25


@pytest.mark.parametrize("classes", [TOPICS, dict(zip([3, 2, 1, 0], TOPICS, strict=True))])
def test_names_or_descriptions_alone_teach_and_nothing_is_measured(classes):
    with pytest.warns(ftc.TeacherWarning, match="Nothing was measured, because there are no"):
        model = ftc.distill(TEXTS, classes=classes, teacher=teacher)
    truth = [list(classes)[TOPICS.index(label)] for label in TEST[1]]
    assert model.score(TEST[0], truth) > 0.8
    assert (model.held_out_score_, model.distillation_.scores) == (None, {})


def test_a_class_may_have_a_name_and_no_example():
    labels = [None if label == "login" else label for label in FEW]
    with pytest.warns(ftc.TeacherWarning, match="Only 3 of the 4 classes"):
        model = ftc.distill(TEXTS, labels, ["login"], teacher)
    assert model.classes_.tolist() == TOPICS
    assert np.mean(model.predict(TEST[0][2::4]) == "login") > 0.5


def test_labels_of_one_class_do_not_drown_the_names_of_the_others():
    labels = [label if label == "login" else None for label in first_only(LABELS, 120)]
    with pytest.warns(ftc.TeacherWarning, match="Nothing was measured"):
        model = ftc.distill(TEXTS, labels, TOPICS, teacher)
    assert model.score(*TEST) > 0.8


def test_blanks_and_gaps_are_no_labels(model):
    blank = ftc.distill(TEXTS, [label or " " for label in FEW], teacher=teacher)
    assert np.array_equal(blank.predict_proba(TEST[0]), model.predict_proba(TEST[0]))
    numbers = pd.Series([label and TOPICS.index(label) for label in FEW])
    assert repr(ftc.distill(TEXTS, numbers, teacher=teacher).classes_.tolist()) == "[0, 1, 2, 3]"
    frame = pd.DataFrame({"text": TEXTS, "label": FEW})
    with pytest.raises(ftc.InputError, match="also a column"):
        ftc.distill(frame, frame.label, teacher=teacher)


def test_lists_of_labels():
    texts, labels = texts_and_topics(1500, topics_a_text=2)
    test = texts_and_topics(500, seed=1, topics_a_text=2)
    model = ftc.distill(texts, first_only(labels, 60), teacher=teacher)
    alone = ftc.TextClassifier().fit(texts[:60], labels[:60])
    assert ftc.evaluate(model, *test).micro_f1 > ftc.evaluate(alone, *test).micro_f1 + 0.1


def test_two_classes_in_a_table_with_groups_and_costs():
    rows = [row for row, label in enumerate(LABELS) if label in TOPICS[:2]]
    frame = pd.DataFrame({"body": [TEXTS[row] for row in rows], "amount": np.arange(750) % 7 * 1.5})
    labels = pd.Series(first_only([LABELS[row] for row in rows], 40))
    student = ftc.TextClassifier(costs={"billing": 2})
    model = ftc.distill(frame, labels, teacher=teacher, model=student, groups=np.arange(750) // 2)
    assert model.vectorizer_.fields_ == ["body", "amount"]
    assert (model.costs, student.is_fitted) == ({"billing": 2}, False)
    assert model.score(frame, [LABELS[row] for row in rows]) > 0.85


def test_a_teacher_that_cannot_read_is_dropped_aloud():
    texts, labels = texts_and_labels(n_rows=1000, length=6, n_terms=3000, n_classes=10)
    with pytest.warns(ftc.TeacherWarning, match="on the labels alone"):
        model = ftc.distill(texts[:230], first_only(labels[:230], 200), teacher=noise)
    alone = ftc.TextClassifier().fit(texts[:200], labels[:200])
    assert np.array_equal(model.learner_.coef_, alone.learner_.coef_)


def test_each_text_is_encoded_once_and_a_large_pool_is_sampled(capsys):
    seen = Counter()

    def counting(texts):
        seen.update(texts)
        return teacher(texts)

    texts, labels = [*TEXTS, *TEXTS, "", " "], FEW + [None] * 1502
    model = ftc.distill(texts, labels, teacher=counting, max_unlabelled=300, progress=True)
    assert (len(seen), max(seen.values())) == (40 + 300 + 4, 1)
    assert model.distillation_.n_unlabelled == 300
    assert 100 < len(seen.keys() & set(TEXTS[770:])) < 200


def test_more_labels_than_the_budget_are_all_learned_from():
    model = ftc.distill(TEXTS, first_only(LABELS, 600), teacher=teacher, max_unlabelled=400)
    assert model.vectorizer_.n_texts_ == 1000


def test_with_every_text_labelled_the_teacher_is_never_loaded():
    with pytest.warns(ftc.TeacherWarning, match="nothing to teach"):
        model = ftc.distill(TEXTS[:100], LABELS[:100], teacher="no/such/teacher")
    assert model.distillation_.recipe == "labels alone"


@pytest.mark.parametrize("n_texts", [1, 2, 3, 5])
@pytest.mark.parametrize("n_labels", [0, 1, 2])
def test_tiny_pools_give_a_model(n_texts, n_labels):
    labels = first_only(LABELS[: n_texts + n_labels], n_labels)
    with pytest.warns(ftc.TeacherWarning, match="Nothing was measured"):
        model = ftc.distill(TEXTS[: len(labels)], labels, TOPICS, teacher)
    assert np.allclose(model.predict_proba(TEXTS[:9]).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"labels": None}, "Give labels"),
        ({"labels": [None] * 1500}, "no class at all"),
        ({"labels": None, "classes": ["one"]}, "only one class"),
        ({"labels": FEW[:9]}, "1,500 texts but 9 labels.*classes="),
        ({"classes": "a,b"}, "must be a list"),
        ({"classes": ["a", " "]}, "has no name"),
        ({"classes": [["a"]]}, "one name"),
        ({"classes": {"a": ["b"]}}, "must be a str"),
        ({"groups": [1, 2]}, "2 groups"),
        ({"max_unlabelled": 0}, "max_unlabelled"),
        ({"teacher": 3}, "teacher must be"),
        ({"teacher": ""}, "name is empty"),
        ({"teacher": lambda texts: teacher(texts)[1:]}, "one vector for each text"),
        ({"teacher": lambda texts: np.ones((len(texts), len(texts)))}, "all of one length"),
        ({"teacher": lambda texts: texts}, "array of numbers"),
        ({"teacher": lambda texts: teacher(texts) * np.nan}, "NaN"),
        ({"texts": [" "] * 1500, "labels": None, "classes": TOPICS}, "blank"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ftc.InputError, match=cause):
        ftc.distill(**{"texts": TEXTS, "labels": FEW, "teacher": teacher} | arguments)


@pytest.mark.parametrize("n_parts", [1, 3])
def test_the_graph_joins_each_text_to_its_nearest(monkeypatch, n_parts):
    monkeypatch.setattr(neighbours, "_MAX_SEARCHED", 900 // n_parts)
    vectors = unit_rows(noise(TEXTS[:899]).astype("f4"))
    cosines, rows = vectors @ vectors.T - 9 * np.eye(899), np.arange(899)
    cosines[rows % n_parts != rows[:, None] % n_parts] = -9
    links = np.where(cosines >= np.sort(cosines)[:, -15:-14], cosines**2, 0)
    expected = (links + links.T) / (links + links.T).sum(axis=1, keepdims=True)
    assert np.allclose(neighbours.neighbour_graph(vectors).to_dense(), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (ENGLISH * 9, ENGLISH_TEACHER),
        (HINDI, MULTILINGUAL_TEACHER),
        (ENGLISH * 2 + HINDI, MULTILINGUAL_TEACHER),
        (["Ich hätte gern mein Geld zurück", "wo bleibt denn mein Paket"], MULTILINGUAL_TEACHER),
        (["refund"], MULTILINGUAL_TEACHER),
    ],
)
def test_the_default_teacher_suits_the_language(texts, expected):
    assert Teacher.of(None, texts).name == expected


def test_names_become_phrases():
    assert [as_phrase(x) for x in ("cards/lost_card", "lostCard", "-")] == [
        "cards lost card",
        "lost Card",
        "-",
    ]


def test_a_named_teacher_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ImportError, match=r"\[teacher\] extra"):
        ftc.distill(TEXTS, FEW)


def test_the_real_encoder(tmp_path):
    pytest.importorskip("sentence_transformers")
    pool = [
        f"{opening} {request}"
        for opening in ("hello,", "can you help me,", "this is urgent:", "I am sorry but")
        for request in (
            *("I want my money back", "reimburse me for the order", "please repay what I paid"),
            *("my visa was stolen", "I cannot find my mastercard", "someone took my debit card"),
        )
    ]
    with pytest.warns(ftc.TeacherWarning, match="Nothing was measured"):
        model = ftc.distill(pool, classes=["refund", "lost card"])
    assert model.distillation_.teacher == ENGLISH_TEACHER
    assert model.predict(["reimburse my money", "visa stolen"]).tolist() == ["refund", "lost card"]
    with pytest.warns(ftc.TeacherWarning) as caught:
        ftc.distill(HINDI, classes=["refund", "delivery"], teacher=ENGLISH_TEACHER)
    assert "does not know most words" in str(caught[0].message)
    with pytest.raises(ftc.InputError, match="could not be loaded"):
        ftc.distill(pool, classes=["a", "b"], teacher=tmp_path)
