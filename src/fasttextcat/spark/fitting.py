"""Fits a text classifier on a data frame, with the answers of a fit on one machine."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Array, Floats
from fasttextcat._base.estimator import clone, refitting
from fasttextcat._base.parameters import seed_of
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import collect, stack
from fasttextcat._data.targets import Targets
from fasttextcat.classifier import TextClassifier
from fasttextcat.errors import InputError
from fasttextcat.features.corpus import Corpus
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.base.class_sums import ClassSumLearner
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.base.naive_bayes import NaiveBayes
from fasttextcat.learners.rocchio import Rocchio
from fasttextcat.learners.svm import LinearSVM
from fasttextcat.pipeline.trainer import Plan, weighty_part
from fasttextcat.spark import frames
from fasttextcat.spark.blocks import train_svm
from fasttextcat.spark.frames import Frame, TextNames
from fasttextcat.spark.spread import Reader, SpreadCorpus, spread
from fasttextcat.spark.terms import add_up, fit_vectorizer


def fit(
    model: TextClassifier,
    frame: Frame,
    text: TextNames = "text",
    label: str | None = None,
    *,
    weight: str | None = None,
) -> TextClassifier:
    """`model.fit` on the frame's columns. The labels come to the driver; the texts never do.

    `label` is by default the column `label` or else `labels`. An array column is multi-label.
    """
    frames.check_arguments(model, frame)
    if frames.is_connect(frame):
        raise InputError(
            "spark.fit needs a classic session, and this one is Spark Connect. "
            "Bring the columns here with frame.toArrow(), and call model.fit."
        )
    if label is None:
        present = [name.lower() for name in frame.columns]
        label = "labels" if "labels" in present and "label" not in present else "label"
    others = [frames.column(frame, label, "label")]
    if weight is not None:
        others.append(frames.column(frame, weight, "weight").cast("double"))
    with refitting(model) as twin:
        plan, seed = _SparkPlan(**vars(model._plan())), seed_of(model.random_state)
        if type(plan.vectorizer) is not Vectorizer:
            raise InputError(
                f"{type(plan.learner).__name__} reads keywords or separate fields, which cannot be "
                "fitted on Spark. Fit it with model.fit; spark.predict takes any fitted model."
            )
        plan.vectorizer._encode([])  # a wrong parameter is reported here, not from an executor
        corpus: Any
        with spread(frame, Reader(clone(plan.vectorizer), text), others) as (corpus, table):
            weights = None if weight is None else table[1].to_numpy()
            targets = model._targets(table[0], len(corpus), weights)
            rule = plan.fit_rule(corpus, targets, seed)
            twin._assemble(*plan.fit_compact(corpus, targets), rule)
    return model


@dataclass(frozen=True)
class _SparkPlan(Plan):
    """A plan whose corpus is a `SpreadCorpus`."""

    def fit(self, corpus: Any, targets: Targets) -> tuple[Vectorizer, Learner]:
        vectorizer = fit_vectorizer(self.vectorizer, *weighty_part(corpus, targets))
        if isinstance(self.learner, NaiveBayes | Rocchio):
            return vectorizer, _from_sums(self.learner, vectorizer, corpus, targets)
        rows = stack(corpus.gather(lambda part, _: collect(vectorizer._source(part)), targets))
        if isinstance(svm := self.learner_for(targets), LinearSVM):
            return vectorizer, train_svm(corpus.batches.context, svm, rows, targets)
        return vectorizer, self.fit_learner(vectorizer, rows, targets)

    def _scores(
        self, vectorizer: Vectorizer, learner: Learner, corpus: Any, targets: Targets, rows: Array
    ) -> Floats:
        def score(part: Corpus, _: Targets) -> list[Floats]:
            return [learner._scores(vectorizer._source(part))] if len(part) else []

        rising, places = np.unique(rows, return_inverse=True)
        found = corpus.take(rising).gather(score, targets.take(rising))
        return np.concatenate([scores for part in found for scores in part])[places]


def _from_sums(
    params: ClassSumLearner, vectorizer: Vectorizer, corpus: SpreadCorpus, targets: Targets
) -> Learner:
    def sum_rows(part: Corpus, own: Targets) -> Rows:
        return params._sum(collect(vectorizer._source(part)), own)[0]

    sums, learner = add_up(corpus, sum_rows, targets), clone(params)
    no_terms = Rows(np.zeros(len(targets) + 1, np.int64), sums.indices[:0], sums.data[:0], 1)
    with refitting(learner) as twin:
        twin._take_classes(targets)
        twin.n_features_in_ = sums.n_terms
        twin._take_sums(sums, params._sum(no_terms, targets)[1])
    return learner
