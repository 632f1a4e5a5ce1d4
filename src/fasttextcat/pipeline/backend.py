"""Where a trainer's texts are, and so where its counting, fitting and scoring are done."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Bytes, Floats
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.corpus import AnyTokenized, TrainingTexts
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.base.traits import FitContext

Item = TypeVar("Item")
Result = TypeVar("Result")
Texts = TypeVar("Texts", bound=TrainingTexts, contravariant=True)


class TrainingSet(NamedTuple):
    """A fitted vectorizer, and the way to fit any number of learners to its rows of the texts."""

    vectorizer: BaseVectorizer
    train: Callable[[Learner, Targets], Learner]


class Backend(Protocol[Texts]):
    def vectorize(self, vectorizer: BaseVectorizer, corpus: Texts, targets: Targets) -> TrainingSet:
        """Fits a copy of the vectorizer."""

    def scores(
        self,
        vectorizer: BaseVectorizer,
        learner: Learner,
        corpus: Texts,
        rows: Array,
        lengths: Array,
    ) -> Iterable[tuple[Floats, Bytes]]:
        """The scores and evidence of these rows, cut to these lengths, in batches and in order."""

    def on_parts(
        self, corpus: Texts, task: Callable[[AnyTokenized], Result], rows: Array
    ) -> list[Result]:
        """`task` on the texts of these rising rows, in as many parts as they lie in."""

    def map(self, task: Callable[[Item], Result], items: list[Item]) -> list[Result]:
        """Runs several fits."""


class LocalBackend:
    """The texts are in this process, and the work is done on its threads."""

    def vectorize(
        self, vectorizer: BaseVectorizer, corpus: AnyTokenized, targets: Targets
    ) -> TrainingSet:
        with threads.thread_limit(vectorizer.n_jobs):
            if targets.sample_weight.all():
                vectorizer, source = vectorizer.trained(corpus, targets)
            else:
                vectorizer = vectorizer.trained(*nonzero_weight_rows(corpus, targets))[0]
                source = vectorizer.corpus_rows(corpus)
            return on_rows(vectorizer, collect(source))

    def scores(
        self,
        vectorizer: BaseVectorizer,
        learner: Learner,
        corpus: AnyTokenized,
        rows: Array,
        lengths: Array,
    ) -> Iterator[tuple[Floats, Bytes]]:
        evidence, start = np.zeros(len(rows), np.uint8), 0
        source = vectorizer.corpus_rows(corpus.take(rows).cut(lengths), evidence)
        for scores in map(learner.score_rows, learner.batches(source)):
            yield scores, evidence[start : (start := start + len(scores))]

    def on_parts(
        self, corpus: AnyTokenized, task: Callable[[AnyTokenized], Result], rows: Array
    ) -> list[Result]:
        return [task(corpus.take(rows))]

    def map(self, task: Callable[[Item], Result], items: list[Item]) -> list[Result]:
        return threads.run(task, items)


def on_rows(vectorizer: BaseVectorizer, rows: Rows) -> TrainingSet:
    def train(learner: Learner, targets: Targets) -> Learner:
        return learner.trained(rows, targets, FitContext(vectorizer, targets))

    return TrainingSet(vectorizer, train)


def nonzero_weight_rows(corpus: Texts, targets: Targets) -> tuple[Texts, Targets]:
    """The texts that have weight. The others give the vocabulary no terms and no counts."""
    rows = targets.sample_weight.nonzero()[0]
    return corpus.take(rows), targets.take(rows)
