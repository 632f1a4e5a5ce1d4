"""A trainer's work, for texts that stay on the executors."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from fasttextcat._base.arrays import Array, Floats
from fasttextcat._base.estimator import clone, refitting
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import collect, stack
from fasttextcat._data.targets import Targets
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.corpus import Tokenized
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.base.class_sums import ClassSumLearner
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.base.traits import FitContext
from fasttextcat.pipeline.backend import Item, Result, TrainingSet, nonzero_weight_rows
from fasttextcat.spark.blocks import train_blocks_on
from fasttextcat.spark.spread import SpreadCorpus
from fasttextcat.spark.terms import SpreadCounter, add_up


class SparkBackend:
    def vectorize(
        self, vectorizer: BaseVectorizer, corpus: SpreadCorpus, targets: Targets
    ) -> TrainingSet:
        assert isinstance(vectorizer, Vectorizer)
        with refitting(fitted := clone(vectorizer)) as twin:
            counted, counted_targets = nonzero_weight_rows(corpus, targets)
            twin.learn_terms(SpreadCounter(counted), counted_targets)

        def train(learner: Learner, own: Targets) -> Learner:
            context = FitContext(fitted, own, partial(train_blocks_on, corpus.batches.context))
            if not isinstance(learner, ClassSumLearner):
                parts = corpus.gather(lambda part, _: collect(fitted.corpus_rows(part)))
                return learner.trained(stack(parts), own, context)

            def sum_rows(part: Tokenized, rows: Array) -> Rows:
                return learner.sum_rows(collect(fitted.corpus_rows(part)), own.take(rows))

            return learner.trained_on_sums(add_up(corpus, sum_rows), own, context)

        return TrainingSet(fitted, train)

    def scores(
        self, vectorizer: BaseVectorizer, learner: Learner, corpus: SpreadCorpus, rows: Array
    ) -> Iterable[Floats]:
        def score(part: Tokenized, _: Array) -> list[Floats]:
            return [learner.score_rows(vectorizer.corpus_rows(part))] if len(part) else []

        rising, places = np.unique(rows, return_inverse=True)
        found = corpus.take(rising).gather(score)
        return [np.concatenate([scores for part in found for scores in part])[places]]

    def map(self, task: Callable[[Item], Result], items: list[Item]) -> list[Result]:
        """One fit at a time: each fills the cluster."""
        return [task(item) for item in items]
