"""Where a trainer's texts are, and so where its counting, fitting and scoring are done."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeVar

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Floats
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
        self, vectorizer: BaseVectorizer, learner: Learner, corpus: Texts, rows: Array
    ) -> Iterable[Floats]:
        """The scores of these rows, in their order, a batch at a time."""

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
        self, vectorizer: BaseVectorizer, learner: Learner, corpus: AnyTokenized, rows: Array
    ) -> Iterable[Floats]:
        return map(learner.score_rows, learner.batches(vectorizer.corpus_rows(corpus.take(rows))))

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
