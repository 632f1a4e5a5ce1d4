import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat._base import threads

TEXTS, LABELS = texts_and_labels(n_rows=3000, length=60)


@pytest.fixture(scope="module")
def model():
    return ftc.TextClassifier().fit(TEXTS[:300], LABELS[:300])


def answers(model):
    return model.predict_proba(TEXTS).tobytes(), [model.classify(text) for text in TEXTS[:200]]


def test_eight_threads_share_one_model(model):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answers, [model] * 16)) == [answers(model)] * 16


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["spawn"] + ["fork"] * hasattr(os, "fork"))
def test_another_process_gives_the_same_answers(model, start):
    expected = model.predict_proba(TEXTS)
    with multiprocessing.get_context(start).Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply(model.predict_proba, (TEXTS,)), expected)


def endless_svm_fit(model, n_jobs):
    rng = np.random.default_rng(0)
    X = sparse.csr_matrix(rng.random((20_000, 50)) * 100)
    ftc.LinearSVM(C=1e6, max_iter=10**9, n_jobs=n_jobs).fit(X, rng.integers(0, 40, 20_000))


ENDLESS_TEXTS = [" ".join(TEXTS)] * 100_000


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize(
    "call",
    [
        endless_svm_fit,
        lambda model, n_jobs: model.set_params(n_jobs=n_jobs).predict(ENDLESS_TEXTS),
        lambda model, n_jobs: model.set_params(n_jobs=n_jobs).fit(ENDLESS_TEXTS[:3000], LABELS),
    ],
    ids=["svm", "predict", "fit"],
)
def test_ctrl_c_ends_a_long_call_and_its_threads(model, call, n_jobs):
    before, n_threads = answers(model), threading.active_count()
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        call(model, n_jobs)
    while threading.active_count() > n_threads:
        time.sleep(0.01)
    assert answers(model) == before


def test_an_enclosing_limit_binds_the_parts():
    with threads.thread_limit(3), threads.thread_limit(8):
        assert threads.thread_count() == 3
        barrier = threading.Barrier(3)  # so that no task has ended while another counts
        counts = threads.run(lambda _: (threads.thread_count(), barrier.wait())[0], range(3))
        assert counts == [1, 1, 1]


def test_importing_loads_only_numpy():
    script = "import sys; from fasttextcat import *; print(*{n.split('.')[0] for n in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numpy" in loaded
    assert not {"scipy", "sklearn", "pyarrow", "pandas", "rich", "click"} & set(loaded)


def test_a_new_process_finds_the_classes_that_a_file_names(tmp_path):
    ftc.TextClassifier(ftc.ECOC(ftc.Rocchio())).fit(TEXTS[:99], LABELS[:99]).save(tmp_path / "m")
    script = "import sys, fasttextcat as ftc; print(ftc.load(sys.argv[1]).learner_)"
    shown = subprocess.check_output([sys.executable, "-c", script, tmp_path / "m"], text=True)
    assert shown.strip() == "ECOC(learner=Rocchio())"


def test_a_task_gets_the_threads_of_those_that_have_ended():
    def task(is_last):
        deadline = time.monotonic() + 10
        while is_last and threads.thread_count() < 4 and time.monotonic() < deadline:
            time.sleep(0.001)
        return threads.thread_count()

    with threads.thread_limit(4):
        assert threads.run(task, [True, False]) == [4, 2]
