import numpy as np
import pytest
from synthetic import counts_and_labels, rows_and_label_sets, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.targets import as_targets
from fasttextcat._storage.state import State

DATA = [counts_and_labels(n_classes=2), unit_rows_and_labels(n_classes=11), rows_and_label_sets()]


@pytest.mark.parametrize("sizes", [13, (20, 9)])
@pytest.mark.parametrize(("X", "y"), DATA)
def test_scores_and_contributions_follow_the_weights(X, y, sizes):
    model = ftc.MLP(sizes, max_iter=5).fit(X, y)
    outputs = X @ model.coefs_[0] + model.intercepts_[0]
    for weights, bias in zip(model.coefs_[1:], model.intercepts_[1:], strict=True):
        outputs = np.maximum(outputs, 0) @ weights + bias
    np.testing.assert_allclose(model.decision_function(X), outputs.squeeze(), atol=1e-4)
    for row in range(5):
        terms, parts, bias = model.contributions(as_rows(X[row]), outputs.shape[1] - 1)
        assert terms.tolist() == X[row].sorted_indices().indices.tolist()
        assert bias + parts.sum() == pytest.approx(outputs[row, -1], abs=1e-4)


@pytest.mark.parametrize("sizes", [(64,), (32, 32)])
def test_it_learns_what_no_linear_model_can(sizes):
    X = np.random.default_rng(0).integers(0, 2, (1500, 12))
    y = X[:, 0] ^ X[:, 1]
    assert ftc.MLP(sizes).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.95


def test_it_stops_early_on_noise_and_still_learns_from_every_row():
    X, y = np.eye(600), np.arange(600) % 3
    model = ftc.MLP().fit(X, y)
    assert model.n_iter_ < 5
    assert model.coefs_[0].any(axis=1).all()
    assert ftc.MLP(early_stopping=False, max_iter=7).fit(X, y).n_iter_ == 7


@pytest.mark.parametrize("scale", [1e-30, 1, 1e13])
@pytest.mark.parametrize("rate", [0.4, 100])
def test_no_scale_or_rate_gives_nan(scale, rate):
    X, y = counts_and_labels(n_rows=60)
    weights = np.geomspace(1e-10, 1e15, len(y))
    model = ftc.MLP((16,) * 4, learning_rate_init=rate).fit(X * scale, y, weights)
    for queries in X * scale, X * 1e13:
        assert np.isfinite(model.predict_proba(queries)).all()


def test_a_class_without_rows_is_never_predicted():
    X, y = counts_and_labels(n_classes=5)
    kept = np.flatnonzero(y < 4)
    model = ftc.MLP().trained(as_rows(X[kept]), as_targets(y, len(y)).take(kept))
    assert set(model.predict(X)) == set(range(4))
    np.testing.assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))


def test_the_heavier_of_two_conflicting_rows_wins():
    X = [[1, 0], [1, 0], [0, 1]]
    for weights, winner in ([5, 1, 1], "a"), ([1, 5, 1], "b"):
        assert ftc.MLP().fit(X, ["a", "b", "b"], weights).predict(X[:1]) == [winner]


def test_layers_that_do_not_fit_are_refused():
    state = ftc.MLP((8, 6), max_iter=1).fit(*counts_and_labels()).fitted_state()
    del state["layers"][1]
    with pytest.raises(ftc.ModelFileError, match="do not fit"):
        ftc.MLP().restore_fitted(State(state))


@pytest.mark.parametrize("sizes", [(), (0,), "64", (8, 2.5)])
def test_bad_layer_sizes_are_named(sizes):
    with pytest.raises(ftc.InputError, match="hidden_layer_sizes"):
        ftc.MLP(sizes).fit(*counts_and_labels())
