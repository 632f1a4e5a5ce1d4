"""Every learner under threads, forks and Ctrl-C."""

import contextvars
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from every_learner import ONE_OF_EACH_KIND
from sklearn.base import clone
from synthetic import texts_and_labels, unit_rows_and_labels, word

import fasttextcat as ftc
from fasttextcat._core.runtime.interrupts import Cancelled, failures
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.targets import as_targets

TEXTS, LABELS = texts_and_labels(n_rows=90, n_classes=3)
RULES = ftc.Rules({label: [word(i), word(i + 3)] for i, label in enumerate(sorted(set(LABELS)))})
MODELS = [ftc.TextClassifier(learner) for learner in [*ONE_OF_EACH_KIND, RULES]]


def answers(model):
    return model.predict_proba(TEXTS).tobytes(), [model.classify(text) for text in TEXTS[:5]]


def inherited_answers(_):
    return list(map(answers, MODELS))


@pytest.fixture(scope="module", autouse=True)
def fit_models():
    for model in MODELS:
        model.fit(TEXTS, LABELS)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_eight_threads_share_one_model(model):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answers, [model] * 8)) == [answers(model)] * 8


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gives_the_same_answers_from_its_own_copy_and_from_a_pickle():
    expected = list(map(answers, MODELS))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(inherited_answers, [None]) == expected
        assert pool.map(answers, MODELS) == expected


@pytest.mark.parametrize("learner", ONE_OF_EACH_KIND, ids=repr)
def test_an_interrupt_at_the_very_end_of_a_fit_leaves_the_earlier_one(learner, monkeypatch):
    X, y = unit_rows_and_labels(n_rows=40)
    learner, whole_fit = clone(learner).fit(X, y), type(learner).learn
    expected = learner.decision_function(X)

    def interrupted(*arguments):
        whole_fit(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(type(learner), "learn", interrupted)
    with pytest.raises(KeyboardInterrupt):
        learner.fit(X[:, :100], y % 3)
    np.testing.assert_array_equal(learner.decision_function(X), expected)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(
    "learner",
    [
        ftc.CoEM(max_iter=10**6),
        ftc.ECOC(ftc.LinearSVM(C=1e6, max_iter=10**9)),
        ftc.KernelSVM(1e9, kernel="linear", max_iter=10**9),
        ftc.LogisticRegression(1e9, max_iter=10**9),
        ftc.LogisticRegression(1e9, multi_class="multinomial", max_iter=10**9),
        ftc.MLP(max_iter=10**9, early_stopping=False),
        ftc.Perceptron(max_iter=10**9),
    ],
    ids=repr,
)
def test_ctrl_c_ends_an_endless_fit(learner):
    rng = np.random.default_rng(0)
    X, y = rng.random((3000, 20)) * 100, rng.integers(0, 20, 3000).tolist()
    if learner.traits.unlabelled:
        y[100:] = [None] * 2900
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            learner.set_params(n_jobs=2).fit(X, y)
    finally:
        timer.cancel()


@pytest.mark.parametrize(
    "learner",
    [ftc.LinearSVM(tol=1e-9), ftc.LogisticRegression(tol=1e-9), ftc.CoEM(max_iter=50)],
    ids=repr,
)
def test_a_worker_in_python_loops_stops_once_its_run_has_failed(learner):
    """Only the main thread hears Ctrl-C. These fits are too small for a kernel to look for it."""
    X, y = unit_rows_and_labels(n_rows=40, n_classes=2)
    y = [None, *y[1:]] if learner.traits.unlabelled else y
    context = contextvars.copy_context()
    context.run(failures.set, ([KeyboardInterrupt()],))
    rows, targets = as_rows(X), as_targets(y, 40, allow_unlabelled=True)
    with pytest.raises(Cancelled):
        context.run(learner.trained, rows, targets)
