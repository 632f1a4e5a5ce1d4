"""Running out of memory, leaks, and the limits in docs/limits.md."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or "FASTTEXTCAT_SANITIZE" in os.environ,
    reason="needs Linux's account of memory, and the ordinary allocator",
)

PRELUDE = """
import gc, resource, numpy as np, scipy.sparse, fasttextcat as ftc
from contextlib import contextmanager
from synthetic import texts_and_labels

texts, labels = texts_and_labels(n_rows=60, length=8)
model = ftc.TextClassifier(n_jobs=1).fit(texts, labels)

def mapped_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[0]) * resource.getpagesize()

@contextmanager
def spare(megabytes):
    gc.collect()  # or a collection during the call would make room
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (mapped_bytes() + (megabytes << 20), limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
"""


def output_of(script, *arguments):
    """Runs it in a process of its own, which is killed after a minute of CPU time."""
    capped = f"{PRELUDE}\nresource.setrlimit(resource.RLIMIT_CPU, (60, 60))\n{script}"
    path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    line = [sys.executable, "-c", capped, *arguments]
    # With this threshold glibc returns large blocks at once, so that a cap leaves no hidden room.
    settings = {"PYTHONPATH": path, "MALLOC_MMAP_THRESHOLD_": "65536", "MALLOC_ARENA_MAX": "1"}
    return subprocess.check_output(line, env=os.environ | settings, text=True, timeout=300)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_running_out_of_memory_raises_and_leaves_the_model_usable(n_jobs):
    script = f"""
before = model.set_params(n_jobs={n_jobs}).predict_proba(texts)
model.vectorizer_.set_params(n_jobs={n_jobs})
large = ["é " + " ".join(texts) * 30_000] * 2
calls = model.predict, model.vectorizer_.transform, lambda texts: model.fit(texts, [1, 2])
for megabytes in 1, 12, 40:
    for call in calls:
        try:
            with spare(megabytes):
                call(large)
        except MemoryError:
            print((model.predict_proba(texts) == before).all())
"""
    assert output_of(script).split() == ["True"] * 9


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_under_any_cap_on_memory_a_call_works_or_raises_memory_error(n_jobs, tmp_path):
    script = f"""
import sys
from fasttextcat._base.streaming import overlap
from fasttextcat._base.threads import thread_limit

words = np.random.default_rng(0).integers(40_000, size=(600, 50))
texts, labels = [" ".join(map(str, row)) for row in words], np.arange(600) % 24
model = ftc.TextClassifier(ftc.LinearSVM(), ftc.Vectorizer())
calls = dict(
    fit=lambda: model.fit(texts, labels),
    save=lambda: model.save(sys.argv[1]),
    load=lambda: ftc.load(sys.argv[1]),
    evaluate=lambda: ftc.evaluate(model, texts * 10, np.tile(labels, 10)),
    tune=lambda: ftc.tune(texts, labels, dict(learner__C=[1]), model, cv=2),
    stream=lambda: overlap(iter([texts * 30] * 3), model.predict_proba, lambda *_: None),
)
ftc.tune, ftc.evaluate, ftc.load, __import__("safetensors.numpy")
with thread_limit({n_jobs}):
    for name, call in calls.items():
        for megabytes in (0, 1, 2, 4, 6, 9, 12, 16, 24, 36, 54, 80, 400):
            try:
                with spare(megabytes):
                    call()
            except MemoryError:
                continue
            print(name, megabytes > 0)
            break
"""
    names = "fit", "save", "load", "evaluate", "tune", "stream"
    was_refused = dict(map(str.split, output_of(script, tmp_path / "model.ftc").splitlines()))
    assert tuple(was_refused) == names
    del was_refused["save"]  # it may fit in the memory that the fit's threads have reserved
    assert was_refused == dict.fromkeys(was_refused, "True")


def test_a_million_calls_leak_no_memory():
    script = """
import ctypes, gc, sys, pyarrow as pa
from contextlib import suppress

class Heap(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_int * 10)]

mallinfo = ctypes.CDLL(None).mallinfo
mallinfo.restype = Heap

def usage_after(call, n_calls):
    for number in range(n_calls):
        with suppress(ftc.InputError):
            call(f"{texts[number % 60]} é{number}")
    gc.collect()
    heap = mallinfo().counts
    n_bytes = heap[4] + heap[7] + pa.total_allocated_bytes()  # mapped, other and Arrow's
    return np.array([sys.getallocatedblocks(), n_bytes])

for call, n_calls in [
    (model.classify, 950_000),
    (ftc.tokenize, 20_000),
    (lambda text: model.predict([text, None]), 6000),
    (lambda text: model.predict(pa.array([text, None])), 6000),
    (model.explain, 3000),
    (lambda text: model.predict([text, b"bytes", {}]), 5000),
    (lambda text: model.classify(text, min_probability=2), 5000),
    (model.predict, 5000),
]:
    before = usage_after(call, 500)
    print(*usage_after(call, n_calls) - before)
"""
    for line in output_of(script).splitlines():
        n_objects, n_bytes = map(int, line.split())
        assert n_objects < 1000
        assert n_bytes < 50_000  # the least block that could leak on each call takes 32


def test_past_a_limit_the_refusal_is_clear_and_takes_little_memory(tmp_path):
    script = """
import sys
from fasttextcat.io.reading import blocks

blocks.LONGEST_RECORD = 4 << 20
with open(sys.argv[1], "w") as file:
    file.write('text,label\\na,b\\n"' + "no end\\n" * 3_000_000)
ftc.read_batches(sys.argv[1]).__next__()  # Arrow maps its libraries and starts its threads
n_classes = 1_000_001
for call in [
    lambda: ftc.read(sys.argv[1]),
    lambda: ftc.Vectorizer(ngram_range=(1, 10**9)).fit(texts),
    lambda: ftc.Vectorizer(subwords=(3, 10**9)).fit(texts),
    lambda: ftc.TextClassifier(ftc.ECOC(ftc.LinearSVM(), 10**9), n_jobs=1).fit(texts, labels),
    lambda: ftc.LinearSVM(n_jobs=1).fit(np.ones((n_classes, 1)), np.arange(n_classes)),
    lambda: ftc.TextClassifier(ftc.MarkovChain(order=10**9)).fit(texts, labels),
    lambda: ftc.ECOC(ftc.LinearSVM(), code="exhaustive").fit(np.eye(40), np.arange(40)),
    lambda: ftc.Hierarchy(ftc.LinearSVM()).fit(np.eye(2), ["a/" * 10**6 + "a", "b"]),
    lambda: ftc.LinearSVM().fit(scipy.sparse.csr_array((2, 2**31)), [0, 1]),
    lambda: ftc.LinearSVM().fit(scipy.sparse.coo_array((2**31, 2)), [0, 1]),
    lambda: ftc.LinearSVM().fit(np.eye(2) * 1e16, [0, 1]),
]:
    try:
        with spare(400):
            call()
    except ftc.InputError as error:
        print(error)
"""
    messages = output_of(script, tmp_path / "endless.csv").replace(",", "").splitlines()
    expected = [
        ("within 4 MB", "line 3"),
        ("16", "ngram_range"),
        ("8", "subwords"),
        ("16384", "n_bits"),
        ("limit is 1000000", "classes"),
        ("1 to 16", "order"),
        ("12", "exhaustive"),
        ("64", "levels"),
        *[(str(2**31 - 2**24), "rows or columns")] * 2,
        ("1e+15", "value"),
    ]
    for message, (limit, cause) in zip(messages, expected, strict=True):
        assert limit in message
        assert cause in message


def test_the_command_works_with_64_cpus_in_2_gb_of_address_space(tmp_path):
    """OpenBLAS would reserve memory for each CPU as NumPy loads, and end the process."""
    script = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from fasttextcat.cli import main
assert "numpy" not in sys.modules
try:
    main()
finally:
    from threadpoolctl import threadpool_info
    assert {pool["num_threads"] for pool in threadpool_info()} <= {1}
"""
    data, model = Path(__file__).parents[2] / "examples/tickets.csv", tmp_path / "model.ftc"
    settings = dict.fromkeys(["PYTHON_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "64")
    for arguments in ["--version"], ["train", data, "-o", model], ["predict", model, data]:
        line = [sys.executable, "-c", script, *arguments]
        printed = subprocess.check_output(line, env=os.environ | settings, timeout=120)
    assert len(printed.splitlines()) >= 72
