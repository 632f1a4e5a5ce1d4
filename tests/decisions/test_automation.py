"""Thresholds and costs: the rule that is deployed, and the figures that describe it."""

import pickle

import numpy as np
import pytest
from scipy.stats import beta
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat.decisions.record import Record

TEXTS, LABELS = texts_and_labels(n_rows=12_000, n_terms=3000, n_classes=3, length=12)
NEW, TRUTH = np.array(TEXTS[2000:], object), np.array(LABELS[2000:])


@pytest.fixture
def model():
    return ftc.TextClassifier().fit(TEXTS[:2000], LABELS[:2000])


@pytest.mark.parametrize("seed", range(5))
def test_a_threshold_is_the_lowest_whose_clopper_pearson_bound_is_high_enough(seed):
    rng = np.random.default_rng(seed)
    sure = rng.uniform(0.5, 1, 600).round(2)
    right = rng.random(600) < sure
    record = Record(sure, right, np.full(600, 1 / 600), np.zeros(600, np.int32))

    def bound(least):
        kept = right[sure >= least]
        return beta.ppf(0.1, kept.sum(), (~kept).sum() + 1)

    assert record.threshold(0.85, 0.9) == min(least for least in sure if bound(least) >= 0.85)


def test_a_threshold_from_a_thousand_rows_holds_and_answers_most_of_what_it_could(model):
    labels, probabilities = model.top_k(NEW, 1)
    sure, right = probabilities[:, 0], labels[:, 0] == TRUTH
    best = model.threshold_for_precision(0.95, NEW, TRUTH, confidence=None)
    draws = np.random.default_rng(0).integers(len(NEW), size=(100, 1000))
    found = [model.threshold_for_precision(0.95, NEW[rows], TRUTH[rows]) for rows in draws]
    assert right.mean() < 0.93
    assert sum(right[sure >= least].mean() >= 0.95 for least in found) >= 85
    assert np.mean([np.mean(sure >= least) for least in found]) >= 0.8 * np.mean(sure >= best)


@pytest.mark.parametrize("seed", range(5))
def test_coin_flips_give_an_error_that_says_how_many_labels_it_takes(seed):
    labels = np.random.default_rng(seed).integers(2, size=100)
    with pytest.raises(ftc.InputError, match="at least 45 labelled texts"):
        ftc.TextClassifier().fit(TEXTS[:100], labels).threshold_for_precision(0.95)


def test_thresholds_use_the_weights(model):
    is_wrong = model.predict(NEW) != TRUTH
    plain = model.threshold_for_precision(0.9, NEW, TRUTH)
    assert model.threshold_for_precision(0.9, NEW, TRUTH, sample_weight=1 + 3 * is_wrong) > plain


def test_each_class_gets_its_own_threshold_or_is_never_answered(tmp_path):
    texts, labels = [*TEXTS[:3000], *(f"zzz {t}" for t in TEXTS[-8:])], LABELS[:3000] + ["few"] * 8
    model = ftc.TextClassifier().fit(texts, labels)
    model.min_probability = least = model.threshold_for_precision(0.93, per_class=True)
    model.save(tmp_path / "model.ftc")
    model = ftc.load(tmp_path / "model.ftc")
    assert model.min_probability == least
    assert model.predict(["zzz zzz"]) == ["few"]
    assert model.classify("zzz zzz").reason == "unsure"
    coverage = ftc.evaluate(model, NEW[1000:], TRUTH[1000:]).coverage
    assert min(one.precision for one in coverage.per_class) >= 0.92
    assert coverage.share_answered > 0.3


def test_evaluate_measures_the_saved_minimum_or_the_one_given(model):
    assert ftc.evaluate(model, NEW, TRUTH).coverage is None
    model.min_probability = 0.8
    for least in None, 0.9, {"class 1": 0.95}:
        given = np.array([one.label for one in model.classify_many(NEW, least)])
        is_answered = np.not_equal(given, None)
        report = ftc.evaluate(model, NEW, TRUTH, min_probability=least)
        assert report.coverage.share_answered == is_answered.mean()
        assert report.coverage.precision == (given == TRUTH)[is_answered].mean()
        assert f"{is_answered.mean():.1%}" in str(report)
        for one in report.coverage.per_class:
            assert one.share_answered == is_answered[one.label == TRUTH].mean()
            assert one.precision == (TRUTH[given == one.label] == one.label).mean()


def test_costs_lower_the_cost_and_leave_the_probabilities(tmp_path):
    texts, labels = texts_and_labels(n_rows=16_000, n_terms=3000, n_classes=100, length=12)
    labels = np.where(np.array(labels) == "class 0", "fraud", "fine")
    plain = ftc.TextClassifier().fit(texts[:4000], labels[:4000])
    ftc.TextClassifier(costs={"fraud": 20}).fit(texts[:4000], labels[:4000]).save(tmp_path / "m")
    wary, truth = pickle.loads(pickle.dumps(ftc.load(tmp_path / "m"))), labels[4000:]
    before, after = (
        np.where(truth == "fraud", 20, 1) @ (model.predict(texts[4000:]) != truth)
        for model in (plain, wary)
    )
    assert after < 0.7 * before
    np.testing.assert_array_equal(wary.predict_proba(texts), plain.predict_proba(texts))


def test_the_cost_of_a_label_sets_the_probability_that_it_needs():
    label_sets = [[label] if label != "class 2" else [] for label in LABELS[:2000]]
    model = ftc.TextClassifier(costs={"class 0": 9}).fit(TEXTS[:2000], label_sets)
    given = ["class 0" in labels for labels in model.predict(NEW)]
    assert np.mean(given == (model.predict_proba(NEW)[:, 0] > 0.1)) > 0.999


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"costs": {"froud": 2}}, "costs names 'froud'"),
        ({"costs": {"class 0": -1}}, r"costs\['class 0'\]"),
        ({"costs": 20}, "costs must be a dict"),
        ({"min_probability": {"froud": 0.5}}, "min_probability names 'froud'"),
        ({"min_probability": {"class 0": 2}}, r"min_probability\['class 0'\]"),
    ],
)
def test_bad_costs_and_minimums_are_refused(params, cause):
    with pytest.raises(ftc.InputError, match=cause):
        ftc.TextClassifier(**params).fit(TEXTS[:60], LABELS[:60])


def test_changed_costs_outdate_the_held_out_figures(model):
    low, high = model.held_out_interval_
    assert low < model.held_out_score_ < high < low + 0.06
    assert model.set_params(costs={"class 0": 5}).held_out_score_ is None
    with pytest.raises(ftc.InputError, match="costs have changed"):
        model.threshold_for_precision(0.9)
    assert model.set_params(costs=None).held_out_score_ > low


def test_copies_among_the_given_texts_are_no_more_evidence(model):
    with pytest.raises(ftc.InputError, match="these 30 answers"):
        model.threshold_for_precision(0.95, NEW[:30].repeat(10), TRUTH[:30].repeat(10))


def test_a_few_templates_give_no_score_and_no_threshold():
    model = ftc.TextClassifier().fit(TEXTS[:8] * 20, LABELS[:8] * 20)
    assert model.held_out_score_ is None
    with pytest.raises(ftc.InputError, match="these 0 answers"):
        model.threshold_for_precision(0.9)


def test_one_large_group_does_not_drag_the_score_down(model):
    groups = [0] * 1900 + [*range(1, 101)]
    grouped = ftc.TextClassifier().fit(TEXTS[:2000], LABELS[:2000], groups=groups)
    assert grouped.held_out_score_ > model.held_out_score_ - 0.08
