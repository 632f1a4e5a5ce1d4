"""EM and the three kinds of co-training."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from synthetic import as_texts, counts_and_labels, rows_and_label_sets, unit_rows_and_labels

import fasttextcat as ftc

TWO_VIEWS = [ftc.CoTraining, ftc.CoEM, ftc.GradientCoTraining]
KINDS = [ftc.EM, *TWO_VIEWS]


def first_of_each(labels, n_known):
    seen = dict.fromkeys(labels, 0)
    some = []
    for label in labels:
        seen[label] += 1
        some.append(label if seen[label] <= n_known else None)
    return some


def naive_em(X, labels, weight, n_rounds, smoothing=0.3):
    def joint(shares):
        counts = shares.T @ X
        words = (1 - smoothing) * counts / counts.sum(1, keepdims=True) + smoothing / X.shape[1]
        return 12 * shares.sum() / counts.sum() * X @ np.log(words).T + np.log(shares.sum(0))

    classes = sorted(set(labels) - {None})
    shares = known = np.array([[label == c for c in classes] for label in labels], float)
    for _ in range(n_rounds):
        shares = known + weight * softmax(joint(shares), 1) * (1 - known.sum(1, keepdims=True))
    return softmax(joint(shares), 1)


@pytest.mark.parametrize(("n_classes", "weight"), [(2, 1), (5, 1), (5, 0.1), (5, 0)])
def test_em_takes_the_steps_of_a_naive_version(n_classes, weight):
    X, y = unit_rows_and_labels(n_classes=n_classes)
    some = first_of_each(y.tolist(), 3)
    found = ftc.EM(weight, max_iter=4, tol=0, n_checks=0).fit(X, some).predict_proba(X)
    np.testing.assert_allclose(found, naive_em(X.toarray(), some, weight, 4), atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_each_label_is_learned_as_its_own_problem_would_be(kind):
    X, label_sets = rows_and_label_sets(n_classes=3, length=60)
    some = label_sets[:40] + [None] * 200
    learner = ftc.EM(tol=0, n_checks=0) if kind is ftc.EM else kind(n_checks=0)
    together = learner.fit(X, some).decision_function(X)
    for label in range(3):
        alone = learner.fit(X, [None if s is None else label in s for s in some])
        np.testing.assert_allclose(together[:, label], alone.decision_function(X), atol=0.01)


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: ftc.ECOC(x, 15)], ids=["alone", "ECOC"])
@pytest.mark.parametrize("kind", KINDS)
def test_unlabelled_rows_help(kind, wrap):
    X, y = unit_rows_and_labels(n_rows=1200, n_classes=6, length=30)
    some = first_of_each(y.tolist(), 2)
    without = wrap(kind(unlabelled_weight=0)).fit(X, some).score(X, y)
    assert wrap(kind()).fit(X, some).score(X, y) > without + 0.05


@pytest.mark.parametrize("kind", KINDS)
def test_threads_and_row_order_change_nothing(kind, monkeypatch):
    monkeypatch.setattr("fasttextcat._base.threads._WORK_PER_THREAD", 100)
    X, y = unit_rows_and_labels()
    some = first_of_each(y.tolist(), 3)
    one = kind(n_jobs=1).fit(X, some).coef_
    np.testing.assert_array_equal(kind(n_jobs=4).fit(X[::-1], some[::-1]).coef_, one)


@pytest.mark.parametrize("kind", TWO_VIEWS)
def test_every_form_of_column_sets_gives_one_model(kind, tmp_path):
    X, y = unit_rows_and_labels()
    some, columns = first_of_each(y.tolist(), 3), np.arange(300)
    expected = kind((columns[:100], columns[100:250])).fit(X, some).coef_
    assert expected[:, 100:250].any()
    assert not expected[:, 250:].any()
    for views in (slice(100), range(100, 250)), [columns < 100, set(range(100, 250))]:
        kind(views).fit(X, some).save(tmp_path / "model.ftc")
        np.testing.assert_array_equal(ftc.load(tmp_path / "model.ftc").coef_, expected)


def test_sliced_views_are_saved_inside_another_model(tmp_path):
    inner = ftc.CoEM((slice(100), slice(100, None)))
    ftc.ECOC(inner).fit(*unit_rows_and_labels()).save(tmp_path / "model.ftc")
    assert ftc.load(tmp_path / "model.ftc").learner.views == inner.views


@pytest.mark.parametrize(
    ("views", "cause"),
    [
        ("text", "two different"),
        (("text", "text"), "two different"),
        (("text", [1]), "two different"),
        (("text", "links"), "a matrix does not have"),
        (([0], [300]), "300 columns"),
        (([0], [0.5]), "300 columns"),
        (([0], slice(0)), "none of"),
    ],
)
def test_bad_views_are_refused(views, cause):
    with pytest.raises(ftc.InputError, match=cause):
        ftc.CoEM(views).fit(*unit_rows_and_labels())


def pages():
    """Two fields with the same words, which stand for other classes in the second."""
    counts, y = counts_and_labels(n_rows=300, n_classes=3, length=40)
    others = np.empty(300, int)
    for label in range(3):
        others[y == label] = np.flatnonzero(y == (label + 1) % 3)
    return {"text": as_texts(counts), "links": as_texts(counts[others])}, y.tolist()


@pytest.mark.parametrize("kind", TWO_VIEWS)
def test_named_views_are_the_fields_side_by_side(kind):
    fields, y = pages()
    some = first_of_each(y, 3)
    model = ftc.TextClassifier(kind(("text", "links")), ftc.Vectorizer()).fit(fields, some)
    text, links = (ftc.Vectorizer().fit_transform(column) for column in fields.values())
    X, cut = sparse.hstack([text, links]), text.shape[1]
    bare = kind((slice(cut), slice(cut, None))).fit(X, some)
    np.testing.assert_allclose(model.decision_function(fields), bare.decision_function(X), 1e-5)
    assert model.score(fields, y) > 0.95


@pytest.mark.parametrize(
    "learner", [ftc.CoEM(("text", "links")), ftc.ECOC(ftc.CoTraining(("text", "links")), 3)]
)
def test_a_model_of_fields_does_all_that_others_do(learner, tmp_path):
    fields, y = pages()
    model = ftc.TextClassifier(clone(learner), ftc.Vectorizer.recommended())
    model.fit(fields, first_of_each(y, 5)).save(tmp_path / "model.ftc")
    answers = model.predict(fields).tolist()
    reordered = {"id": y, "links": fields["links"], "text": fields["text"]}
    for copy in ftc.load(tmp_path / "model.ftc"), pickle.loads(pickle.dumps(model)):
        assert [found.label for found in copy.classify_many(reordered)] == answers
    assert ftc.evaluate(model, fields, y).accuracy == model.score(fields, y)
    word = fields["text"][0].split()[0]
    assert model.classify({"text": None, "links": word}).reason is None
    assert model.classify({"text": "", "links": "qzxqzx"}).reason == "nothing known"
    terms = model.explain({"text": word, "links": f" {word}"}).terms
    assert {term.term: term.spans for term in terms} == {
        f"text: {word}": [(0, len(word))],
        f"links: {word}": [(len(word) + 2, 2 * len(word) + 2)],
    }
    for texts, cause in (fields["text"], "Pass a dict"), ({"text": ["a"]}, "links"):
        with pytest.raises(ftc.InputError, match=cause):
            model.predict(texts)
    with pytest.raises(ftc.InputError, match="different numbers"):
        model.predict({"text": ["a"], "links": []})
