"""Parameters that change after a fit are used, refused, or leave the fit as it was."""

import pickle

import numpy as np
import pytest
from synthetic import counts_and_labels, texts_and_labels

import fasttextcat as ftc

TEXTS, LABELS = texts_and_labels(n_rows=80)


def test_partial_fit_uses_a_new_parameter_of_the_learner():
    model = ftc.TextClassifier(ftc.MultinomialNB()).partial_fit(TEXTS[:40], LABELS[:40])
    model.set_params(learner__alpha=0.01).partial_fit(TEXTS[40:], LABELS[40:])
    expected = ftc.TextClassifier(ftc.MultinomialNB(0.01)).fit(TEXTS, LABELS)
    found = model.decision_function(TEXTS)
    np.testing.assert_allclose(found, expected.decision_function(TEXTS), atol=1e-3)


@pytest.mark.parametrize(
    "change",
    [
        {"learner": ftc.Rocchio()},
        {"learner__metric": "dot"},
        {"vectorizer__ngram_range": (1, 2)},
        {"thresholds": 0.3},
    ],
    ids=repr,
)
def test_partial_fit_refuses_what_it_cannot_change(change):
    model = ftc.TextClassifier(ftc.KNN()).partial_fit(TEXTS[:40], LABELS[:40])
    with pytest.raises(ftc.InputError, match=r"[Cc]all fit"):
        model.set_params(**change).partial_fit(TEXTS[40:], LABELS[40:])
    assert model.learner_.n_samples_fit_ == 40


@pytest.mark.parametrize("change", [{"min_probability": 7}, {"thresholds": "x"}, {"quantise": 3}])
def test_a_model_that_could_not_be_loaded_is_not_saved(change, tmp_path):
    model = ftc.TextClassifier().fit(TEXTS, LABELS).set_params(**change)
    for store in (lambda: model.save(tmp_path / "model.ftc")), (lambda: pickle.dumps(model)):
        with pytest.raises(ftc.InputError, match=next(iter(change))):
            store()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (ftc.MultinomialNB, {"alpha": 50}),
        (ftc.Rocchio, {"gamma": 15}),
        (ftc.MarkovChain, {"smoothing": 0.9}),
    ],
)
def test_a_saved_learner_answers_as_it_did_in_memory(kind, change, tmp_path):
    X, y = counts_and_labels()
    (learner := kind().fit(X, y).set_params(**change)).save(tmp_path / "model.ftc")
    loaded = ftc.load(tmp_path / "model.ftc")
    assert loaded.get_params() == learner.get_params()
    np.testing.assert_array_equal(loaded.decision_function(X), learner.decision_function(X))


def test_changed_thresholds_are_still_refused_after_saving(tmp_path):
    texts, label_sets = ["tax", "tax fraud", "hello"] * 4, [["tax"], ["fraud", "tax"], []] * 4
    model = ftc.TextClassifier(ftc.MultinomialNB()).partial_fit(texts, label_sets)
    model.set_params(thresholds=0.9).save(tmp_path / "model.ftc")
    with pytest.raises(ftc.InputError, match="keeps the thresholds"):
        ftc.load(tmp_path / "model.ftc").partial_fit(texts, label_sets)
