import pickle

import numpy as np
import pytest
from sklearn.svm import LinearSVC
from synthetic import counts_and_labels, rows_and_label_sets, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat._data.matrices import as_rows, rows_from_lists
from fasttextcat.learners.stores.weights import SparseWeights
from fasttextcat.multiclass.tree import Tree

MIXED = np.array(["home", "home/other", "home/tools/saws", "pets", "toys/dolls", "toys/other"])


def mixed_data(**options):
    X, codes = counts_and_labels(n_classes=6, **options)
    return X, MIXED[codes]


def family_data(n_parents=6, n_children=8, rows_each=6):
    """Siblings share half their words, and each has too few rows to show them all."""
    n_classes = n_parents * n_children
    X, codes = counts_and_labels(n_classes * rows_each, 3000, n_classes, length=12)
    shared, parents = counts_and_labels(len(codes), 3000, n_parents, length=12, seed=1)
    X, codes = X[np.argsort(codes)] + shared[np.argsort(parents)], np.sort(codes)
    return X, np.array([f"{code // n_children}/{code}" for code in codes])


def test_nodes_are_whole_paths_and_empty_steps_make_no_level():
    tree = Tree(np.array([7, "/a/b", "home", "home/other", "toys//other", ""], object), "/")
    parents = dict(zip(tree.names[:-1], tree.names[tree.parents], strict=True))
    assert parents == {
        **dict.fromkeys([7, "home", "", "/a", "toys"]),
        "/a/b": "/a",
        "home/other": "home",
        "toys//other": "toys",
    }


def test_a_score_is_the_flat_one_plus_a_share_of_each_levels():
    X, y = mixed_data()
    expected = ftc.LinearSVM().fit(X, y).decision_function(X)
    for depth in 1, 2:
        cut = {label: "/".join(label.split("/")[:depth]) for label in MIXED}
        if len(set(cut.values())) < len(MIXED):
            level = ftc.LinearSVM().fit(X, [cut[label] for label in y])
            columns = np.searchsorted(level.classes_, list(cut.values()))
            expected += 0.4 * level.decision_function(X)[:, columns]
    model = ftc.Hierarchy(ftc.LinearSVM(), ancestor_weight=0.4).fit(X, y)
    assert model.classes_.tolist() == MIXED.tolist()
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-5)


@pytest.mark.parametrize("labels", [MIXED, ["a", "a/b"], ["a/x", "a/y", "b/x"], ["a/x", "b/y"]])
@pytest.mark.parametrize(
    "learner",
    [ftc.LinearSVM(), ftc.MultinomialNB(), ftc.BernoulliNB(), ftc.KNN(), ftc.ECOC(ftc.LinearSVM())],
    ids=repr,
)
def test_it_learns_any_shape_of_tree_and_is_saved(learner, labels, tmp_path):
    X, codes = counts_and_labels(n_rows=400, n_classes=len(labels), length=60)
    y = np.array(labels)[codes]
    model = ftc.Hierarchy(learner).fit(X[80:], y[80:])
    assert model.score(X[:80], y[:80]) > 0.85
    scores = model.decision_function(X)
    model.save(tmp_path / "model.ftc")
    np.testing.assert_array_equal(ftc.load(tmp_path / "model.ftc").decision_function(X), scores)


def test_levels_add_up_and_an_unsure_answer_stops_at_a_parent():
    model = ftc.Hierarchy(ftc.MultinomialNB()).fit(*mixed_data())
    probabilities = np.array(
        [
            [0.1, 0.2, 0.5, 0.0, 0.1, 0.1],
            [0.0, 0.0, 0.0, 0.0, 0.1, 0.9],
            [0.4, 0.3, 0.0, 0.3, 0.0, 0.0],
            [0.1, 0.1, 0.1, 0.3, 0.2, 0.2],
        ]
    )
    nodes, found = model.level_probabilities(probabilities)
    assert nodes[:2].tolist() == [
        ["home", "home/tools", "home/tools/saws"],
        ["toys", "toys/other", None],
    ]
    np.testing.assert_allclose(found[:2], [[0.8, 0.5, 0.5], [1, 0.9, np.nan]])
    nodes, found = model.confident_nodes(probabilities, 0.6)
    assert nodes.tolist() == ["home", "toys/other", "home", None]
    np.testing.assert_allclose(found, [0.8, 0.9, 0.7, 0.3])
    assert model.confident_nodes(probabilities[:0], 0.6)[0].shape == (0,)
    with pytest.raises(ftc.InputError, match="each of the 6 classes"):
        model.confident_nodes(probabilities[:, :5], 0.6)


@pytest.mark.parametrize("learner", [ftc.MultinomialNB(), ftc.LinearSVM(), LinearSVC()], ids=repr)
def test_it_gives_probabilities_around_any_learner(learner):
    X, y = mixed_data()
    model = ftc.Hierarchy(learner).fit(X, y)
    assert (model.confident_nodes(model.predict_proba(X), 0.5)[0] == model.predict(X)).all()


@pytest.mark.parametrize("learner", [ftc.Rocchio(), ftc.KernelSVM(), ftc.Perceptron()], ids=repr)
def test_with_flat_labels_the_probabilities_are_the_learners_own(learner):
    X, y = unit_rows_and_labels()
    found = ftc.Hierarchy(learner).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found, learner.fit(X, y).predict_proba(X))


def test_shrunk_distributions_are_mixtures_along_the_path():
    X, y = mixed_data(n_rows=60)
    model = ftc.Hierarchy(ftc.MultinomialNB()).fit(X, y)
    counts = X.toarray()
    root = (counts.sum(axis=0) + 1) / (counts.sum() + 300)

    def shares(rows):
        return counts[rows].sum(axis=0) / counts[rows].sum()

    for code, label in enumerate(MIXED):
        _, weights, bias = model.contributions(as_rows(np.ones((1, 300))), code)
        steps = label.split("/")
        above = ["/".join(steps[: depth + 1]) for depth in range(len(steps))]
        parts = [root, shares(y == label), *(shares(np.char.startswith(y, a)) for a in above)]
        mixture = np.linalg.lstsq(np.transpose(parts), root * np.exp(weights), rcond=1e-9)[0]
        np.testing.assert_allclose(mixture @ parts, root * np.exp(weights), rtol=1e-4)
        assert mixture.min() > 0
        assert mixture.sum() == pytest.approx(1, abs=1e-4)
        assert bias == pytest.approx(np.log(1 / 6), abs=1e-3)


def test_shrinkage_helps_classes_with_few_rows():
    X, y = family_data()
    new = np.arange(len(y)) % 2 == 0
    shrunk, flat = ftc.Hierarchy(ftc.MultinomialNB()), ftc.MultinomialNB()
    scores = [
        ftc.metrics.hierarchical_f1(y[new], model.fit(X[~new], y[~new]).predict(X[new]))
        for model in (shrunk, flat)
    ]
    assert scores[0] > scores[1] + 0.02


def test_a_weight_is_the_same_as_repeats_under_shrinkage():
    X, y = mixed_data(n_rows=60)
    weights = np.arange(60) % 3
    again = np.arange(60).repeat(weights)
    weighted = ftc.Hierarchy(ftc.MultinomialNB()).fit(X, y, weights)
    repeated = ftc.Hierarchy(ftc.MultinomialNB()).fit(X[again], y[again])
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("learner", [ftc.LinearSVM(), ftc.MultinomialNB()], ids=repr)
def test_many_classes_keep_sparse_weights(learner):
    model = ftc.Hierarchy(learner).fit(*family_data(10, 40, 2))
    assert isinstance(model.learners_[0].weights_, SparseWeights)


@pytest.mark.parametrize(
    "learner", [ftc.LinearSVM(), ftc.MultinomialNB(0.1), LinearSVC()], ids=repr
)
def test_a_label_never_comes_without_its_ancestors(learner):
    X, code_sets = rows_and_label_sets(n_rows=500, n_classes=6, length=30)
    model = ftc.Hierarchy(learner).fit(
        X[150:], [MIXED[codes].tolist() for codes in code_sets[150:]]
    )
    scores, answers = model.decision_function(X[:150]), model.predict(X[:150])
    assert (scores[:, 1:3] <= scores[:, :1]).all()
    truth = [MIXED[codes].tolist() for codes in code_sets[:150]]
    assert ftc.metrics.hierarchical_f1(truth, answers) > 0.6
    assert pickle.loads(pickle.dumps(model)).predict(X[:150]) == answers


def test_label_sets_stop_at_parents_and_are_closed_after_thresholds():
    X, codes = unit_rows_and_labels(n_classes=6)
    model = ftc.Hierarchy(ftc.LinearSVM()).fit(X, [[label] for label in MIXED[codes].tolist()])
    probabilities = np.array([[0.7, 0.2, 0.1, 0, 0, 0.8], [0.3, 0.9, 0, 0, 0, 0], [0.1] * 6])
    nodes, found = model.confident_nodes(probabilities, 0.6)
    assert nodes == [["home", "toys/other", "toys"], ["home", "home/other"], []]
    assert found == [[0.7, 0.8, 0.8], [0.9, 0.9], []]
    closed = model._tree.with_ancestors(rows_from_lists([[2, 5], []], 6))
    assert closed.to_dense().tolist() == [[1, 0, 1, 0, 0, 1], [0] * 6]


@pytest.mark.parametrize("labels", [MIXED, ["a", "a/b"], ["a/x", "a/y", "b/x"]])
@pytest.mark.parametrize("as_lists", [False, True])
def test_without_biases_terms_explain_the_whole_score(labels, as_lists):
    X, codes = unit_rows_and_labels(n_classes=len(labels))
    y = [[str(labels[code])] if as_lists else labels[code] for code in codes]
    model = ftc.Hierarchy(ftc.LinearSVM(fit_intercept=False)).fit(X, y)
    for row, scores in enumerate(model.decision_function(X[:6]).reshape(6, -1)):
        parts = [model.contributions(as_rows(X[row]), output) for output in range(len(scores))]
        np.testing.assert_allclose([added.sum() for _, added, _ in parts], scores, atol=1e-5)


def test_a_wrong_separator_is_named():
    with pytest.raises(ftc.InputError, match="separator must be"):
        ftc.Hierarchy(ftc.LinearSVM(), "").fit(*mixed_data())
