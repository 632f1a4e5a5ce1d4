"""Learning in batches against one fit on all rows."""

import numpy as np
import pytest
from sklearn.base import clone
from synthetic import counts_and_labels, rows_and_label_sets

import fasttextcat as ftc

INCREMENTAL = [ftc.MultinomialNB(), ftc.BernoulliNB(), ftc.ComplementNB(), ftc.Rocchio(), ftc.KNN()]


@pytest.fixture(params=INCREMENTAL, ids=repr)
def learner(request):
    return clone(request.param)


@pytest.mark.parametrize("multilabel", [False, True])
def test_new_classes_and_columns_give_the_fit_on_everything(learner, multilabel, tmp_path):
    X, y = rows_and_label_sets() if multilabel else counts_and_labels()
    order = sorted(range(len(y)), key=lambda row: y[row], reverse=True)  # new classes sort first
    X, y = X[order].toarray(), [y[row] for row in order]
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    for start, stop, width in (0, 20, 100), (20, 90, 200), (90, 230, 200), (230, 240, 300):
        X[start:stop, width:] = 0
        learner.partial_fit(X[start:stop, :width], y[start:stop], sample_weight=weights[start:stop])
        if stop < 100:
            learner.save(tmp_path / "model.ftc")
            learner = ftc.load(tmp_path / "model.ftc")
    whole = clone(learner).fit(X, y, weights)
    assert repr(learner.classes_) == repr(whole.classes_)
    np.testing.assert_allclose(learner.predict_proba(X), whole.predict_proba(X), atol=1e-4)


def test_one_class_is_always_the_answer(learner):
    learner.partial_fit(np.eye(3), ["a"] * 3)
    assert learner.predict(np.eye(3)).tolist() == ["a"] * 3
    assert learner.predict_proba(np.eye(3)).tolist() == [[1]] * 3


def test_classes_can_be_named_ahead_and_keep_their_types(learner):
    learner.partial_fit(np.eye(3)[:2], [7, 9], classes=[8, 7])
    assert learner.classes_.tolist() == [7, 8, 9]
    learner.partial_fit(np.eye(3)[2:], np.array(["7"]))
    assert learner.predict(np.eye(3)).tolist() == [7, 9, "7"]


def test_later_changes_to_a_batch_do_not_reach_the_model(learner):
    X, y = counts_and_labels()
    X, weights = X.astype(np.float32), np.ones(len(y))
    twin = clone(learner).partial_fit(X.copy(), y).partial_fit(X.copy(), y)
    queries = X.copy()
    learner.partial_fit(X, y, sample_weight=weights).partial_fit(X, y, sample_weight=weights)
    X.data[:], X.indices[:], weights[:] = 0, 0, 9
    np.testing.assert_array_equal(learner.predict_proba(queries), twin.predict_proba(queries))


def test_a_failed_or_interrupted_call_leaves_the_fit(learner, monkeypatch):
    X, y = counts_and_labels()
    expected = learner.fit(X, y).predict_proba(X)
    with pytest.raises(ftc.InputError, match="has 100 features"):
        learner.partial_fit(X[:, :100], y)
    with pytest.raises(ftc.InputError, match="one label a row"):
        learner.partial_fit(X, [[label] for label in y])
    add = type(learner).learn_batch

    def add_then_stop(*arguments):
        add(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(type(learner), "learn_batch", add_then_stop)
    with pytest.raises(KeyboardInterrupt):
        learner.partial_fit(X, y + 2)
    np.testing.assert_array_equal(learner.predict_proba(X), expected)
