"""What every matrix learner promises."""

import pickle
from contextlib import suppress
from unittest import SkipTest

import numpy as np
import pytest
from every_learner import LEARNERS, least_accuracy
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator
from synthetic import counts_and_labels, rows_and_label_sets, unit_rows_and_labels
from versions import SCIKIT_LEARN

import fasttextcat as ftc

UNFAIR_BEFORE_1_6 = (
    "check_classifiers_classes",  # co-training does not predict every class of its dense blobs
    "check_classifiers_multilabel",  # these give negative counts
    "check_parameters_default_constructible",  # a wrapper needs its learner
)


@pytest.fixture(params=LEARNERS, ids=repr)
def learner(request):
    return clone(request.param)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass(learner):
    if SCIKIT_LEARN < (1, 6):
        checks = list(check_estimator(learner, generate_only=True))
        assert len(checks) > 30
        for estimator, check in checks:
            if not check.func.__name__.startswith(UNFAIR_BEFORE_1_6):
                with suppress(SkipTest):
                    check(estimator)
        return
    results = check_estimator(learner, on_fail=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.parametrize("n_classes", [2, 3, 11])
def test_it_learns_and_its_answers_agree(learner, n_classes):
    X, y = unit_rows_and_labels(n_rows=150 * n_classes, n_classes=n_classes, length=60)
    learner.fit(X[100:], y[100:])
    answers, scores = learner.predict(X[:100]), learner.decision_function(X[:100])
    assert (answers == y[:100]).mean() > least_accuracy(learner)
    assert (answers == (scores > 0 if n_classes == 2 else scores.argmax(axis=1))).all()
    assert learner.predict(X[:0]).shape == (0,)


def test_lists_of_labels_make_it_multilabel(learner):
    X, label_sets = rows_and_label_sets(n_rows=600, length=60)
    if not learner.traits.multilabel:
        with pytest.raises(ftc.InputError, match="one label a row"):
            learner.fit(X, label_sets)
        return
    answers = learner.fit(X, label_sets).predict(X)
    assert answers == [np.flatnonzero(row > 0).tolist() for row in learner.decision_function(X)]
    hits = sum(len(set(a) & set(b)) for a, b in zip(answers, label_sets, strict=True))
    assert 2 * hits / sum(map(len, answers + label_sets)) > 0.7


def scrambled(X):
    """The same matrix with each value split in two, and each row's entries shuffled."""
    rows = np.repeat(np.arange(X.shape[0]), 2 * np.diff(X.indptr))
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), rows))
    parts = X.data.repeat(2)[order] / 2, X.indices.repeat(2)[order], 2 * X.indptr
    return sparse.csr_matrix(parts, X.shape)


def wide_and_read_only(X):
    X = X.astype(np.float32)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    for array in X.data, X.indices, X.indptr:
        array.flags.writeable = False
    return X


def test_every_form_of_a_matrix_gives_the_same_model(learner):
    X, y = counts_and_labels(n_rows=60, length=8)
    expected = learner.fit(X, y).decision_function(X)
    forms = [scrambled(X), wide_and_read_only(X), X.astype(np.int16), X.tocsc(), X.tocoo()]
    for form in [*forms, X.toarray(), sparse.csr_array(X)]:
        before = pickle.dumps(form)
        np.testing.assert_array_equal(learner.fit(form, y).decision_function(form), expected)
        assert pickle.dumps(form) == before


@pytest.mark.parametrize(
    ("array", "place", "value", "cause"),
    [
        ("indices", 3, 300, "index 300"),
        ("indices", 3, -1, "index -1"),
        ("indptr", 2, 1, "indptr"),
        ("data", 0, np.nan, "NaN"),
        ("data", 0, np.inf, "infinity"),
    ],
)
def test_a_broken_matrix_is_refused_and_the_fit_stays(learner, array, place, value, cause):
    X, y = unit_rows_and_labels(n_rows=40)
    expected = learner.fit(X, y).decision_function(X)
    broken = X.copy()
    getattr(broken, array)[place] = value
    for call in (lambda: learner.fit(broken, y), lambda: learner.predict(broken)):
        with pytest.raises(ftc.InputError, match=cause):
            call()
    np.testing.assert_array_equal(learner.decision_function(X), expected)


@pytest.mark.parametrize(
    "classes", [["Home & Garden", "007", "7"], [7, -1, 2**70], [True, False], [True, 1, "1"]]
)
def test_labels_and_scores_survive_saving_and_pickling(learner, classes, tmp_path):
    X, y = unit_rows_and_labels(n_rows=90, n_classes=len(classes), length=60)
    learner.fit(X, [classes[code] for code in y]).save(tmp_path / "model.ftc")
    for copy in ftc.load(tmp_path / "model.ftc"), pickle.loads(pickle.dumps(learner)):
        assert repr(copy) == repr(learner)
        assert set(map(repr, copy.predict(X).tolist())) == set(map(repr, classes))
        np.testing.assert_array_equal(copy.decision_function(X), learner.decision_function(X))


def test_the_thread_count_changes_no_byte(learner, tmp_path, monkeypatch):
    monkeypatch.setattr("fasttextcat._base.threads._WORK_PER_THREAD", 100)
    X, y = unit_rows_and_labels(n_rows=400, n_classes=20)
    results = set()
    for n_jobs in 1, 2, 8:
        learner.set_params(n_jobs=n_jobs).fit(X, y).save(tmp_path / "model.ftc")
        results.add(((tmp_path / "model.ftc").read_bytes(), learner.decision_function(X).tobytes()))
    assert len(results) == 1


def test_a_class_of_one_example_and_empty_rows_work(learner):
    X, y = unit_rows_and_labels(n_rows=80, n_classes=2, length=60)
    X = sparse.vstack([X, np.eye(1, 300, 299), np.zeros((2, 300))]).tocsr()
    learner.fit(X, [*y, 2, 0, 1])
    assert learner.classes_.tolist() == [0, 1, 2]
    assert np.isfinite(learner.decision_function(X)).all()
    assert learner.score(X[:80], y) > 0.9


@pytest.mark.parametrize(
    ("n_rows", "labels", "cause"),
    [
        (3, ["a"] * 3, "only one class"),
        (0, [], "no rows"),
        (3, ["a", "b"], "3 texts or rows but 2 labels"),
        (3, ["a", None, "b"], "missing"),
    ],
)
def test_labels_that_teach_nothing_are_refused(learner, n_rows, labels, cause):
    if None in labels and learner.traits.unlabelled:
        assert learner.fit(np.eye(3), labels).classes_.tolist() == ["a", "b"]
        return
    with pytest.raises(ftc.InputError, match=cause):
        learner.fit(np.eye(n_rows, 3), labels)


def test_rows_sorted_by_label_give_the_same_scores(learner):
    X, y = unit_rows_and_labels(n_rows=120, length=60)
    order, queries = np.argsort(y[:80], kind="stable"), X[80:]
    expected = learner.fit(X[:80], y[:80]).decision_function(queries)
    found = learner.fit(X[order], y[order]).decision_function(queries)
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.filterwarnings("error")
def test_long_raw_counts_under_both_labels_converge(learner):
    X = np.array([[5000, 0], [1, 1]] * 2)
    learner.set_params(**{name: 1000 for name in learner.get_params() if name.endswith("C")})
    scores = learner.fit(X, [0, 0, 1, 1]).decision_function(X)
    never_settles = isinstance(learner, ftc.Perceptron | ftc.MLP)
    np.testing.assert_allclose(scores, 0, atol=1 if never_settles else 0.05)


def test_every_fitted_attribute_survives_pickling(learner):
    copy = pickle.loads(pickle.dumps(learner.fit(*unit_rows_and_labels(n_rows=40))))
    assert [name for name in vars(learner) if name.endswith("_") and not hasattr(copy, name)] == []
