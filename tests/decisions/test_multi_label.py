import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from synthetic import as_texts, rows_and_label_sets

import fasttextcat as ftc
from fasttextcat._data.targets import as_targets
from fasttextcat.decisions.held_out import HeldOut
from fasttextcat.decisions.multi_label import MultiLabel
from fasttextcat.decisions.thresholds import best_rank, label_thresholds

X, SETS = rows_and_label_sets(n_rows=500, n_classes=9)
TEXTS = as_texts(X)
TRAIN, TEST = (TEXTS[:400], SETS[:400]), TEXTS[400:]
THRESHOLDS = ["auto", "scut", "pcut", "rcut", 0.8]


def as_matrix(model, label_sets):
    return MultiLabelBinarizer(classes=model.classes_).fit_transform(label_sets) > 0


@pytest.mark.parametrize("thresholds", THRESHOLDS)
def test_every_way_to_ask_gives_the_same_answers(thresholds, tmp_path):
    model = ftc.TextClassifier(thresholds=thresholds).fit(*TRAIN)
    found, chances = model.predict(TEST), model.predict_proba(TEST)
    np.testing.assert_array_equal(model.decision_function(TEST) > 0, as_matrix(model, found))
    assert [model.predict([text])[0] for text in TEST[:20]] == found[:20]
    for answer, labels, row in zip(model.classify_many(TEST), found, chances, strict=True):
        likeliest = sorted(labels, key=row.__getitem__, reverse=True)
        assert answer == (likeliest, row[likeliest].tolist(), None)
    top, best = model.top_k(TEST, 3)
    np.testing.assert_array_equal(best, -np.sort(-chances)[:, :3])
    np.testing.assert_array_equal(best, np.take_along_axis(chances, top, axis=1))
    model.save(tmp_path / "model.ftc")
    assert ftc.load(tmp_path / "model.ftc").predict(TEST) == found
    assert model.predict([]) == []
    assert model.top_k([], 2)[0].shape == (0, 2)
    if thresholds == "rcut":
        assert set(map(len, found)) == {2}
    if thresholds == 0.8:
        np.testing.assert_array_equal(chances > 0.8, as_matrix(model, found))


@pytest.mark.parametrize(
    "learner",
    [
        None,
        ftc.MultinomialNB(),
        ftc.KNN(),
        ftc.Rocchio(),
        ftc.LogisticRegression(),
        ftc.Perceptron(),
    ],
)
def test_any_learner_gets_useful_thresholds(learner):
    model = ftc.TextClassifier(learner).fit(*TRAIN)
    truth, found = (as_matrix(model, sets) for sets in (SETS[400:], model.predict(TEST)))
    assert f1_score(truth, found, average="micro") > 0.55  # giving every label scores 0.3
    assert abs(model.predict_proba(TEST).mean() - truth.mean()) < 0.04


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (300, -900), (0.05, 0.5)])
def test_known_probabilities_are_recovered_from_scores_on_any_scale(scale, shift):
    rng = np.random.default_rng(0)
    log_odds = rng.normal(-6, 3, (3000, 40))
    chances = 1 / (1 + np.exp(-log_odds))
    targets = as_targets((rng.random(chances.shape) < chances).astype(int), 3000)
    scores = (log_odds * scale + shift).astype(np.float32)
    yes = np.ones(3000, bool)
    held_out = HeldOut(scores, targets, np.full(3000, 40, np.uint8), yes, ~yes)
    found = MultiLabel(held_out, targets, "auto", None, True, None).probabilities(scores)
    assert np.abs(found - chances)[chances > 0.05].mean() < 0.03


def test_cuts_match_a_worked_example():
    levels = np.float32([[9, 1, 0], [7, 2, 0], [5, 3, 0], [3, 4, 0], [1, 5, 0]])
    truths = np.array([[1, 0, 1, 0, 0], [0, 0, 0, 0, 1], [0, 0, 0, 0, 0]], bool).T
    shared = np.full(3, 10.0)
    trust = np.array([2 / 7, 1 / 6, 0])
    for method, own in (("scut", [4, 4.5, 0]), ("pcut", [6, 4.5, 0])):
        expected = shared + trust * (own - shared)
        np.testing.assert_allclose(label_thresholds(method, levels, truths, shared), expected)
    assert best_rank(levels, truths) == 1
    assert best_rank(levels, levels > 0) == 2


@pytest.mark.parametrize("thresholds", THRESHOLDS)
def test_a_label_with_one_example_is_not_handed_out_freely(thresholds):
    sets = [[*SETS[0], 99], *SETS[1:400]]
    found = ftc.TextClassifier(thresholds=thresholds).fit(TRAIN[0], sets).predict(TEST)
    assert sum(99 in labels for labels in found) <= 2


def test_no_label_is_an_answer_only_if_training_showed_it():
    assert [] in ftc.TextClassifier().fit(*TRAIN).predict(TEXTS)
    labelled = [pair for pair in zip(*TRAIN, strict=True) if pair[1]]
    model = ftc.TextClassifier().fit(*map(list, zip(*labelled, strict=True)))
    assert all(model.predict(TEXTS))
    assert (model.decision_function(TEXTS).max(axis=1) > 0).all()


def test_min_probability_drops_labels_and_then_abstains():
    model = ftc.TextClassifier().fit(*TRAIN)
    answers = list(model.classify_many(TEST, 0.97))
    for full, strict in zip(model.classify_many(TEST), answers, strict=True):
        kept = [label for label, p in zip(full.label, full.probability, strict=True) if p >= 0.97]
        assert strict.label == (None if full.label and not kept else kept)
    assert {answer.reason for answer in answers} == {None, "unsure"}
    assert model.classify("") == (None, None, "empty")


@pytest.mark.parametrize(
    ("texts", "sets"),
    [
        (["red apple", "green pear"], [["red", "fruit"], ["fruit"]]),
        (["cheap pills", "lunch today", "cheap lunch"], [["ad"], ["food"], ["ad", "food"]]),
        (["goal", "vote", "rain", "goal vote", "hello"], [["s"], ["p"], ["w"], ["p", "s"], []]),
        (["aa bb", "aa cc", "dd ee", "dd ff"] * 2, [["x"], ["x", "z"], ["y"], ["y"]] * 2),
    ],
)
def test_a_handful_of_texts_is_learned(texts, sets):
    assert ftc.TextClassifier().fit(texts, sets).predict(texts) == list(map(sorted, sets))


def test_partial_fit_brings_new_labels():
    first = [pair for pair in zip(*TRAIN, strict=True) if 3 not in pair[1]]
    model = ftc.TextClassifier(ftc.MultinomialNB())
    model.partial_fit(*map(list, zip(*first, strict=True))).partial_fit(*TRAIN)
    truth, found = (as_matrix(model, sets) for sets in (SETS[400:], model.predict(TEST)))
    assert f1_score(truth[:, 3], found[:, 3]) > 0.4


@pytest.mark.parametrize("thresholds", THRESHOLDS)
def test_a_label_in_a_hierarchy_comes_with_its_ancestors(thresholds, tmp_path):
    names = ["a", "a/b", "a/b/c", "a/x/y", "d", "d/e", "f/g", "f/h", "i"]
    sets = [[names[label] for label in labels] for labels in TRAIN[1]]
    model = ftc.TextClassifier(ftc.Hierarchy(ftc.LinearSVM()), thresholds=thresholds)
    model.fit(TRAIN[0], sets).save(tmp_path / "model.ftc")
    model = ftc.load(tmp_path / "model.ftc")
    given, chances = as_matrix(model, model.predict(TEST)), model.predict_proba(TEST)
    np.testing.assert_array_equal(given, model.decision_function(TEST) > 0)
    np.testing.assert_array_equal(model.top_k(TEST, 2)[1], -np.sort(-chances)[:, :2])
    for parent, child in ((0, 1), (1, 2), (0, 3), (4, 5)):
        assert given[:, parent].any()
        assert (given[:, parent] >= given[:, child]).all()
        assert (chances[:, parent] >= chances[:, child]).all()


@pytest.mark.parametrize("thresholds", ["best", 0, 1.5, None])
def test_bad_thresholds_are_named(thresholds):
    with pytest.raises(ftc.InputError, match="thresholds must"):
        ftc.TextClassifier(thresholds=thresholds).fit(*TRAIN)


def test_thresholds_on_single_labels_point_to_min_probability():
    with pytest.raises(ftc.InputError, match="min_probability"):
        ftc.TextClassifier(thresholds="scut").fit(["a b", "c d"], [0, 1])


def test_a_precision_is_measured_on_lists_or_a_matrix_but_not_on_single_labels():
    model = ftc.TextClassifier().fit(*TRAIN)
    expected = model.threshold_for_precision(0.8, TEST, SETS[400:])
    assert model.threshold_for_precision(0.8, TEST, as_matrix(model, SETS[400:])) == expected
    with pytest.raises(ftc.InputError, match="a list of labels for each text"):
        model.threshold_for_precision(0.95, TEST, ["1"] * len(TEST))
