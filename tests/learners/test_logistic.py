import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn import linear_model
from synthetic import counts_and_labels, unit_rows_and_labels
from versions import SCIKIT_LEARN

import fasttextcat as ftc
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.targets import as_targets

pytestmark = pytest.mark.filterwarnings("error:LogisticRegression did not")


def size(weights, penalty):
    weights = np.asarray(weights, np.float64)
    return np.abs(weights).sum() if penalty == "l1" else (weights**2).sum() / 2


def peers_penalty(penalty):
    return {"l1_ratio": int(penalty == "l1")} if SCIKIT_LEARN >= (1, 8) else {"penalty": penalty}


def binary_objective(X, signs, costs, w, b, penalty):
    return size(np.r_[w, b], penalty) + costs @ np.logaddexp(0, -signs * (X @ w + b))


def joint_objective(model, X, y, costs, penalty):
    scores = X @ model.coef_.T + model.intercept_
    scores = np.c_[0 * scores, scores] if scores.shape[1] == 1 else scores
    losses = logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]
    return size(model.coef_, penalty) + costs @ losses


@pytest.mark.parametrize("penalty", ["l2", "l1"])
@pytest.mark.parametrize("n_classes", [2, 10])
@pytest.mark.parametrize(
    ("data", "C"), [(unit_rows_and_labels, 3), (unit_rows_and_labels, 100), (counts_and_labels, 1)]
)
def test_each_class_reaches_liblinears_objective(data, C, n_classes, penalty):
    X, y = data(n_classes=n_classes)
    weights = np.random.default_rng(0).uniform(0.2, 2, len(y))
    model = ftc.LogisticRegression(C, penalty=penalty).fit(X, y, weights)
    peer = linear_model.LogisticRegression(
        C=C, **peers_penalty(penalty), solver="liblinear", tol=1e-6, random_state=0
    )
    for label in {1, n_classes - 1}:
        signs, output = np.where(y == label, 1, -1), label if n_classes > 2 else 0
        peer.fit(X, signs, weights)
        ours = model.coef_[output], model.intercept_[output], penalty
        theirs = peer.coef_[0], peer.intercept_[0], penalty
        assert binary_objective(X, signs, C * weights, *ours) == pytest.approx(
            binary_objective(X, signs, C * weights, *theirs), rel=2e-4
        )


@pytest.mark.parametrize("n_classes", [2, 10])
@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (unit_rows_and_labels, {"C": 0.01}),
        (unit_rows_and_labels, {"C": 100}),
        (unit_rows_and_labels, {"C": 3, "fit_intercept": False}),
        (unit_rows_and_labels, {"C": 3, "class_weight": {0: 5}}),
        (counts_and_labels, {"C": 1}),
    ],
)
def test_multinomial_reaches_scikit_learns_objective(data, settings, n_classes):
    X, y = data(n_classes=n_classes)
    costs = settings["C"] * np.where((y == 0) & ("class_weight" in settings), 5, 1)
    peer = linear_model.LogisticRegression(**settings, tol=1e-9, max_iter=2000).fit(X, y)
    model = ftc.LogisticRegression(**settings, multi_class="multinomial").fit(X, y)
    assert joint_objective(model, X, y, costs, "l2") == pytest.approx(
        joint_objective(peer, X, y, costs, "l2"), rel=2e-4
    )
    model.set_params(tol=1e-12).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 10])
def test_multinomial_l1_reaches_sagas_objective_with_exact_zeros(n_classes):
    X, y = unit_rows_and_labels(n_rows=150, n_terms=60, n_classes=n_classes)
    peer = linear_model.LogisticRegression(
        C=3, **peers_penalty("l1"), solver="saga", tol=1e-6, max_iter=5000, random_state=0
    ).fit(X.toarray(), y)
    model = ftc.LogisticRegression(3, penalty="l1", multi_class="multinomial").fit(X, y)
    costs = np.full(len(y), 3)
    assert joint_objective(model, X, y, costs, "l1") == pytest.approx(
        joint_objective(peer, X, y, costs, "l1"), rel=2e-4
    )
    assert ((model.coef_ == 0) == (peer.coef_ == 0)).mean() > 0.97
    assert (model.coef_ == 0).mean() > 0.5


def test_multinomial_l1_needs_few_steps_with_many_classes():
    X, y = unit_rows_and_labels(n_rows=600, n_classes=100, length=8)
    assert (
        ftc.LogisticRegression(30, penalty="l1", multi_class="multinomial").fit(X, y).n_iter_ < 20
    )


@pytest.mark.parametrize("multi_class", ["ovr", "multinomial"])
def test_newtons_method_finishes_what_the_dual_leaves(multi_class):
    X, y = counts_and_labels()
    model = ftc.LogisticRegression(multi_class=multi_class, tol=1e-6)
    expected = model.fit(X, y).predict_proba(X)
    found = model.set_params(max_iter=1).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize("penalty", ["l2", "l1"])
@pytest.mark.parametrize("multi_class", ["ovr", "multinomial"])
@pytest.mark.parametrize("n_present", [1, 3])
def test_a_class_without_rows_is_never_predicted(penalty, multi_class, n_present):
    X, y = counts_and_labels()
    kept = np.flatnonzero(y < n_present)
    learner = ftc.LogisticRegression(penalty=penalty, multi_class=multi_class)
    model = learner.trained(as_rows(X[kept]), as_targets(y, len(y)).take(kept))
    assert set(model.predict(X)) == set(range(n_present))


def test_probabilities_agree_with_labels_when_sigmoids_saturate():
    X, y = counts_and_labels()
    model = ftc.LogisticRegression().fit(X, y)
    queries = np.random.default_rng(0).normal(0, 1000, (50, X.shape[1]))
    chances = model.predict_proba(queries)
    np.testing.assert_array_equal(chances.argmax(axis=1), model.predict(queries))
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_probabilities_stay_apart_where_every_score_is_very_low():
    model = ftc.LogisticRegression(fit_intercept=False).fit(np.c_[np.ones(6)], [0, 1, 1, 2, 2, 3])
    far = np.c_[[1.0, 30, 3000]]
    assert model.decision_function(far)[2].max() < -200
    expected = np.exp(model.predict_log_proba(far))
    np.testing.assert_allclose(model.predict_proba(far), expected, atol=1e-6)
