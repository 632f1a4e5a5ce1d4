import pickle

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MultiLabelBinarizer
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from synthetic import rows_and_label_sets, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat.learners.adapters.scikit_learn import as_learner


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "estimator",
    [
        LinearSVC(random_state=0),
        MultinomialNB(),
        KNeighborsClassifier(),
        DecisionTreeClassifier(random_state=0),
        SVC(decision_function_shape="ovo"),
        make_pipeline(MaxAbsScaler(), LogisticRegression()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_it_answers_as_the_estimator_does_and_leaves_it_unfitted(estimator, n_classes):
    X, y = unit_rows_and_labels(n_classes=n_classes)
    X = X.astype(np.float32).astype(np.float64)
    before = pickle.dumps(estimator)
    answers = as_learner(estimator).fit(X[60:], y[60:]).predict(X[:60])
    assert not hasattr(estimator, "classes_")
    assert (answers == pickle.loads(before).fit(X[60:], y[60:]).predict(X[:60])).all()


def test_each_label_gets_its_own_copy():
    X, label_sets = rows_and_label_sets()
    peer = OneVsRestClassifier(LogisticRegression())
    expected = peer.fit(X, MultiLabelBinarizer().fit_transform(label_sets)).decision_function(X)
    learner = as_learner(LogisticRegression()).fit(X, [[*labels, 9] for labels in label_sets])
    np.testing.assert_allclose(learner.decision_function(X)[:, :-1], expected, atol=1e-3)
    assert all(9 in labels for labels in learner.predict(X))


def test_a_class_without_weight_is_never_the_answer():
    X, y = unit_rows_and_labels(n_classes=3)
    answers = as_learner(LinearSVC()).fit(X, y, y != 1).predict(X)
    assert set(answers) == {0, 2}
    assert (answers == y)[y != 1].all()


def test_it_pickles_but_cannot_be_saved(tmp_path):
    X, y = unit_rows_and_labels()
    learner = as_learner(LinearSVC()).fit(X, y)
    copy = pickle.loads(pickle.dumps(learner))
    np.testing.assert_array_equal(copy.decision_function(X), learner.decision_function(X))
    with pytest.raises(ftc.InputError, match="cannot hold a LinearSVC"):
        learner.save(tmp_path / "model.ftc")


def test_our_learners_pass_through_and_other_things_are_refused():
    assert as_learner(ours := ftc.LinearSVM()) is ours
    for wrong, cause in ("svm", "not a learner"), (ftc.LinearSVM, "Pass an instance"):
        with pytest.raises(ftc.InputError, match=cause):
            as_learner(wrong)


def test_weights_for_an_estimator_that_takes_none_are_refused():
    X, y = unit_rows_and_labels()
    with pytest.raises(ftc.InputError, match="takes no sample_weight"):
        as_learner(KNeighborsClassifier()).fit(X, y, y + 1)


def skewed(labels):
    """Rows that say little, so that the weight on a class decides."""
    X = np.random.default_rng(0).random((300, 5))
    return X, [labels[row % 3] for row in range(300)]


@pytest.mark.parametrize("labels", [[1, 2, 3], ["b", "a", "c"], [0, 5, 1]])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: make_pipeline(MaxAbsScaler(), model),
        lambda model: ftc.Hierarchy(model),
        lambda model: ftc.ECOC(model),
        lambda model: GridSearchCV(LogisticRegression(), [{"class_weight": [model.class_weight]}]),
    ],
    ids=["alone", "pipeline", "hierarchy", "ecoc", "grid"],
)
def test_class_weights_reach_the_class_that_they_name(labels, wrap):
    X, y = skewed(labels)
    for label in labels:
        learner = as_learner(wrap(LogisticRegression(class_weight={label: 50})))
        assert set(learner.fit(X, y).predict(X).tolist()) == {label}


def test_class_weights_name_labels_of_multilabel_data_or_else_no_and_yes():
    X, y = skewed([["a"], ["b"], ["c"]])
    for weights, expected in ({"b": 50}, ["b"]), ({1: 50}, ["a", "b", "c"]):
        learner = as_learner(LogisticRegression(class_weight=weights)).fit(X, y)
        assert learner.predict(X) == [expected] * len(y)


def test_a_constant_answer_is_the_class_that_it_names():
    X, y = skewed([1, 2, 3])
    learner = as_learner(DummyClassifier(strategy="constant", constant=1))
    assert set(learner.fit(X, y).predict(X)) == {1}


def test_a_weight_for_no_class_is_refused():
    with pytest.raises(ftc.InputError, match="not a class"):
        as_learner(LogisticRegression(class_weight={0: 50})).fit(*skewed([1, 2, 3]))


def test_weights_for_no_and_yes_reach_the_copies_of_one_vs_rest():
    X, y = skewed(["b", "a", "c"])
    model = OneVsRestClassifier(LogisticRegression(class_weight={0: 1, 1: 5}))
    found = as_learner(model).fit(X, y).decision_function(X)
    np.testing.assert_allclose(found, model.fit(X, y).decision_function(X), atol=1e-4)
