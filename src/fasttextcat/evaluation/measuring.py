"""Runs a model on labelled texts, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Mask, MinProbability
from fasttextcat._base.estimator import twin_of
from fasttextcat._base.inputs import (
    LabelsLike,
    MatrixLike,
    TextsLike,
)
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import stack
from fasttextcat._data.texts import TextInput, take_rows
from fasttextcat.decisions.answers import ANSWERED, Answers
from fasttextcat.errors import InputError
from fasttextcat.evaluation.coverage import coverage_of
from fasttextcat.evaluation.figures import quote
from fasttextcat.evaluation.ranking import Ranking
from fasttextcat.evaluation.rendering.wording import model_summary
from fasttextcat.evaluation.report import Report, report_of
from fasttextcat.evaluation.sample import Sample, Unlabelled, checked_ids
from fasttextcat.metrics.label_matrix import check_lengths, label_matrix, label_rows
from fasttextcat.metrics.outcomes import Outcomes
from fasttextcat.metrics.ranks import as_scores, batches
from fasttextcat.pipeline.fitted import Scored
from fasttextcat.pipeline.model import Model, min_probability_of, pipeline_of

Ranked = tuple[Array, Array | None]  # the scores to rank by, and any probabilities


def evaluate(
    model: Model,
    texts: TextsLike | MatrixLike,
    labels: LabelsLike,
    *,
    min_probability: MinProbability | None = None,
    unlabelled: Unlabelled = "auto",
    separator: str | None = None,
    ids: Iterable[object] | None = None,
    n_jobs: int | None = None,
) -> Report:
    """Measure a fitted model on labelled texts that it was not trained on.

    Most figures count every text, with the answer of `predict`. Scores are read in batches, so
    thousands of classes need no array of texts by classes.

    Parameters
    ----------
    model : TextClassifier, FastTextModel, Rules or Learner
        A fitted model. For another library's answers, use `Report.from_predictions`.
    texts : iterable of str, or a data frame
        The test texts. A bare learner takes a matrix instead.
    labels : array-like
        The true label of each text, a list of labels for each, or a matrix of 0 and 1. A label
        that the model never saw counts as missed. Labels that differ from the model's only in
        type, such as "7" and 7, are an error.
    min_probability : float or dict, optional
        The threshold, or one for each class, at which `Report.coverage` measures `classify`. The
        default is the model's own. Without any, `coverage` is None.
    unlabelled : {"auto", "count", "skip"}, default="auto"
        What to do with a text whose label is None or an empty list. "count" takes it to have no
        class, so that any label given to it is wrong. "skip" leaves it out, which raises
        precision. "auto" skips None and counts empty lists.
    separator : str, optional
        What divides labels that are paths, such as "/". It adds `Report.hierarchical_f1`. A
        `Hierarchy` supplies its own.
    ids : iterable, optional
        An id for each text, such as a frame's index, by which the report names its mistakes.
        By default it gives their positions, counted from 0.
    n_jobs : int, optional
        The most threads to use. The default is one for each CPU.

    Returns
    -------
    Report
        The figures. Print it, show it in a notebook, or call its `save_html`.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> model = ftc.TextClassifier().fit(["refund", "parcel"] * 5, ["billing", "shipping"] * 5)
    >>> texts = ["my refund", "late parcel", "lost parcel", "refund the postage"]
    >>> labels = ["billing", "shipping", "shipping", "shipping"]
    >>> report = ftc.evaluate(model, texts, labels, ids=["T1", "T2", "T3", "T4"])
    >>> report.accuracy, report.mistake_ids
    (0.75, {3: 'T4'})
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
        sample, ids = Sample.of(truth, unlabelled), checked_ids(ids, len(truth))
        parts = batches(len(sample.rows), len(classes))

        def batch(part: slice) -> TextInput:
            rows = sample.rows[part]
            return inputs if len(rows) == len(inputs) else take_rows(inputs, rows)

        def rank(run: Scored) -> Ranked:
            return run.rule.ranking(run.scores)

        def read(run: Scored) -> tuple[Rows, Mask, Answers | None, Ranked | None]:
            """Scores that fit in one batch are kept, so that the texts are scored only once."""
            return (
                run.rule.chosen(run.scores),
                run.rule.reasons(run.evidence) != ANSWERED,
                answer(run) if least else None,
                rank(run) if len(parts) == 1 else None,
            )

        def scoring(part: slice) -> Ranked:
            rankings = kept if len(parts) == 1 else pipeline.each_batch(batch(part), rank)
            ranked, sure = zip(*rankings, strict=True)
            probabilities = None if sure[0] is None else np.concatenate(sure)
            if probabilities is not None and ranked[0] is sure[0]:
                return probabilities, probabilities
            return as_scores(np.concatenate(ranked)), probabilities

        runs = (run for part in parts for run in pipeline.each_batch(batch(part), read))
        chosen, unanswerable, answers, kept = map(list, zip(*runs, strict=True))
        predicted = label_rows(classes, stack(chosen), pipeline.multilabel)
        outcomes = Outcomes.aligned(sample.truth, predicted)
        ranking = Ranking.of(outcomes, scoring)
    separator = pipeline.separator if separator is None else separator
    report = report_of(
        Report, sample, outcomes, ranking, pipeline.multilabel, len(classes), separator
    )
    report.model_name = model_summary(type(pipeline.scorer).__name__, pipeline.features.n_texts_)
    report.unanswerable = np.concatenate(unanswerable)
    if least:
        given = Answers.joined(answers)
        report.coverage = coverage_of(given, sample.truth, least, pipeline.separator)
    if pipeline.reads_texts or ids is not None:
        quote(report, inputs if pipeline.reads_texts else None, ids)
    if pipeline.reads_texts:
        report.explain = getattr(twin_of(model), "explain", None)  # this fit outlasts a refit
    return report
