"""Awkward texts and labels, through TextClassifier with each learner."""

import numpy as np
import pandas as pd
import pytest
from every_learner import ONE_OF_EACH_KIND
from synthetic import texts_and_labels, word

import fasttextcat as ftc

TEXTS, LABELS = texts_and_labels(n_rows=60, n_classes=3, length=30)
APART = [
    *("这家酒店很好", "这家酒店很差", "โรงแรมดีมาก", "โรงแรมแย่มาก", "ข้าว", "ข่าว", "ガス", "カス"),
    *("hotel 👍", "hotel 👎", "1 star", "5 star", "C++", "C#", "C"),
]
ALIKE = {
    "g\u00e9nial": "ge\u0301nial",
    "abc fin": "\uff21\uff22\uff23 \ufb01n",
    "großartig iade": "GROSSARTIG İADE",
    "don't go away": "don\u2019t go\u00a0a\u00adway",
    "one two three four": "one\ntwo\0three\ud800four",
}


@pytest.fixture(params=[None, *ONE_OF_EACH_KIND], ids=repr)
def model(request):
    return ftc.TextClassifier(request.param, n_jobs=1)


def saved(model, folder):
    model.save(folder / "model.ftc")
    return (folder / "model.ftc").read_bytes()


def test_texts_that_differ_little_are_told_apart(model):
    for first, second in zip(APART[:-1:2], APART[1::2], strict=True):
        assert model.fit([first, second], [1, 2]).predict([first, second]).tolist() == [1, 2]
    assert model.fit(APART[-3:] * 3, APART[-3:] * 3).predict(APART[-3:]).tolist() == APART[-3:]


def test_other_spellings_score_as_the_plain_form(model):
    plain = list(ALIKE)
    model.fit(plain * 3, plain * 3)
    assert model.predict(plain).tolist() == plain
    np.testing.assert_array_equal(model.predict_proba(ALIKE.values()), model.predict_proba(plain))


def test_missing_texts_are_empty_rows(model):
    missing = [None, np.nan, pd.NA, ""]
    model.fit(missing + TEXTS, LABELS[:4] + LABELS)
    assert not {"nan", "none"} & model.vectorizer_.vocabulary_.keys()
    assert [answer.reason for answer in model.classify_many(missing)] == ["empty"] * 4


def test_a_long_text_and_a_long_word_are_scored(model):
    long = [(TEXTS[0] + " ") * 3000, "x" * 200_000]
    probabilities = model.fit(TEXTS, LABELS).predict_proba(long)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-6)


def test_a_word_below_min_df_is_not_in_the_file(model, tmp_path):
    texts, labels = [*TEXTS, f"zyxwv {TEXTS[0]}"], [*LABELS, LABELS[0]]
    assert b"zyxwv" in saved(model.fit(texts, labels), tmp_path)
    content = saved(model.set_params(vectorizer__min_df=2).fit(texts, labels), tmp_path)
    assert b"zyx" not in content
    assert b"xwv" not in content


def test_a_text_without_weight_teaches_nothing(model, tmp_path):
    expected = model.fit(TEXTS, LABELS).vectorizer_.transform(TEXTS)
    model.fit([*TEXTS, f"zyxwv {TEXTS[0]}"], [*LABELS, LABELS[1]], [1] * 60 + [0])
    assert b"zyxwv" not in saved(model, tmp_path)
    assert (model.vectorizer_.transform(TEXTS) != expected).nnz == 0
    model.fit(TEXTS, LABELS, [label != "class 1" for label in LABELS])
    assert set(model.predict(TEXTS)) == {"class 0", "class 2"}


def test_a_class_of_one_example_trains_validates_and_tunes(model):
    texts, labels = texts_and_labels(n_rows=80, n_classes=2, length=40)
    texts, labels = [*texts, "words of its own"], [*labels, "rare"]
    assert model.fit(texts, labels).predict_proba(texts).shape == (81, 3)
    assert ftc.tune(texts, labels, {"vectorizer__min_df": [1]}, model, cv=3).best_score > 0.6


def test_a_rare_class_is_predicted_among_thousands_of_words(model):
    rng, shares = np.random.default_rng(0), 1 / np.arange(2, 3002)
    common = rng.choice(3000, (990, 8), p=shares / shares.sum())
    ok, abuse = (
        [" ".join(map(word, row)) for row in rows.tolist()]
        for rows in (common, rng.integers(5000, 5030, (110, 8)))
    )
    model.fit(ok + abuse[:10], ["ok"] * 990 + ["abuse"] * 10)
    assert set(model.predict(abuse[:10])) == {"abuse"}
    # These stop at what finds the ten examples: a few of the 30 words, or their neighbourhoods.
    least = 0.5 if isinstance(model.learner, ftc.DecisionTree | ftc.KernelSVM) else 0.95
    assert (model.predict(abuse[10:]) == "abuse").mean() > least
    assert (model.predict(ok) == "ok").mean() > 0.99


def test_labels_come_back_in_their_own_types(model, tmp_path):
    own = dict(zip(sorted(set(LABELS)), ["007", 7, True], strict=True))
    saved(model.fit(TEXTS, [own[label] for label in LABELS]), tmp_path)
    answers = ftc.load(tmp_path / "model.ftc").classify_many(TEXTS)
    assert {repr(answer.label) for answer in answers} == {"'007'", "7", "True"}


def test_the_thread_count_changes_no_byte(model, tmp_path, monkeypatch):
    monkeypatch.setattr("fasttextcat._base.threads._WORK_PER_THREAD", 20_000)
    files = {saved(model.set_params(n_jobs=n).fit(TEXTS, LABELS), tmp_path) for n in (1, 2, 8)}
    assert len(files) == 1


def test_the_empty_set_is_an_example_and_an_answer(model):
    texts, label_sets = ["tax", "tax fraud", "hello"], [["tax"], ["fraud", "tax"], []]
    if isinstance(model.learner, ftc.ECOC):
        with pytest.raises(ftc.InputError, match="one label a row"):
            model.fit(texts, label_sets)
    else:
        assert model.fit(texts * 4, label_sets * 4).predict(texts) == label_sets


def test_a_hierarchy_of_mixed_depth_keeps_its_two_others_apart(model):
    texts, paths = ["home sweet", "home lamp", "toy thing"], ["home", "home/other", "toys/other"]
    model.learner = ftc.Hierarchy(model.learner or ftc.LinearSVM())
    assert model.fit(texts * 4, paths * 4).predict(texts).tolist() == paths


def test_long_raw_counts_under_both_labels_give_even_odds(model):
    texts = ["sale " * 5000, "sale ends"]
    probabilities = model.fit(texts * 20, [0, 0, 1, 1] * 10).predict_proba(texts)
    np.testing.assert_allclose(probabilities, 0.5, atol=0.1)


def test_rules_read_awkward_keywords_and_texts():
    rules = ftc.Rules({keyword: [keyword] for keyword in APART[:-3]})
    assert rules.predict(APART[:-3]).tolist() == APART[:-3]
    rules = ftc.Rules({plain: [plain] for plain in ALIKE})
    assert [answer.label for answer in rules.classify_many(ALIKE.values())] == list(ALIKE)
    missing = rules.classify_many([None, np.nan, pd.NA, ""])
    assert [answer.reason for answer in missing] == ["empty"] * 4


def test_rules_keep_their_labels_types_and_count_a_repeat_once(tmp_path):
    ftc.Rules({"007": ["sale"], 7: {"ends": 2}, True: ["x"]}).save(tmp_path / "rules.ftc")
    answers = ftc.load(tmp_path / "rules.ftc").predict(["sale", "sale " * 5000 + "ends", "x"])
    assert repr(answers.tolist()) == "['007', 7, True]"
