"""A trainer's work, for texts that stay on the executors."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain

import numpy as np

from fasttextcat._base.arrays import Array, Bytes, Floats
from fasttextcat._base.estimator import clone, refitting
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import collect, stack
from fasttextcat._data.targets import Targets
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.corpus import AnyTokenized, Tokenized
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.base.class_sums import ClassSumLearner
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.base.traits import FitContext
from fasttextcat.pipeline.backend import (
    Item,
    LocalBackend,
    Result,
    TrainingSet,
    nonzero_weight_rows,
)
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
        self,
        vectorizer: BaseVectorizer,
        learner: Learner,
        corpus: SpreadCorpus,
        rows: Array,
        lengths: Array,
    ) -> Iterable[tuple[Floats, Bytes]]:
        rising, places = np.unique(rows, return_inverse=True)

        def score(part: Tokenized, own: Array) -> list[tuple[Floats, Bytes]]:
            if not len(asked := order[np.isin(places[order], own)]):
                return []
            local = places[asked] - own[0], lengths[asked]
            return list(LocalBackend().scores(vectorizer, learner, part, *local))

        order = np.argsort(places, kind="stable")
        batches = chain.from_iterable(corpus.take(rising).gather(score))
        scores, evidence = map(np.concatenate, zip(*batches, strict=True))
        back = np.argsort(order)
        return [(scores[back], evidence[back])]

    def on_parts(
        self, corpus: SpreadCorpus, task: Callable[[AnyTokenized], Result], rows: Array
    ) -> list[Result]:
        return corpus.take(rows).gather(lambda part, _: task(part))

    def map(self, task: Callable[[Item], Result], items: list[Item]) -> list[Result]:
        """One fit at a time: each fills the cluster."""
        return [task(item) for item in items]
