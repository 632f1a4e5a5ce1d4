"""A model's answers to a batch, as the columns that a writer takes. No step is per record."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Array, Floats, Mask
from fasttextcat._base.parameters import check_number
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.texts import SeparateFields, as_texts
from fasttextcat.decisions.answers import ANSWERED, NO_LABEL, REASONS, UNSURE, Answers
from fasttextcat.errors import InputError
from fasttextcat.io import Coded, Ragged
from fasttextcat.io.corpus import is_matrix
from fasttextcat.learners.base.learner import Learner

_STEPS = 1e6  # of a rounded probability


class AnswerColumns(NamedTuple):
    columns: dict[str, Any]
    chosen: Mask | None  # the rows that have one of the wanted labels


class Answerer:
    """With `top`, a text gets its likeliest labels, less those under `min_probability`."""

    def __init__(
        self,
        model: Any,
        top: int | None = None,
        min_probability: float | None = None,
        only: Sequence[Any] = (),
        *,
        rounds: bool = False,
    ) -> None:
        self._model, self._only, self._rounds = model, set(only), rounds
        self._top = top and min(top, len(model.classes_))
        own = getattr(model, "min_probability", 0.0)
        self._least = own if min_probability is None else min_probability
        check_number("--min-probability", self._least, 0, 1)
        if self._least and not hasattr(model, "predict_proba"):
            raise InputError(
                f"A bare {type(model).__name__} gives no probabilities for --min-probability. "
                "Train with --learner logistic."
            )
        gives_lists = top or model.multilabel_
        self.fields = ["labels", "probabilities"] if gives_lists else ["label", "probability"]
        self.fields.append("reason")

    def __call__(self, texts: Any) -> AnswerColumns:
        texts = model_input(self._model, texts)
        if is_matrix(texts):
            size = self._model._rows_per_batch
            runs = range(0, texts.shape[0], size)
            parts = [self._of_rows(texts[start : start + size]) for start in runs]
        elif self._top:
            parts = self._top_of_texts(texts, self._top)
        else:
            parts = self._model._answers(texts, self._least)
        answers = _joined(parts)
        return AnswerColumns(self._columns(answers), self._chosen(answers) if self._only else None)

    def _top_of_texts(self, texts: Any, k: int) -> list[Answers]:
        model = self._model
        prepared = model.vectorizer_._prepare(texts)
        evidence = np.zeros(len(prepared), np.uint8)

        def answer(scores: Floats, run: slice) -> Answers:
            codes, chances = model.rule_.top(scores, k)
            return self._lists(codes, chances, evidence[run])

        return model._each_run(model.vectorizer_._source(prepared, evidence), answer)

    def _of_rows(self, matrix: Any) -> Answers:
        model, rows = self._model, as_rows(matrix)
        scores, reasons = model._scores(rows), np.zeros(len(rows), np.uint8)
        if scores.shape[1] < len(model.classes_):
            scores = np.c_[np.zeros(len(scores)), scores]
        chances = np.full(scores.shape, np.nan)
        if hasattr(model, "predict_proba"):
            chances = model.predict_proba(matrix).astype(np.float64)
        order = np.argsort(-scores, axis=1, kind="stable")[:, : self._top]
        chances = np.take_along_axis(chances, order, 1)
        if self._top:
            return self._lists(order, chances, reasons)
        if model.multilabel_:
            chosen = np.take_along_axis(model._chosen(rows).to_dense() != 0, order, 1)
            return self._lists(order, chances, reasons, chosen)
        best = model._best(rows)
        chances = chances[order == best[:, None]]
        reasons[chances < self._least] = UNSURE
        return Answers(model.classes_, np.where(reasons, NO_LABEL, best), chances, reasons)

    def _lists(
        self, codes: Array, chances: Array, reasons: NDArray[np.uint8], among: Mask | None = None
    ) -> Answers:
        """Answers from labels [text, rank] and their probabilities."""
        offered = (reasons == ANSWERED)[:, None] & (True if among is None else among)
        kept = offered & ~(chances < self._least)
        counts = kept.sum(axis=1)
        reasons[offered.any(axis=1) & (counts == 0)] = UNSURE
        starts = np.append(0, np.cumsum(counts))
        return Answers(self._model.classes_, codes[kept], chances[kept], reasons, starts)

    def _columns(self, answers: Answers) -> dict[str, Any]:
        chances = answers.probabilities
        chances = _rounded_down(chances, self._least) if self._rounds else chances
        columns: list[Any] = [Coded(answers.labels, answers.codes), chances]
        if answers.starts is not None:
            columns = [Ragged(c, answers.starts, answers.reasons == ANSWERED) for c in columns]
        columns.append(Coded(REASONS[1:], answers.reasons.astype(np.int32) - 1))
        return dict(zip(self.fields, columns, strict=True))

    def _chosen(self, answers: Answers) -> Mask:
        is_wanted = [label in self._only for label in answers.labels.tolist()]
        hits = np.array([*is_wanted, False])[answers.codes]  # NO_LABEL picks the last
        if answers.starts is None:
            return hits
        hits_so_far = np.append(0, np.cumsum(hits))
        return (np.diff(hits_so_far[answers.starts]) > 0) & (answers.reasons == ANSWERED)


def _rounded_down(chances: Array, least: float) -> Array:
    """To six places, so that a figure, given back as the threshold, still lets its text pass.

    None falls below the threshold that it has passed, however many places that has.
    """
    steps = np.round(chances * _STEPS)
    steps -= steps / _STEPS > chances
    return np.maximum(steps / _STEPS, np.where(chances >= least, least, 0))


def model_input(model: Any, texts: Any) -> Any:
    """A batch's `texts` as the model reads them: svmlight rows for a bare learner, or `Texts`.

    Several columns are joined in the model's order if they have its names, and else as given.
    """
    if isinstance(model, Learner) and not is_matrix(texts):
        raise InputError(
            f"The model is a bare {type(model).__name__}, which reads svmlight files, not texts. "
            "If the input is such a file, pass --format svmlight."
        )
    if is_matrix(texts) and not isinstance(model, Learner):
        raise InputError("The model reads texts, but the input is an svmlight file of numbers.")
    if is_matrix(texts):
        return texts
    fields = model.vectorizer_.fields_
    if isinstance(fields, SeparateFields):
        return model.vectorizer_._separate_texts(texts)
    if isinstance(texts, dict) and fields and set(fields) == set(texts):
        texts = {name: texts[name] for name in fields}
    return as_texts(_joined_columns(texts))


def _joined_columns(texts: Any) -> Any:
    """Several text columns as the one that a vectorizer would make of them, row by row."""
    if not isinstance(texts, dict):
        return texts
    import pyarrow as pa

    from fasttextcat.io import arrow

    return arrow.call("binary_join_element_wise", *map(pa.chunked_array, texts.values()), "\n")


def _joined(parts: list[Answers]) -> Answers:
    if len(parts) == 1:
        return parts[0]
    labels, codes = parts[0].labels, [part.codes for part in parts]
    if any(part.labels is not labels for part in parts):  # a hierarchy's runs add their own parents
        firsts = np.cumsum([0] + [len(part.labels) for part in parts])
        codes = [np.where(c < 0, c, c + first) for c, first in zip(codes, firsts, strict=False)]
        labels = np.concatenate([part.labels for part in parts], dtype=object)
    counts = [np.diff(part.starts) for part in parts if part.starts is not None]
    return Answers(
        labels,
        np.concatenate(codes),
        np.concatenate([part.probabilities for part in parts]),
        np.concatenate([part.reasons for part in parts]),
        np.append(0, np.cumsum(np.concatenate(counts))) if counts else None,
    )
