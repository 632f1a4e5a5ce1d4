"""`TextClassifier()` with no settings. Its `predict` is in bench_scoring.py."""

import pickle

import joblib
import pytest
from sklearn.model_selection import GridSearchCV

import fasttextcat as ftc
from harness.data import on
from harness.jobs import Job, accuracy, on_texts
from harness.models import default_model, saved_default_model, unigram_svm
from peers.text import sklearn_model, sklearn_pipeline

LONG_TEXTS, SHORT_TEXTS = 8, 1
FIT_TARGETS = {
    "zipf_long": LONG_TEXTS,
    "20newsgroups": LONG_TEXTS,
    "imdb": LONG_TEXTS,
    "reuters_c50": LONG_TEXTS,
    "ohsumed_single": LONG_TEXTS,
    "gnad_german": LONG_TEXTS,
    "zipf_line": SHORT_TEXTS,
    "clinc150": SHORT_TEXTS,
    "rt_polarity": SHORT_TEXTS,
    "sms_spam": SHORT_TEXTS,
    "sib200_hindi": SHORT_TEXTS,
}


@pytest.mark.parametrize(
    ("corpus", "target"), FIT_TARGETS.items(), indirect=["corpus"], ids=FIT_TARGETS
)
def test_default_fit(row, corpus, target):
    def fitting(model):
        return on_texts(
            lambda texts: model.fit(texts, corpus.labels),
            corpus.texts,
            answer=lambda fitted: fitted.predict(corpus.test_texts),
        )

    row = row("fit, default model", corpus, accuracy(corpus.test_labels))
    row.time(fitting(default_model()))
    # We drop the rare pairs of long texts, so the peer may too.
    theirs = sklearn_pipeline(n_grams=2, min_df=3 if target == LONG_TEXTS else 1)
    row.peer("scikit-learn, word pairs", lambda: fitting(theirs), target)


@on("zipf_long", "20newsgroups")
def test_tune(row, corpus):
    """Both sides search a unigram SVM, and then fit the best on all the texts."""
    corpus = corpus.sample(1500, 1500)
    texts, labels, costs = corpus.texts, corpus.labels, [0.1, 0.3, 1, 3, 10]
    search = GridSearchCV(sklearn_pipeline(), {"linearsvc__C": costs}, cv=5)
    grid = {"learner__C": costs}
    row = row("tune, 5 values of C, 5 folds", corpus, accuracy(corpus.test_labels))

    def tuning(run):
        return Job(run, lambda tuned: tuned.predict(corpus.test_texts))

    row.time(tuning(lambda: ftc.tune(texts, labels, grid=grid, model=unigram_svm(), cv=5)))
    row.peer("GridSearchCV", lambda: tuning(lambda: search.fit(texts, labels)), target=20)


@on("zipf_long", "20newsgroups")
def test_default_size(row, corpus, tmp_path):
    path = saved_default_model(corpus, tmp_path)
    row = row("default model, file size", corpus)
    row.measure(lambda: path.stat().st_size, "B")
    row.at_most(25e6)


@on("zipf_long", "20newsgroups")
def test_default_load(row, corpus, tmp_path):
    """With a first answer, so that work which loading puts off is counted."""

    def unpickling():
        _, path = sklearn_model(corpus)
        return Job(lambda: pickle.loads(path.read_bytes()).predict(first_text))

    def loading_with_joblib():
        joblib.dump(pickle.loads(sklearn_model(corpus)[1].read_bytes()), tmp_path / "pipeline")
        return Job(lambda: joblib.load(tmp_path / "pipeline").predict(first_text))

    path, first_text = saved_default_model(corpus, tmp_path), corpus.test_texts[:1]
    row = row("default model, load", corpus)
    row.time(Job(lambda: ftc.load(path).predict(first_text)))
    row.peer("scikit-learn unigrams, joblib", loading_with_joblib, target=4)
    row.peer("scikit-learn unigrams, pickle", unpickling)
