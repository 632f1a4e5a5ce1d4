"""The default model with hundreds of languages, or thousands of exclusive classes."""

import numpy as np
import pytest

import fasttextcat as ftc
from harness.cache import path_of
from harness.children import memory, needs_linux
from harness.data import corpus_of, on, scaled
from harness.jobs import Job, Quality, accuracy, on_texts
from harness.models import default_model, saved_default_model
from harness.zipf import Recipe
from peers import fasttext_runners
from peers import text as peers

pytestmark = pytest.mark.big


@pytest.fixture
def short_texts(pytestconfig):
    def make(n_classes, length=10):
        n_texts = scaled(30_000, pytestconfig.option.scale, fewest=2 * n_classes)
        recipe = Recipe(n_texts, n_texts // 5, length=length, n_classes=n_classes, topical=0.35)
        return corpus_of(f"zipf_{n_classes}_classes", recipe)

    return make


def fitting(corpus, **params):
    model = default_model().set_params(**params)
    return Job(
        lambda: model.fit(corpus.texts, corpus.labels), lambda _: model.predict(corpus.test_texts)
    )


def test_fit_2000_classes(row, short_texts):
    corpus = short_texts(2000)
    close = accuracy(corpus.test_labels, lambda ours, exact: ours[0] >= exact[0] - 0.003)
    row = row("default fit, 2,000 classes", corpus, close)
    row.time(fitting(corpus), once=True)
    row.peer("exact training", lambda: fitting(corpus, learner__negatives="all"), target=4)


@pytest.mark.parametrize(("fewer", "more"), [(256, 257), (950, 951), (2000, 2100)])
def test_no_step_in_fit(row, short_texts, fewer, more):
    row = row(f"default fit, {fewer:,} classes", short_texts(fewer))
    row.time(fitting(short_texts(fewer)))
    row.beside(f"{more:,} classes", fitting(short_texts(more)), target=0.5)


@pytest.mark.parametrize("length", [10, 60])
def test_predict_1000_classes(row, short_texts, length):
    def predicting(corpus):
        return on_texts(default_model().fit(corpus.texts, corpus.labels).predict, corpus.test_texts)

    corpus = short_texts(1000, length).sample(10_000, 6000)
    row = row(f"predict, 1,000 classes, {length} words", corpus, accuracy(corpus.test_labels))
    row.time(predicting(corpus))
    row.peer("fastText, word pairs", lambda: peers.fasttext_predict(corpus, 2), target=5)
    row.beside("100 classes", predicting(short_texts(100, length).sample(10_000, 6000)))


@needs_linux
@on("sib200_languages")
def test_languages(row, corpus, tmp_path):
    def with_fasttext():
        import fasttext

        settings = {"dim": 64, "minCount": 5, "epoch": 3, **fasttext_runners.SUBWORDS}
        path = fasttext_runners.trained(corpus.key, corpus.texts, corpus.labels, **settings)
        native = fasttext.load_model(str(path)).f

        def labels(lines):
            return [int(best[0][9:]) for best in native.multilinePredict(lines, 1, 0, "strict")[0]]

        lines, cut = ([" ".join(text.split()) + "\n" for text in some] for some in (texts, starts))
        return Job(
            lambda: native.multilinePredict(lines, 1, 0, "strict"),
            lambda _: (labels(lines), labels(cut)),
        )

    texts, starts = corpus.test_texts, [text[:20] for text in corpus.test_texts]
    model = ftc.load(path := saved_default_model(corpus, tmp_path)).set_params(n_jobs=1)
    quality = Quality(
        "accuracy on sentences/20 characters",
        lambda answers: np.mean(np.array(answers) == corpus.test_labels, axis=1),
        lambda ours, _: ours[0] >= 0.97 and ours[1] >= 0.78,
    )
    speed = row("predict, languages", corpus, quality)
    speed.time(on_texts(model.predict, texts, answer=lambda found: (found, model.predict(starts))))
    speed.peer("fastText, subwords", with_fasttext, target=5)
    speed.limit("file", path.stat().st_size, 30e6)
    setup = "import fasttextcat as ftc; texts, labels, *_ = unpickle(sys.argv[1])"
    work = "ftc.TextClassifier(n_jobs=2).fit(texts, labels)"
    speed.limit("memory to train", memory(setup, work, path_of(f"{corpus.key}.pickle")).rise, 1e9)
