"""Peers that go from texts to labels. Their trained models are cached."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import Stemmer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from harness.cache import cached, cached_file, path_of
from harness.data import Corpus
from harness.jobs import Job
from harness.rows import MissingPeerError

_LABEL = "__label__"


def _stems(text: str, stemmer: Any = Stemmer.Stemmer("english")) -> list[str]:  # noqa: B008
    return stemmer.stemWords(re.findall(r"\w\w+", text))


# What scikit-learn's users pass in place of two of our vectorizer's parameters.
PREPARING = {
    "stemmer": {"tokenizer": _stems, "token_pattern": None},
    "strip_html": {"preprocessor": lambda text: re.sub("<[^>]*>", " ", text).lower()},
}


def sklearn_pipeline(n_grams: int = 1, **params: Any) -> Pipeline:
    vectorizer = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, n_grams), **params)
    return make_pipeline(vectorizer, LinearSVC(dual=True))


def sklearn_model(corpus: Corpus) -> tuple[Pipeline, Path]:
    """The fitted unigram pipeline, and its pickle."""
    key = f"{corpus.key}-pipeline"
    pipeline = cached(key, lambda: sklearn_pipeline().fit(corpus.texts, corpus.labels))
    return pipeline, path_of(f"{key}.pickle")


def sklearn_predict(corpus: Corpus) -> Job:
    pipeline, _ = sklearn_model(corpus)
    return Job(lambda: pipeline.predict(corpus.test_texts))


def split_words(text: str) -> str:
    """The input of peers that only split at spaces: lower-case words on one line."""
    return " ".join(re.findall(r"\w+", text.lower()))


def fasttext_examples(corpus: Corpus) -> Path:
    return _examples(corpus, "fasttext", _LABEL + "{} {}\n")


def fasttext_file(corpus: Corpus, n_grams: int) -> Path:
    import fasttext

    def train(path: Path) -> None:
        examples = fasttext_examples(corpus)
        # With fewer threads, training often stops at a NaN.
        settings = {"dim": 50, "lr": 1.0, "epoch": 25, "thread": 10, "verbose": 0}
        model = fasttext.train_supervised(str(examples), wordNgrams=n_grams, **settings)
        model.save_model(str(path))

    return cached_file(f"{corpus.key}-fasttext-{n_grams}.bin", train)


def fasttext_model(corpus: Corpus, n_grams: int) -> Any:
    import fasttext

    return fasttext.load_model(str(fasttext_file(corpus, n_grams)))


def fasttext_predict(corpus: Corpus, n_grams: int, k: int = 1) -> Job:
    """Calls the native batch method, without the wrapper's copy of each text."""
    native = fasttext_model(corpus, n_grams).f
    lines = [text + "\n" for text in _split_test_texts(corpus)]
    return Job(
        lambda: native.multilinePredict(lines, k, 0.0, "strict"),
        lambda result: [int(best[0].removeprefix(_LABEL)) for best in result[0]],
    )


def fasttext_predict_each(corpus: Corpus, n_grams: int, texts: list[str]) -> Job:
    predict, lines = fasttext_model(corpus, n_grams).predict, list(map(split_words, texts))
    return Job(lambda: [predict(line) for line in lines], n_calls=len(lines))


def underthesea_predict(corpus: Corpus) -> Job:
    from underthesea_core import TextClassifier

    def train(path: Path) -> None:
        model = TextClassifier(max_features=10**6, ngram_range=(1, 1))
        model.fit(list(map(split_words, corpus.texts)), list(map(str, corpus.labels)))
        model.save(str(path))

    model = TextClassifier.load(str(cached_file(f"{corpus.key}-underthesea.bin", train)))
    lines = _split_test_texts(corpus)
    return Job(lambda: model.predict_batch(lines), lambda labels: list(map(int, labels)))


def vowpal_wabbit_predict(corpus: Corpus, n_cores: int) -> Job:
    """Runs the native driver on a file, which is much faster than a Python call for each text.

    It always parses in a second thread, so it is held to `n_cores` instead.
    """
    from vowpalwabbit import Workspace

    def run(*arguments: Any) -> None:
        Workspace(arg_list=["--quiet", *map(str, arguments)]).finish()

    def train(path: Path) -> None:
        examples = _examples(corpus, "vw", "{} | {}\n")
        classes = ("--oaa", corpus.labels.max() + 1, "--indexing", 0)
        passes = ("--passes", 5, "--holdout_off", "-k", "--cache_file", f"{examples}.cache")
        run("-d", examples, *classes, *passes, "-b", 20, "--predict_only_model", "-f", path)

    def write_tests(path: Path) -> None:
        path.write_text("".join(f"| {text}\n" for text in _split_test_texts(corpus)), "utf-8")

    model = cached_file(f"{corpus.key}-vw.model", train)
    tests = cached_file(f"{corpus.key}-vw-test.txt", write_tests)
    answers = path_of(f"{corpus.key}-vw-answers.txt")

    def predict() -> None:
        with _held_to(n_cores):
            run("-t", "-i", model, "-d", tests, "-p", answers)

    return Job(predict, lambda _: list(map(int, answers.read_text().split())))


def nltk_bigrams(corpus: Corpus) -> Job:
    """Word bigrams with additive smoothing, its fastest, and one vocabulary for all classes."""
    from nltk.lm import Lidstone, Vocabulary
    from nltk.util import bigrams

    def fit_and_predict():
        vocabulary = Vocabulary(word for words in train for word in words)
        models = {label: Lidstone(0.01, 2, vocabulary) for label in corpus.labels}
        for words, label in zip(train, corpus.labels, strict=True):
            models[label].fit([bigrams(words)])
        pairs = ([*bigrams(words)] for words in test)
        return [min(models, key=lambda label: models[label].entropy(text)) for text in pairs]

    train, test = (
        [["<s>", *split_words(text).split(), "</s>"] for text in texts]
        for texts in (corpus.texts, corpus.test_texts)
    )
    return Job(fit_and_predict)


@contextmanager
def _held_to(n_cores: int) -> Iterator[None]:
    if not hasattr(os, "sched_setaffinity"):
        raise MissingPeerError("this system cannot limit its cores")
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:n_cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _split_test_texts(corpus: Corpus) -> list[str]:
    return cached(f"{corpus.key}-split", lambda: list(map(split_words, corpus.test_texts)))


def _examples(corpus: Corpus, peer: str, form: str) -> Path:
    def write(path: Path) -> None:
        lines = map(form.format, corpus.labels, map(split_words, corpus.texts))
        path.write_text("".join(lines), "utf-8")

    return cached_file(f"{corpus.key}-{peer}-train.txt", write)
