"""A model's answers to a batch, as the columns that a writer takes. No step is per record."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Label, Mask, MinProbability
from fasttextcat._data.texts import TextInput
from fasttextcat.decisions.answers import ANSWERED, REASONS, Answers, least_probabilities
from fasttextcat.errors import InputError
from fasttextcat.io import Coded, Ragged
from fasttextcat.io.corpus import is_matrix
from fasttextcat.pipeline.fitted import FittedPipeline
from fasttextcat.pipeline.model import Model, min_probability_of, pipeline_of

_STEPS = 1e6  # of a rounded probability


class AnswerColumns(NamedTuple):
    columns: dict[str, object]
    chosen: Mask | None  # the rows that have one of the wanted labels


class Answerer:
    """With `top`, a text gets its likeliest labels, less those under `min_probability`."""

    def __init__(
        self,
        model: Model,
        top: int | None = None,
        min_probability: MinProbability | None = None,
        only: Sequence[Label] = (),
        *,
        rounds: bool = False,
    ) -> None:
        self._model, self._top, self._only, self._rounds = model, top, set(only), rounds
        self._least = min_probability_of(model) if min_probability is None else min_probability
        pipeline = pipeline_of(model)
        pipeline.answerer(self._least)  # refuses it now, before any text is read
        gives_lists = top or pipeline.multilabel
        self.fields = ["labels", "probabilities"] if gives_lists else ["label", "probability"]
        self.fields.append("reason")

    def __call__(self, texts: TextInput) -> AnswerColumns:
        pipeline = pipeline_of(self._model)
        with threads.thread_limit(self._model.n_jobs):
            answers = pipeline.answers(model_input(pipeline, texts), self._least, self._top)
        return AnswerColumns(self._columns(answers), self._chosen(answers) if self._only else None)

    def _columns(self, answers: Answers) -> dict[str, object]:
        probabilities = answers.probabilities
        if self._rounds:
            least = least_probabilities(self._least, answers.labels)[answers.codes]
            probabilities = _rounded_down(probabilities, least)
        columns: list[object] = [Coded(answers.labels, answers.codes), probabilities]
        if answers.indptr is not None:
            columns = [Ragged(c, answers.indptr, answers.reasons == ANSWERED) for c in columns]
        columns.append(Coded(REASONS[1:], answers.reasons.astype(np.int32) - 1))
        return dict(zip(self.fields, columns, strict=True))

    def _chosen(self, answers: Answers) -> Mask:
        is_wanted = [label in self._only for label in answers.labels.tolist()]
        hits = np.array([*is_wanted, False])[answers.codes]  # NO_LABEL picks the last
        if answers.indptr is None:
            return hits
        hits_so_far = np.append(0, np.cumsum(hits))
        return (np.diff(hits_so_far[answers.indptr]) > 0) & (answers.reasons == ANSWERED)


def _rounded_down(probabilities: Array, least: Array) -> Array:
    """To six places, so that a figure, given back as the threshold, still lets its text pass.

    None falls below the threshold that it has passed, however many places that has.
    """
    steps = np.round(probabilities * _STEPS)
    steps -= steps / _STEPS > probabilities
    return np.maximum(steps / _STEPS, np.where(probabilities >= least, least, 0))


def model_input(pipeline: FittedPipeline, texts: TextInput) -> TextInput:
    """A reader's batch as the pipeline takes it, or an error that says why it cannot.

    Several columns are joined in the model's order if they have its names, and else as given.
    """
    if is_matrix(texts) == pipeline.reads_texts:
        raise InputError(
            "The model reads texts, but the input is an svmlight file of numbers."
            if pipeline.reads_texts
            else f"The model is a bare {type(pipeline.scorer).__name__}, which reads svmlight "
            "files, not texts. If the input is such a file, pass --format svmlight."
        )
    fields = pipeline.features.fields_
    if not isinstance(texts, dict) or pipeline.features.reads_fields_apart:
        return texts
    import pyarrow as pa

    from fasttextcat.io import arrow

    columns = map(texts.get, fields if fields and set(fields) == set(texts) else texts)
    return arrow.call("binary_join_element_wise", *map(pa.chunked_array, columns), "\n")
