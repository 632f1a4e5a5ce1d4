"""A new model against an old one."""

import json

import numpy as np
import pytest
from scipy.stats import binomtest

from fasttextcat import InputError, Report


def change(labels, new, old, **options):
    return Report.from_predictions(labels, new, **options).against(
        Report.from_predictions(labels, old)
    )


def guesses(labels, error_rate, rng):
    wrong = (labels + rng.integers(1, labels.max() + 1, len(labels))) % (labels.max() + 1)
    return np.where(rng.random(len(labels)) < error_rate, wrong, labels)


@pytest.mark.parametrize("n_classes", [2, 40])
def test_noise_seldom_fails_and_a_real_loss_does(n_classes):
    rng, labels = np.random.default_rng(0), np.arange(1200) % n_classes

    def n_failures(error_rate):
        pairs = ((guesses(labels, error_rate, rng), guesses(labels, 0.1, rng)) for _ in range(60))
        return sum(change(labels, *pair).is_worse for pair in pairs)

    assert n_failures(0.1) <= 5
    assert n_failures(0.16) >= 57


def test_a_small_class_that_collapses_fails_although_accuracy_rose():
    labels = np.r_[np.arange(3000) % 100, [100] * 12]
    old, new = labels.copy(), labels.copy()
    old[:100], new[-12:] = (labels[:100] + 1) % 100, np.arange(12)
    found = change(labels, new, old)
    assert found.test.difference > 0
    assert [(one.label, one.is_dropped) for one in found.worse_classes] == [(100, False)]
    assert found.worse_classes[0].p_value == pytest.approx(binomtest(0, 12).pvalue)
    assert found.verdict == "The new model is worse in 1 class: 100."


def test_a_certain_but_tiny_loss_passes():
    labels = np.arange(20_000) % 2
    old, new = labels.copy(), labels.copy()
    old[:2000], new[:2030] = 1 - labels[:2000], 1 - labels[:2030]
    found = change(labels, new, old)
    assert found.test.p_value < 1e-6
    assert not found.is_worse
    assert "too small" in found.verdict


@pytest.mark.parametrize(("size", "is_worse"), [(2, False), (3, True)])
def test_a_class_that_the_new_model_lacks_fails_unless_it_is_very_rare(size, is_worse):
    common = ["a", "b"] * 40
    labels, missed = common + ["c"] * size, common + ["a"] * size
    found = change(labels, missed, labels, classes=["a", "b"])
    assert (found.per_class[0].label, found.per_class[0].is_dropped) == ("c", True)
    assert found.is_worse == is_worse
    assert not change(labels, missed, labels).is_worse  # it has the class, so this may be chance
    assert not change(labels, labels, common + ["z"] * size).is_worse


def test_label_sets_are_compared_by_micro_f1():
    labels = [["a", "b"], ["a"], []] * 30
    found = change(labels, [x[:1] for x in labels], labels)
    plain = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert (plain["measure"], plain["new"], plain["worse_classes"]) == ("micro_f1", 0.8, ["b"])
    assert found.to_frame().new_f1.tolist() == [0, 1]


def test_it_takes_a_report_of_the_same_texts():
    report = Report.from_predictions([1, 2], [1, 2])
    with pytest.raises(InputError, match="same texts"):
        report.against(Report.from_predictions([2, 1], [1, 2]))
    with pytest.raises(InputError, match="old model's report"):
        report.against("old.ftc")


@pytest.mark.parametrize(("labels", "answers"), [([[], []], [[], []]), ([1, 2], [None, None])])
def test_models_that_answer_nothing_are_equal(labels, answers):
    assert "No regression found" in str(change(labels, answers, answers))
