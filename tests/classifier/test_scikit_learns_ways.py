"""Models of texts where scikit-learn, of any supported version, calls them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from synthetic import texts_and_labels

import fasttextcat as ftc

TEXTS, LABELS = texts_and_labels(n_rows=80, n_terms=200)


def test_folds_are_stratified_so_sorted_labels_do_no_harm():
    labels, texts = zip(*sorted(zip(LABELS, TEXTS, strict=True)), strict=True)
    assert cross_val_score(ftc.TextClassifier(), texts, labels, cv=4).mean() > 0.7  # else about 0
    assert all(map(is_classifier, [ftc.LinearSVM(), ftc.Rules(), ftc.ECOC(ftc.LinearSVM())]))
    assert not is_classifier(ftc.Vectorizer())


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("names", [("X", "y"), ("texts", "labels"), ("texts", "y")])
def test_arguments_go_by_either_name(method, names):
    model, plain = (ftc.TextClassifier(ftc.MultinomialNB()) for _ in range(2))
    getattr(model, method)(**dict(zip(names, [TEXTS, LABELS], strict=True)))
    getattr(plain, method)(TEXTS, LABELS)
    for call in "predict", "predict_proba", "decision_function":
        found = getattr(model, call)(**{names[0]: TEXTS})
        np.testing.assert_array_equal(found, getattr(plain, call)(TEXTS))


def test_vectorizers_and_rules_take_those_names_too():
    vectorizer = ftc.Vectorizer(select="chi2", max_features=9).fit(X=TEXTS, y=LABELS)
    assert (vectorizer.transform(X=TEXTS) != vectorizer.fit_transform(X=TEXTS, y=LABELS)).nnz == 0
    rules = ftc.Rules({"food": ["soup"], "sport": ["goal"]})
    assert rules.fit(X=["soup", "goal"], y=["food", "sport"]).predict(X=["goal"]) == ["sport"]
    with pytest.raises(TypeError, match="labels or y, not both"):
        ftc.TextClassifier().fit(TEXTS, labels=LABELS, y=LABELS)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output_gives_frames_even_after_a_clone_or_a_pickle(library):
    plain = ftc.Vectorizer().fit(TEXTS)
    chosen = pickle.loads(pickle.dumps(clone(ftc.Vectorizer().set_output(transform=library))))
    for frame in chosen.fit_transform(TEXTS), chosen.set_output().transform(TEXTS):
        assert type(frame).__module__.startswith(library)
        assert list(frame.columns) == list(plain.get_feature_names_out())
        np.testing.assert_array_equal(frame.to_numpy(), plain.transform(TEXTS).toarray())
    assert chosen.set_output(transform="default").transform(TEXTS).format == "csr"
    with pytest.raises(ftc.InputError, match="pandas"):
        chosen.set_output(transform="arrow")


def test_frames_pass_through_a_pipeline_with_their_index_and_stay_sparse(monkeypatch):
    table = pd.DataFrame({"text": TEXTS}, index=range(500, 580))
    columns = make_column_transformer((ftc.Vectorizer(), "text"))
    plain = make_pipeline(columns, ftc.LinearSVM())
    framed = clone(plain).set_output(transform="pandas").fit(table, LABELS)
    assert framed[-1].coef_.tolist() == plain.fit(table, LABELS)[-1].coef_.tolist()
    frame = framed[0].transform(table)
    assert frame.index.equals(table.index)
    monkeypatch.setattr(pd.DataFrame, "__array__", None)
    assert framed[-1].predict(frame).tolist() == plain.predict(table).tolist()
