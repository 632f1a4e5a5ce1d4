import pickle

import numpy as np
import pytest
from sklearn import naive_bayes
from sklearn.preprocessing import MultiLabelBinarizer
from synthetic import as_texts, counts_and_labels, rows_and_label_sets

import fasttextcat as ftc

VARIANTS = [
    ("MultinomialNB", {}),
    ("MultinomialNB", {"alpha": 0.01, "fit_prior": False}),
    ("BernoulliNB", {}),
    ("BernoulliNB", {"alpha": 0.1, "binarize": 1.5}),
    ("ComplementNB", {"alpha": 0.3}),
    ("ComplementNB", {"norm": True}),
]


@pytest.fixture(params=[False, True], ids=["dense", "sparse"])
def store(request, monkeypatch):
    if request.param:
        monkeypatch.setattr("fasttextcat.learners.stores.weights.fits_dense", lambda *shape: False)


@pytest.mark.parametrize("n_classes", [2, 3, 21])
@pytest.mark.parametrize(("name", "settings"), VARIANTS)
def test_it_agrees_with_scikit_learn(name, settings, n_classes, store):
    X, y = counts_and_labels(n_rows=301, n_classes=n_classes)
    weights = np.random.default_rng(0).uniform(0, 2, len(y))
    ours = getattr(ftc, name)(**settings).fit(X, y, weights)
    theirs = getattr(naive_bayes, name)(**settings).fit(X, y, weights)
    X, _ = counts_and_labels(seed=1)
    for method in "predict_proba", "predict_log_proba", "predict_joint_log_proba":
        expected = getattr(theirs, method)(X)
        np.testing.assert_allclose(getattr(ours, method)(X), expected, rtol=1e-5, atol=3e-5)
    for attribute in "feature_log_prob_", "class_log_prior_", "feature_count_", "class_count_":
        np.testing.assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), rtol=1e-5)


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
def test_each_label_gets_its_own_two_class_model(name, settings, store):
    X, label_sets = rows_and_label_sets()
    X = X * 5
    ours = getattr(ftc, name)(**settings).fit(X, label_sets).predict_proba(X)
    for label, truth in enumerate(MultiLabelBinarizer().fit_transform(label_sets).T):
        theirs = getattr(naive_bayes, name)(**settings).fit(X, truth).predict_proba(X)
        np.testing.assert_allclose(ours[:, label], theirs[:, 1], atol=1e-4)


def test_class_prior_replaces_the_counted_one():
    X, y = counts_and_labels(n_classes=3, length=3)
    ours = ftc.MultinomialNB(class_prior=[0.8, 0.1, 0.1]).fit(X, y)
    theirs = naive_bayes.MultinomialNB(class_prior=[0.8, 0.1, 0.1]).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


def test_bernoulli_suits_its_smoothing_to_texts_but_not_to_a_bare_matrix():
    X, y = counts_and_labels(n_terms=3000)
    model = ftc.TextClassifier(ftc.BernoulliNB()).fit(as_texts(X), y)
    words_a_text, n_words = X.nnz / len(y), len(model.vectorizer_.vocabulary_)
    assert model.learner_.alpha_ == pytest.approx(10 * words_a_text / n_words)
    assert model.set_params(learner__alpha=1).fit(as_texts(X), y).learner_.alpha_ == 1
    assert pickle.loads(pickle.dumps(ftc.BernoulliNB().fit(X, y))).alpha_ == 1
