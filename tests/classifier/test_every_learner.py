"""What TextClassifier promises with each learner."""

import pickle

import numpy as np
import pytest
from every_learner import LEARNERS, least_accuracy
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat._data.matrices import as_rows


@pytest.fixture(
    scope="module",
    params=[(learner, n) for learner in [None, *LEARNERS] for n in (2, 5)],
    ids=lambda case: f"{case[0]!r}-{case[1]}",
)
def case(request):
    learner, n_classes = request.param
    texts, labels = texts_and_labels(n_rows=100 * n_classes + 60, n_classes=n_classes, length=40)
    texts[0] += " bakodaq Bafa!"
    return ftc.TextClassifier(learner).fit(texts[60:], labels[60:]), texts[:60], labels[:60]


def test_all_its_answers_agree(case):
    model, texts, labels = case
    answers, probabilities = model.predict(texts), model.predict_proba(texts)
    scores = model.decision_function(texts)
    assert (answers == labels).mean() > least_accuracy(model.learner)
    assert (model.classes_[probabilities.argmax(axis=1)] == answers).all()
    assert (
        model.classes_[(scores > 0) * 1 if scores.ndim == 1 else scores.argmax(1)] == answers
    ).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-6)
    top, chances = model.top_k(texts, 3)
    assert (top[:, 0] == answers).all()
    np.testing.assert_array_equal(chances, -np.sort(-probabilities)[:, :3])
    expected = list(map(ftc.Prediction, answers, probabilities.max(axis=1)))
    assert list(model.classify_many(iter(texts))) == expected
    assert [model.classify(text) for text in texts] == expected


def test_no_texts_give_no_answers(case):
    model = case[0]
    assert model.predict([]).shape == (0,)
    assert model.predict_proba([]).shape == (0, len(model.classes_))
    assert list(model.classify_many([])) == []


def test_it_abstains_on_texts_that_say_nothing(case):
    model = case[0]
    texts = ["", None, " ?! ", "qzx vvk"]
    expected = [(None, None, reason) for reason in ["empty"] * 3 + ["nothing known"]]
    assert [model.classify(text) for text in texts] == list(model.classify_many(texts)) == expected
    assert set(model.predict(texts)) <= set(model.classes_)


def test_the_fused_scorer_equals_the_matrix(case):
    model, texts, _ = case
    on_matrix = model.learner_.score_rows(as_rows(model.vectorizer_.transform(texts)))
    np.testing.assert_allclose(model.decision_function(texts), on_matrix.squeeze(), atol=1e-3)


def test_it_survives_saving_and_pickling(case, tmp_path):
    model, texts, _ = case
    model.save(tmp_path / "model.ftc")
    for copy in ftc.load(tmp_path / "model.ftc"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(texts), model.predict_proba(texts))
        assert copy.classify(texts[0]) == model.classify(texts[0])


def test_an_explanation_adds_up_and_points_into_the_text(case):
    model, (text, *_), _ = case
    explanation, scores = model.explain(text), model.decision_function([text])[0]
    assert explanation.label == model.predict([text])[0]
    assert explanation.score == pytest.approx(
        scores.max() if scores.ndim else abs(scores), abs=1e-4
    )
    total = explanation.bias + sum(term.contribution for term in explanation.terms)
    assert total == pytest.approx(explanation.score)
    may_name_only_absent_terms = isinstance(model.learner, ftc.DecisionTree)
    assert may_name_only_absent_terms or any(term.spans for term in explanation.terms)
    for term in explanation.terms:
        for start, end in term.spans:
            assert text[start:end].lower().replace(" ", "") == term.term.replace(" ", "")
