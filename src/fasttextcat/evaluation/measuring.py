"""Runs a model on labelled texts, a batch at a time."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Labels
from fasttextcat._base.estimator import twin_of
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.texts import as_texts
from fasttextcat.classifier import TextClassifier
from fasttextcat.errors import InputError
from fasttextcat.evaluation.ranking import Ranking
from fasttextcat.evaluation.report import Report
from fasttextcat.evaluation.sample import Sample, Unlabelled
from fasttextcat.learners.base.learner import Learner
from fasttextcat.metrics.label_matrix import LabelMatrix, check_lengths, label_matrix
from fasttextcat.metrics.outcomes import Outcomes
from fasttextcat.metrics.ranks import as_scores, batches


def evaluate(
    model: TextClassifier | Learner,
    texts: Any,
    labels: Labels,
    *,
    unlabelled: Unlabelled = "auto",
    separator: str | None = None,
    n_jobs: int | None = None,
) -> Report:
    """Measures a fitted model on labelled texts, or a bare learner on the rows of a matrix.

    `unlabelled` says what to do with texts whose label is None or an empty list: "count" them as
    having no class, "skip" them, or ("auto") skip None and count empty lists. A `separator` adds
    hierarchical F1; a `Hierarchy` supplies its own.
    """
    if not isinstance(model, TextClassifier | Learner):
        raise InputError(
            f"evaluate takes a fitted fasttextcat model, not a {type(model).__name__}. "
            "For another library's answers, use Report.from_predictions."
        )
    model.require_fitted()
    if separator is None:
        separator = getattr(getattr(model, "learner_", model), "separator", None)
    with threads.thread_limit(n_jobs):
        inputs = (
            as_rows(texts)
            if isinstance(model, Learner)
            else as_texts(texts, model.vectorizer_.fields_)
        )
        truth = label_matrix(labels, model.classes_)
        check_lengths(len(truth), len(inputs), "texts or rows")
        sample = Sample.of(truth, unlabelled)

        def batch(part: slice) -> Any:
            rows = sample.rows[part]
            if len(rows) == len(inputs):
                return inputs
            return inputs.take(rows) if isinstance(inputs, Rows) else inputs[rows]

        parts = batches(len(sample.rows), len(model.classes_))
        outcomes = Outcomes.aligned(sample.truth, _answers(model, map(batch, parts)))
        ranking = Ranking.of(outcomes, lambda part: _scores(model, batch(part)))
    report = Report._of(
        sample, outcomes, ranking, model.multilabel_, len(model.classes_), separator
    )
    if not isinstance(inputs, Rows):
        rows = [mistake.row for mistake in report.mistakes]
        report._texts = dict(zip(rows, inputs[np.array(rows, np.int64)].to_list(), strict=True))
        as_measured: Any = twin_of(model)  # shares this fit, and outlasts a refit
        report._explain = as_measured.explain
    return report


def _answers(model: Any, inputs: Iterable[Any]) -> LabelMatrix:
    from scipy.sparse import csr_array, vstack

    answers = [
        csr_array(found) if getattr(found, "ndim", 1) == 2 else found
        for found in map(model.predict, inputs)
    ]
    if isinstance(answers[0], list):
        return label_matrix(list(chain.from_iterable(answers)), model.classes_)
    join = vstack if answers[0].ndim == 2 else np.concatenate
    return label_matrix(join(answers), model.classes_)


def _scores(model: Any, inputs: Any) -> tuple[Array, Array | None]:
    """What to rank by, and the probabilities if the model has them."""
    if not hasattr(model, "predict_proba"):
        return as_scores(model.decision_function(inputs)), None
    probabilities = as_scores(model.predict_proba(inputs), probabilities=True)
    # A bare learner's probabilities often round to 1, where its log-odds still tell texts apart.
    if isinstance(model, Learner) and (model.multilabel_ or len(model.classes_) == 2):
        return as_scores(model.decision_function(inputs)), probabilities
    return probabilities, probabilities
