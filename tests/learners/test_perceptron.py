import numpy as np
import pytest
from sklearn import linear_model
from synthetic import counts_and_labels, rows_and_label_sets, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.targets import as_targets


def textbook_average(X, signs, margin):
    """The mean of the weights and bias after each visit, for one pass in order."""
    rate, weights, history = 1 / (X[0] @ X[0]), np.zeros(X.shape[1] + 1), []
    for x, sign in zip(X, signs, strict=True):
        if sign * (weights @ np.r_[x, 1]) <= margin:
            weights = weights + sign * np.r_[rate * x, 0.1]
        history.append(weights)
    return np.mean(history, axis=0)


@pytest.mark.parametrize("n_classes", [2, 10])
def test_one_row_at_a_time_gives_the_textbook_average(n_classes, tmp_path):
    X, y = unit_rows_and_labels(n_rows=60, n_classes=n_classes)
    model = ftc.Perceptron(max_iter=1, margin=0.25)
    for i in range(len(y)):
        model.partial_fit(X[i], y[i : i + 1], classes=range(n_classes))
        if i == 30:
            model.save(tmp_path / "model.ftc")
            model = ftc.load(tmp_path / "model.ftc")
    expected = textbook_average(X.toarray(), np.where(y == n_classes - 1, 1, -1), 0.25)
    np.testing.assert_allclose(np.r_[model.coef_[-1], model.intercept_[-1]], expected, atol=1e-4)


def test_a_fit_averages_over_all_its_passes():
    # Each row steps in the first two passes of four, so its weight ends as 2 but averages less.
    model = ftc.Perceptron(max_iter=4, margin=1.5, fit_intercept=False).fit(np.eye(2), [0, 1])
    assert model.n_iter_ == 3
    assert 1.5 <= -model.coef_[0, 0] <= 1.75
    assert 1.5 <= model.coef_[0, 1] <= 1.75


@pytest.mark.parametrize("data", [unit_rows_and_labels, counts_and_labels])
def test_it_is_as_accurate_as_scikit_learns(data):
    X, y = data(n_rows=2000, n_classes=20, length=12)
    ours, theirs = (
        m.fit(X[:1000], y[:1000]) for m in (ftc.Perceptron(), linear_model.Perceptron())
    )
    assert ours.score(X[1000:], y[1000:]) > theirs.score(X[1000:], y[1000:])
    np.testing.assert_array_equal(ours.predict_proba(X).argmax(axis=1), ours.predict(X))


def test_batches_may_bring_new_classes_and_terms():
    X, y = unit_rows_and_labels(n_rows=900, length=60)
    model = ftc.Perceptron()
    for batch, known in enumerate([[2], [0, 2], [0, 2, 3], *[range(4)] * 5]):
        rows = 100 * batch + np.flatnonzero(np.isin(y[100 * batch :][:100], known))
        model.partial_fit(X[rows][:, : 230 + 10 * batch], y[rows])
        assert model.classes_.tolist() == list(known)
        assert model.score(X[rows][:, : model.n_features_in_], y[rows]) > 0.3
    assert model.score(X[800:], y[800:]) > 0.9


def test_batches_of_label_sets_add_up():
    X, label_sets = rows_and_label_sets(n_rows=600, length=60)
    model = ftc.Perceptron().partial_fit(X[:20], label_sets[:20])
    before = model.score(X[500:], label_sets[500:])
    assert (
        model.partial_fit(X[20:500], label_sets[20:500]).score(X[500:], label_sets[500:]) > before
    )


def test_a_class_without_rows_is_never_predicted():
    X, y = counts_and_labels(n_classes=8)
    kept = np.flatnonzero(y < 7)
    model = ftc.Perceptron().trained(as_rows(X[kept]), as_targets(y, len(y)).take(kept))
    assert set(model.predict(X)) == set(range(7))


def test_the_heavier_of_two_conflicting_rows_wins():
    X = [[1, 0], [1, 0], [0, 1]]
    for weights, winner in ([5, 0.2, 1], "a"), ([0.2, 5, 1], "b"):
        assert ftc.Perceptron().fit(X, ["a", "b", "b"], weights).predict(X[:1]) == [winner]
