"""Runs a model on labelled texts, a batch at a time."""

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Labels, MinProbability
from fasttextcat._base.estimator import twin_of
from fasttextcat._data.matrices import stack
from fasttextcat._data.texts import TextInput, take_rows
from fasttextcat.decisions.answers import Answers
from fasttextcat.errors import InputError
from fasttextcat.evaluation.coverage import Coverage
from fasttextcat.evaluation.ranking import Ranking
from fasttextcat.evaluation.report import Report
from fasttextcat.evaluation.sample import Sample, Unlabelled
from fasttextcat.metrics.label_matrix import check_lengths, label_matrix, label_rows
from fasttextcat.metrics.outcomes import Outcomes
from fasttextcat.metrics.ranks import as_scores, batches
from fasttextcat.pipeline.model import Model, min_probability_of, pipeline_of


def evaluate(
    model: Model,
    texts: TextInput,
    labels: Labels,
    *,
    min_probability: MinProbability | None = None,
    unlabelled: Unlabelled = "auto",
    separator: str | None = None,
    n_jobs: int | None = None,
) -> Report:
    """Measures a fitted model on labelled texts, or a bare learner on the rows of a matrix.

    Most figures count every text, with the answer of `predict`. The report's `coverage` has those
    of `classify` at the model's own `min_probability`, or at the one given here. Without any,
    it is None.

    `unlabelled` says what to do with texts whose label is None or an empty list: "count" them as
    having no class, "skip" them, or ("auto") skip None and count empty lists. A `separator` adds
    hierarchical F1; a `Hierarchy` supplies its own.
    """
    if not isinstance(model, Model):
        raise InputError(
            f"evaluate takes a fitted fasttextcat model, not a {type(model).__name__}. "
            "For another library's answers, use Report.from_predictions."
        )
    pipeline = pipeline_of(model)
    classes = pipeline.classes
    least = min_probability_of(model) if min_probability is None else min_probability
    answer = pipeline.answerer(least)
    with threads.thread_limit(n_jobs), threads.thread_limit(model.n_jobs):
        inputs, truth = pipeline.features.batch(texts), label_matrix(labels, classes)
        check_lengths(len(truth), len(inputs), "texts or rows")
        sample = Sample.of(truth, unlabelled)

        def batch(part: slice) -> TextInput:
            rows = sample.rows[part]
            return inputs if len(rows) == len(inputs) else take_rows(inputs, rows)

        def scoring(part: slice) -> tuple[Array, Array | None]:
            rankings = pipeline.each_batch(batch(part), lambda run: run.rule.ranking(run.scores))
            ranked, sure = zip(*rankings, strict=True)
            probabilities = None if sure[0] is None else np.concatenate(sure)
            if probabilities is not None and ranked[0] is sure[0]:
                return probabilities, probabilities
            return as_scores(np.concatenate(ranked)), probabilities

        parts = batches(len(sample.rows), len(classes))
        chosen = stack([pipeline.chosen(batch(part)) for part in parts])
        runs = [run for part in parts if least for run in pipeline.each_batch(batch(part), answer)]
        outcomes = Outcomes.aligned(sample.truth, label_rows(classes, chosen, pipeline.multilabel))
        ranking = Ranking.of(outcomes, scoring)
    separator = pipeline.separator if separator is None else separator
    report = Report.of_outcomes(
        sample, outcomes, ranking, pipeline.multilabel, len(classes), separator
    )
    if runs:
        report.coverage = Coverage.of(Answers.joined(runs), sample.truth, least, pipeline.separator)
    if pipeline.reads_texts:
        report.quote(inputs)
        report.explain = getattr(twin_of(model), "explain", None)  # this fit outlasts a refit
    return report
