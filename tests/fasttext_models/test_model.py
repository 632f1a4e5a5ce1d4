"""A FastTextModel works wherever the package's own models do, and its shortcuts change nothing."""

import os
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fasttext_files import write_model
from synthetic import texts_and_labels, word

import fasttextcat as ftc
from fasttextcat.fasttext import network

TEXTS = [*texts_and_labels(n_rows=400, n_terms=5000)[0], "naïve", "火箭 ba", "🚀", "", "\n \t"]
SHAPES = [{}, {"loss": "hs", "dim": 20, "n_labels": 9}, {"n_labels": 2}, {"n_kept": 20}]


@pytest.fixture(params=SHAPES, ids=str)
def path(request, tmp_path):
    return write_model(tmp_path / "model.bin", **request.param)


def answers(model, texts=TEXTS):
    return model.predict_proba(texts).tobytes()


@pytest.mark.parametrize(
    "column",
    [iter, np.array, pd.Series, pl.Series, pa.array, lambda texts: [t.split() for t in texts]],
)
def test_every_kind_of_column_gives_the_same_answers(path, column):
    model = ftc.load(path)
    assert answers(model, column(TEXTS)) == answers(model)


def test_broken_text_is_answered(path):
    data = b"\xff \xffab caf\xe9 \x80\x80\x80\x80\x80\x80 \xf0"
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int32)), pa.py_buffer(data)]
    model = ftc.load(path)
    for texts in pa.Array.from_buffers(pa.string(), 1, buffers), ["\ud800 ba"]:
        assert model.predict_proba(texts).sum() == pytest.approx(1, abs=1e-3)


def test_a_line_break_is_a_space_and_the_end_token_ends_the_text(path):
    model = ftc.load(path)
    same = ["ba da", "ba\nda", "ba\r\nda\n", "ba da </s> fa", "ba __label__x da __label__ba"]
    assert len(set(map(model.classify, same))) == 1


def test_it_abstains_without_a_token_and_when_unsure(path):
    model = ftc.load(path)
    for text in "", " \n\t\0", None:
        assert model.classify(text) == (None, None, "empty")
    label, probability, _ = model.classify("unseen")
    assert model.classify("unseen", probability) == (label, probability, None)
    model.set_params(min_probability=min(probability + 1e-6, 1))
    assert model.classify("unseen") == (None, probability, "unsure")
    assert model.predict([]).shape == (0,)
    assert model.top_k([], 2)[1].shape == (0, 2)


def test_a_text_without_any_row_abstains(tmp_path):
    model = ftc.load(write_model(tmp_path / "model", words=[b"ba"], maxn=0, word_ngrams=1))
    assert [model.classify(text).reason for text in ("ba", "da")] == [None, "nothing known"]


def test_top_k_is_the_head_of_the_probabilities(path):
    model = ftc.load(path)
    probabilities, (labels, best) = model.predict_proba(TEXTS), model.top_k(TEXTS, 3)
    order = np.argsort(-probabilities, axis=1, kind="stable")[:, :3]
    assert labels.tolist() == model.classes_[order].tolist()
    assert best.tolist() == np.take_along_axis(probabilities, order, 1).tolist()


def test_batches_threads_and_the_cache_change_no_byte(path, monkeypatch):
    model = ftc.FastTextModel(path, n_jobs=1)
    texts = [*TEXTS, " ".join(map(word, range(3000)))]
    expected = answers(model, texts)
    assert b"".join(answers(model, [text]) for text in texts) == expected
    monkeypatch.setattr("fasttextcat._base.threads._WORK_PER_THREAD", 100)
    monkeypatch.setattr(network, "_CACHE_BYTES", 0)
    forgetful = ftc.FastTextModel(path, n_jobs=3)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(answers, [forgetful] * 8, [texts] * 8)) == {expected}


def test_folding_changes_only_the_rounding(tmp_path, monkeypatch):
    path = write_model(tmp_path / "model", dim=20)
    folded = ftc.load(path)
    monkeypatch.setattr(network, "_FOLD_GAIN", 5)
    plain = ftc.load(path)
    assert len(pickle.dumps(folded)) < len(pickle.dumps(plain)) / 2
    np.testing.assert_allclose(folded.predict_proba(TEXTS), plain.predict_proba(TEXTS), atol=1e-5)


def test_a_pickle_needs_no_file_and_names_no_private_module(path):
    model = ftc.FastTextModel(path, min_probability=0.5, n_jobs=1)
    pickled = pickle.dumps(model, 0)
    path.unlink()
    copy = pickle.loads(pickled)
    assert (answers(copy), copy.min_probability, copy.n_jobs) == (answers(model), 0.5, 1)
    assert set(re.findall(rb"cfasttextcat\S*", pickled)) == {b"cfasttextcat.pickles"}


@pytest.mark.parametrize("private_bytes", [0, 400, 1 << 20])
def test_a_mapped_model_gives_the_same_bytes(path, monkeypatch, private_bytes):
    monkeypatch.setattr(network, "_PRIVATE_BYTES", private_bytes)
    mapped = ftc.load(path, mmap=True)
    assert answers(mapped) == answers(pickle.loads(pickle.dumps(mapped))) == answers(ftc.load(path))


def test_the_pickle_of_a_mapped_model_holds_its_path_and_notices_another_file(tmp_path):
    pickled = pickle.dumps(ftc.load(write_model(tmp_path / "model"), mmap=True))
    assert len(pickled) < 1000
    write_model(tmp_path / "model", scale=1)
    with pytest.raises(ftc.ModelFileError, match="has changed"):
        pickle.loads(pickled)


MEMORY = """
import re, sys, fasttextcat as ftc
def private():
    return 1024 * int(re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[1])
ftc.FastTextModel
before = private()
model = ftc.FastTextModel(sys.argv[1], mmap=sys.argv[2] == "True", n_jobs=1)
for first in range(0, int(sys.argv[3]), 1000):
    model.predict([f"word{n} {n:090}" for n in range(first, first + 1000)])
print(private() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
@pytest.mark.skipif("FASTTEXTCAT_SANITIZE" in os.environ, reason="freed memory is held back")
@pytest.mark.parametrize(
    ("shape", "mmap", "n_texts", "most"),
    [
        ({"n_labels": 2, "dim": 100, "bucket": 200_000}, False, 0, 8e6),  # of 80 MB
        ({"n_labels": 30, "dim": 100, "bucket": 200_000}, True, 0, 8e6),
        ({"maxn": 0}, False, 500_000, 30e6),
    ],
    ids=["folded", "mapped", "cache"],
)
def test_private_memory_stays_small(tmp_path, shape, mmap, n_texts, most):
    path = write_model(tmp_path / "model", **shape)
    command = [sys.executable, "-c", MEMORY, path, str(mmap), str(n_texts)]
    assert int(subprocess.check_output(command)) < most


@pytest.mark.parametrize("n_labels", [1, 2, 5])
def test_it_is_evaluated_and_described(tmp_path, n_labels):
    model = ftc.load(write_model(tmp_path / "model", n_labels=n_labels))
    truth = model.classes_[np.arange(len(TEXTS)) % n_labels]
    report = ftc.evaluate(model, TEXTS, truth)
    assert report.accuracy == pytest.approx(np.mean(model.predict(TEXTS) == truth))
    assert report.to_dict()["calibration_error"] >= 0
    description = ftc.describe(model, 1)
    assert description.settings["learner__dim"] == 10
    for code, terms in enumerate(description.strongest_terms.values()):
        for term, strength in terms:
            alone, empty = model.predict_proba([term, ""])[:, code]
            assert strength == pytest.approx(alone - empty, abs=1e-6)


def test_another_path_is_refused_and_not_ignored(path):
    with pytest.raises(ftc.InputError, match="Load it again"):
        ftc.load(path).set_params(path="other.bin")
