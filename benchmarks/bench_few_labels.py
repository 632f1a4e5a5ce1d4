"""Active learning, and learning from unlabelled texts."""

import numpy as np
import pytest

import fasttextcat as ftc
from harness.data import on
from harness.jobs import Job, accuracy
from peers.few_labels import EM_STEPS, MarginSampling, active_rounds, sklearn_em

LABELS_A_CLASS = 15


@on("zipf_pool_2", "zipf_pool_20")
@pytest.mark.parametrize(
    ("exhaustive", "target"), [(False, 10), (True, None)], ids=["default", "exhaustive"]
)
def test_active_round(row, corpus, exhaustive, target):
    """By default we score only part of a large pool in a round. The peer always scores it all."""

    def ours():
        return ftc.ActiveLearner(corpus.texts, exhaustive=exhaustive, n_jobs=1)

    def sklearn_rounds():
        X = corpus.vectors().as_doubles().X
        return active_rounds(lambda: MarginSampling(X), corpus.labels)

    row = row("active round" + (", exhaustive" if exhaustive else ""), corpus)
    row.time(active_rounds(ours, corpus.labels), once=True)
    row.peer("scikit-learn", sklearn_rounds, target)


@on("zipf_long", "20newsgroups")
def test_em_fit(row, corpus):
    """The textbook method on both sides, so ours makes no check on held-out labels."""
    texts, labels = corpus.texts, corpus.labels
    is_known = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        is_known[np.flatnonzero(labels == label)[:LABELS_A_CLASS]] = True
    some_labels = np.where(is_known, labels, None).tolist()
    model = ftc.TextClassifier(learner=ftc.EM(max_iter=EM_STEPS, tol=0, n_checks=0), n_jobs=1)

    def learning(run):
        return Job(run, lambda predict: predict(corpus.test_texts))

    row = row(
        f"EM from texts, {LABELS_A_CLASS} labels a class", corpus, accuracy(corpus.test_labels)
    )
    row.time(learning(lambda: model.fit(texts, some_labels).predict))
    row.peer(
        "scikit-learn", lambda: learning(lambda: sklearn_em(texts, labels, is_known)), target=5
    )
