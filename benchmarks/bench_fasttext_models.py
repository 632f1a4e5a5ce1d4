"""fastText's own models, against fastText and the other programs that run them."""

from functools import partial

import numpy as np
import pytest

import fasttextcat as ftc
from harness import children
from harness.cache import cached
from harness.jobs import Job, Quality
from peers import fasttext_runners as peers

TARGETS = {"lid.176.ftz": 8, "two classes": 8, "dim 64": 5, "dim 256": 5}
LID = ("lid.176.ftz", "sib200_languages")
TRAINED = [("two classes", "imdb"), ("dim 64", "sib200_languages"), ("dim 256", "sib200_languages")]


def on(*pairs):
    return pytest.mark.parametrize(("kind", "corpus"), pairs, indirect=["corpus"])


@pytest.fixture
def path(kind, corpus, pytestconfig):
    """The model's file: the published one, or one that fastText trains on the corpus."""
    if kind == "lid.176.ftz":
        return pytestconfig.option.lid or pytest.skip("give lid.176.ftz with --lid")
    pytest.importorskip("fasttext")
    train, texts, labels = partial(peers.trained, corpus.key), corpus.texts, corpus.labels
    if kind == "two classes":
        return train(texts, labels, dim=100, wordNgrams=2, lr=0.5)
    if kind == "dim 64":
        return train(texts, labels, dim=64, minCount=5, epoch=3, **peers.SUBWORDS)
    # Each language is dealt into about ten labels. Only the shape matters, so it trains briefly.
    codes = np.unique(labels, return_inverse=True)[1][:30_000]
    labels = (10 * codes + np.arange(len(codes)) % 10) % 2000
    return train(texts[:30_000], labels, dim=256, minCount=2, epoch=2, **peers.SUBWORDS)


@pytest.fixture
def against(path, pytestconfig):
    """Sets a row against fastText with one target, and against each other runner with another."""

    def compare(row, work, texts, target, others_target):
        for runner in peers.RUNNERS:
            job = partial(peers.job, runner, work, path, texts, pytestconfig.option)
            row.peer(runner, job, target if runner == "fastText" else others_target)

    return compare


def from_cold(run, path, **options):
    """Each round gets a model that has just loaded, and so has cached no word."""
    return Job(run, arguments=lambda: (ftc.FastTextModel(path, n_jobs=1),), **options)


@on(("lid.176.ftz", "20newsgroups"), LID, *TRAINED, ("two classes", "zipf_binary"))
def test_batch(row, kind, corpus, path, against, pytestconfig):
    texts = corpus.test_texts[: 5000 if kind == "dim 256" else None]

    def their_labels():
        job = peers.job("fastText", "batch", path, texts, pytestconfig.option)
        return np.array(job.answer(job.once()[1]))

    expected = cached(f"{corpus.key}-{kind}-{path.stat().st_mtime}-labels", their_labels)
    same = Quality("as fastText", lambda labels: np.mean(expected == labels), style=".4f")
    row = row(f"label and probability, {kind}", corpus, same)
    row.time(from_cold(lambda model: model.top_k(texts, 1), path, answer=lambda top: top[0][:, 0]))
    against(row, "batch", texts, TARGETS[kind], 2)


@on(LID, *TRAINED[:2])
def test_one_text(row, kind, corpus, path, against):
    texts = [text[:80] for text in corpus.test_texts[:2000]]
    row = row(f"classify 80 chars, {kind}", corpus)
    row.time(from_cold(lambda model: list(map(model.classify, texts)), path, n_calls=len(texts)))
    against(row, "each", texts, 3, 2)


@on(LID, *TRAINED)
def test_load(row, kind, corpus, path, against):
    row = row(f"load, {kind}", f"{path.stat().st_size / 1e6:,.1f} MB")
    row.time(Job(lambda: ftc.load(path).classes_))
    against(row, "load", [], 1 / 3, None)


@children.needs_linux
@on(TRAINED[0])
def test_memory(row, kind, corpus, path):
    setup, work = "from fasttextcat import FastTextModel", "model = FastTextModel(sys.argv[1])"
    row = row(f"memory once loaded, {kind}", f"{path.stat().st_size / 1e6:,.1f} MB")
    row.measure(lambda: children.memory(setup, work, path).kept, "B")
    row.at_most(100e6)
