"""Two threads against one. A row fails if their results differ."""

import numpy as np

import fasttextcat as ftc
from harness.critical_path import serial_share
from harness.data import on
from harness.jobs import Job, on_texts
from harness.models import default_model, unigram_svm

TARGET = 1.7


def assert_scales(row, job_with, arrays_of):
    two, one = row.time(job_with(2)), row.beside("one thread", job_with(1), TARGET)
    if two is not None:  # --prepare runs neither
        assert all(map(np.array_equal, arrays_of(one), arrays_of(two)))


@on("zipf_long", "zipf_binary", "20newsgroups", "imdb", "webkb", "rt_polarity")
def test_two_threads_default_fit(row, corpus):
    def fitting(n_jobs):
        return Job(lambda: default_model(n_jobs).fit(corpus.texts, corpus.labels))

    row = row("two threads: default fit", corpus)
    assert_scales(row, fitting, lambda model: [model.predict_proba(corpus.test_texts)])
    row.limit("serial share", min(serial_share(fitting(None).run) for _ in range(3)), 0.1, "%")


@on("zipf_long", "20newsgroups", "imdb")
def test_two_threads_vectorize(row, corpus):
    assert_scales(
        row("two threads: fit_transform", corpus),
        lambda n_jobs: on_texts(ftc.Vectorizer(n_jobs=n_jobs).fit_transform, corpus.texts),
        lambda matrix: (matrix.indptr, matrix.indices, matrix.data),
    )


@on("zipf_long", "20newsgroups")
def test_two_threads_transform(row, corpus):
    assert_scales(
        row("two threads: transform", corpus),
        lambda n_jobs: on_texts(
            ftc.Vectorizer(n_jobs=n_jobs).fit(corpus.texts).transform, corpus.texts
        ),
        lambda matrix: (matrix.indptr, matrix.indices, matrix.data),
    )


@on("zipf_long", "20newsgroups")
def test_two_threads_score(row, corpus):
    def scoring(n_jobs):
        model = unigram_svm(n_jobs).fit(corpus.texts, corpus.labels)
        return on_texts(model.decision_function, corpus.test_texts)

    assert_scales(row("two threads: score", corpus), scoring, lambda scores: [scores])


@on("zipf_64", "clinc150")
def test_two_threads_train(row, corpus):
    data = corpus.vectors()
    assert_scales(
        row(f"two threads: SVM, {len(set(data.y))} classes", data),
        lambda n_jobs: Job(lambda: ftc.LinearSVM(n_jobs=n_jobs).fit(data.X, data.y)),
        lambda fitted: (fitted.coef_, fitted.intercept_),
    )
