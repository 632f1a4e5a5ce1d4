"""A model's answers to a batch, as the columns that a writer takes. No step is per record."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Doubles, Label, Mask, MinProbability
from fasttextcat._base.parameters import check_integer, check_number
from fasttextcat._data.texts import TextInput, as_texts
from fasttextcat.decisions.answers import ANSWERED, REASONS, Answers, least_probabilities
from fasttextcat.errors import InputError
from fasttextcat.io import Coded, Ragged
from fasttextcat.io.corpus import is_matrix
from fasttextcat.pipeline.fitted import FittedPipeline
from fasttextcat.pipeline.model import Model, min_probability_of, pipeline_of

_STEPS = 1e6  # of a rounded probability


class AnswerColumns(NamedTuple):
    columns: dict[str, object]
    chosen: Mask | None  # the rows that pass `only` and `min_score`
    scores: Doubles  # [text, scored label]


class Answerer:
    """With `top`, a text gets its likeliest labels, less those under `min_probability`.

    `only` and `scored` are labels as the model spells them. `min_score` is for the first scored.
    """

    def __init__(
        self,
        model: Model,
        top: int | None = None,
        min_probability: MinProbability | None = None,
        only: Sequence[Label] = (),
        scored: Sequence[Label] = (),
        min_score: float | None = None,
    ) -> None:
        self._model, self._top, self._only, self._min_score = model, top, set(only), min_score
        self._least = min_probability_of(model) if min_probability is None else min_probability
        self.pipeline = pipeline = pipeline_of(model)
        scored = list(dict.fromkeys(scored))
        self._scored = [pipeline.classes.tolist().index(label) for label in scored]
        self._check(min_probability)
        self.n_per_text = min(top or 1, len(pipeline.classes)) + len(scored)
        gives_lists = top or pipeline.multilabel
        self.fields = ["labels", "probabilities"] if gives_lists else ["label", "probability"]
        self.fields += ["reason", *(f"score_{label}" for label in scored)]

    @property
    def options(self) -> dict[str, object]:
        """All that decides the columns, apart from the model."""
        return {
            "top": self._top,
            "min_probability": self._least or None,
            "only": sorted(map(str, self._only)) or None,
            "score": self._scored or None,
            "min_score": self._min_score,
        }

    def __call__(self, texts: TextInput, *, rounds: bool = False) -> AnswerColumns:
        """`rounds` shortens the answers' probabilities, and never the scores."""
        pipeline = self.pipeline
        texts = model_input(pipeline, texts)
        with threads.thread_limit(self._model.n_jobs):
            answers = pipeline.answers(texts, self._least, self._top, self._scored)
        scores = answers.class_probabilities
        scores = np.empty((len(answers.reasons), 0)) if scores is None else scores
        chosen = self._chosen(answers) if self._only else None
        if self._min_score is not None:
            chosen = (scores[:, 0] >= self._min_score) & (True if chosen is None else chosen)
        columns = [*self._columns(answers, rounds), *scores.T]
        return AnswerColumns(dict(zip(self.fields, columns, strict=True)), chosen, scores)

    def _check(self, given_least: MinProbability | None) -> None:
        pipeline = self.pipeline
        pipeline.answerer(self._least, scored=self._scored)  # refuses them before any text is read
        check_number("min_score", self._min_score or 0, 0, 1)
        check_integer("top", 1 if self._top is None else self._top, 1)
        if self._min_score is not None and not self._scored:
            raise InputError("--min-score needs --score LABEL, to say whose score it is about.")
        picks_one = self._only and not (self._top or pipeline.multilabel)
        is_low = isinstance(given_least, float) and 0 < given_least < 1 / len(pipeline.classes)
        if picks_one and is_low and pipeline.rule.sums_to_one and pipeline.rule.costs is None:
            raise InputError(
                f"The best of {len(pipeline.classes):,} labels is always likelier than that, "
                f"so --min-probability {given_least} would change nothing. To cut at one "
                f"label's probability, pass --score LABEL --min-score {given_least} instead."
            )

    def _columns(self, answers: Answers, rounds: bool) -> list[object]:
        probabilities = answers.probabilities
        if rounds:
            least = least_probabilities(self._least, answers.labels)[answers.codes]
            probabilities = _rounded_down(probabilities, least)
        columns: list[object] = [Coded(answers.labels, answers.codes), probabilities]
        if answers.indptr is not None:
            columns = [Ragged(c, answers.indptr, answers.reasons == ANSWERED) for c in columns]
        return [*columns, Coded(REASONS[1:], answers.reasons.astype(np.int32) - 1)]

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

    Columns that do not have the model's names stand for its fields in the order given.
    """
    if is_matrix(texts) == pipeline.reads_texts:
        raise InputError(
            "The model reads texts, but the input is an svmlight file of numbers."
            if pipeline.reads_texts
            else f"The model is a bare {type(pipeline.scorer).__name__}, which reads svmlight "
            "files, not texts. If the input is such a file, pass --format svmlight."
        )
    features = pipeline.features
    if not isinstance(texts, dict) or features.reads_fields_apart:
        return texts
    fields = features.fields_ or []
    if set(fields) == set(texts):
        return features.batch(texts)
    values = {name: texts[name] for name in features.values_.terms}
    given = {name: column for name, column in texts.items() if name not in values}
    wanted = [name for name in fields if name not in values]
    if len(given) == len(wanted):
        return features.batch(dict(zip(wanted, given.values(), strict=True)) | values)
    if not values:
        return as_texts(given)
    blanks = {name: [None] * len(next(iter(given.values()))) for name in wanted}
    return features.batch(blanks | {wanted[0]: as_texts(given)} | values)
