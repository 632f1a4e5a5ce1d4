import numpy as np
import pytest
from scipy.special import xlogy
from sklearn.tree import DecisionTreeClassifier
from synthetic import counts_and_labels, rows_and_label_sets, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.targets import as_targets
from fasttextcat._storage.state import State
from fasttextcat.learners.stores.tree_nodes import TreeNodes


def merit(column, threshold, y, weights):
    """The information gain in nats, less C4.5's charge for a threshold between two values."""

    def disorder(rows):
        totals = np.bincount(y[rows], weights[rows])
        return xlogy(totals.sum(), totals.sum()) - xlogy(totals, totals).sum()

    high = column > threshold
    gain = disorder(high | ~high) - disorder(high) - disorder(~high)
    values = np.unique(column[column * threshold > 0])
    inner = len(values) and values[0] <= threshold < values[-1]
    return gain - (np.log(len(values)) if inner else 0) if gain > 1e-7 else -np.inf


@pytest.mark.parametrize("seed", range(10))
def test_every_split_is_the_best_that_a_full_search_finds(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-3, 5, (80, 6)) * (rng.random((80, 6)) < 0.5)
    y, weights = rng.integers(0, 3, 80), rng.uniform(1, 3, 80) if seed % 2 else np.ones(80)
    nodes = ftc.DecisionTree(confidence=None).fit(X, y, weights).nodes_
    waiting = [(0, np.arange(80))]
    while waiting:
        node, rows = waiting.pop()
        cuts = [(column, cut) for column in X[rows].T for cut in np.arange(-2.5, 4)]
        best = max(merit(*cut, y[rows], weights[rows]) for cut in cuts)
        assert nodes.weights[node] == pytest.approx(weights[rows].sum(), rel=1e-5)
        if nodes.terms[node] < 0:
            assert best == -np.inf
            continue
        column, threshold = X[rows, nodes.terms[node]], nodes.thresholds[node]
        assert merit(column, threshold, y[rows], weights[rows]) == pytest.approx(best)
        waiting += [(node + 1, rows[column <= threshold])]
        waiting += [(nodes.high[node], rows[column > threshold])]


def test_pruning_removes_noise_and_beats_scikit_learns_tree():
    rng = np.random.default_rng(0)
    X = (rng.random((3000, 12)) < 0.3).astype(float)
    y = (X[:, 0] > 0) ^ (rng.random(3000) < 0.1)
    learners = ftc.DecisionTree(), ftc.DecisionTree(confidence=None), DecisionTreeClassifier()
    pruned, full, peer = (learner.fit(X[:1500], y[:1500]) for learner in learners)
    assert pruned.get_n_leaves() < full.get_n_leaves() / 5
    assert pruned.score(X[1500:], y[1500:]) > peer.score(X[1500:], y[1500:])


def test_depth_and_leaf_size_are_bounded():
    X, y = counts_and_labels()
    nodes = ftc.DecisionTree(max_depth=3, confidence=None).fit(X, y).nodes_
    assert max(len(nodes.path(as_rows(row), 0)) for row in X) == 4
    assert ftc.DecisionTree(min_samples_leaf=15).fit(X, y).nodes_.weights.min() >= 15


def test_rules_read_as_a_list_in_which_the_first_match_wins():
    X = np.repeat([[1, 0], [1, 3], [1, 1], [0, 0]], [9, 9, 9, 40], axis=0)
    y = np.repeat(["grain", "trade", "grain", "other"], [9, 9, 9, 40])
    model = ftc.DecisionTree(smoothing=0).fit(X, y)
    assert model.rules(["wheat", "tariff\x1b"]).splitlines() == [
        r"if 'wheat' and 'tariff\x1b' > 2: 'trade' (100%, n=9)",
        "if 'wheat': 'grain' (100%, n=18)",
        "otherwise: 'other' (100%, n=40)",
    ]
    model.fit(X, [[] if label == "other" else ["farm"] for label in y])
    assert model.rules() == "'farm':\n  if x[0]: yes (100%, n=27)\n  otherwise: no (100%, n=40)"
    with pytest.raises(ftc.InputError, match="1 names, for 2"):
        model.rules(["wheat"])


@pytest.mark.parametrize(
    ("X", "y"), [counts_and_labels(n_classes=2), counts_and_labels(), rows_and_label_sets()]
)
def test_contributions_sum_to_the_score(X, y):
    model = ftc.DecisionTree().fit(X, y)
    for row, scores in enumerate(model.decision_function(X[:20]).reshape(20, -1)):
        for output, score in enumerate(scores):
            terms, parts, bias = model.contributions(as_rows(X[row]), output)
            assert len(set(terms)) == len(parts) > 0
            assert bias + parts.sum() == pytest.approx(score)


def test_a_class_without_rows_is_never_predicted():
    X, y = counts_and_labels()
    kept = np.flatnonzero(y > 0)
    model = ftc.DecisionTree().trained(as_rows(X[kept]), as_targets(y, len(y)).take(kept))
    assert set(model.predict(X)) == {1, 2, 3}
    np.testing.assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))


def test_any_other_branch_or_an_unknown_term_in_a_file_is_refused():
    model = ftc.DecisionTree(max_depth=3).fit(*rows_and_label_sets(n_classes=2))
    good = model.nodes_.stored_state()
    size = len(good["terms"])

    def restore(name, node, value):
        forged = good | {name: good[name].copy()}
        forged[name][node] = value
        nodes = object.__new__(TreeNodes)
        nodes.restore_state(State(forged))
        ftc.DecisionTree().restore_fitted(State(model.fitted_state() | {"nodes": nodes}))

    restore("high", 0, good["high"][0])
    forgeries = [("terms", 0, 300), ("terms", 0, -2), ("terms", size - 1, 0)]
    for node in np.flatnonzero(good["terms"] >= 0):
        forgeries += [("high", node, to) for to in range(-1, size + 1) if to != good["high"][node]]
    for forgery in forgeries:
        with pytest.raises(ftc.ModelFileError):
            restore(*forgery)


def test_sorting_in_runs_changes_no_tree(monkeypatch):
    X, y = unit_rows_and_labels()
    expected = ftc.DecisionTree().fit(X, y).rules()
    monkeypatch.setattr("fasttextcat.learners.tree._SORTED_AT_ONCE", 50)
    assert ftc.DecisionTree().fit(X, y).rules() == expected
