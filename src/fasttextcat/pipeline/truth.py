"""A model's answers beside the true labels that a user gives."""

from __future__ import annotations

import numpy as np

from fasttextcat._base.arrays import Codes, Doubles, Labels, SampleWeight
from fasttextcat._data.folds import first_rows
from fasttextcat._data.label_layouts import label_names
from fasttextcat._data.labels import as_label_column
from fasttextcat._data.matrices import as_rows, as_sample_weights
from fasttextcat._data.texts import TextInput
from fasttextcat.decisions.answers import Answers
from fasttextcat.decisions.record import Record
from fasttextcat.errors import InputError
from fasttextcat.metrics.label_matrix import LabelMatrix, check_lengths, label_matrix
from fasttextcat.pipeline.fitted import FittedPipeline


def record_on(
    pipeline: FittedPipeline,
    texts: TextInput,
    labels: Labels,
    sample_weight: SampleWeight,
    copies: Codes,
) -> Record:
    """How the answers to these texts fare. Of some copies, the first with a label counts."""
    stays = labels is None or hasattr(labels, "tocsr") or label_names(labels)
    column = labels if stays else as_label_column(labels)
    if (found := label_matrix(column)).multilabel != pipeline.multilabel and found.marks.nnz:
        form = "a list of labels" if pipeline.multilabel else "one label"
        raise InputError(
            f"This model answers with {form} for each text. Give the true labels in the same form."
        )
    answers, truth = pipeline.answers(texts), label_matrix(column, pipeline.classes)
    check_lengths(len(truth), len(answers.reasons), "texts")
    weights = as_sample_weights(sample_weight, len(truth)) * ~truth.missing
    rows = np.flatnonzero(weights)
    weights[rows[first_rows(copies[rows]) != np.arange(len(rows))]] = 0
    return record_of(answers, truth, weights, pipeline.separator)


def record_of(
    answers: Answers, truth: LabelMatrix, weights: Doubles, separator: str | None
) -> Record:
    """Where labels are paths, an answer above the true label is right too."""
    if separator is not None:
        truth = truth.with_ancestors(separator)
    return Record.of(answers, as_rows(truth.over(answers.labels).marks), weights)
