"""The one way from texts to answers, for the classifier, the commands and Spark."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Bytes, Codes, Doubles, Floats, Matrix, MinProbability
from fasttextcat._base.parameters import check_integer
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._core.text.texts import Texts
from fasttextcat._data.matrices import stack
from fasttextcat._data.texts import FieldTexts, TextInput, take_rows
from fasttextcat.decisions.answers import Answers, Prediction, least_probabilities, with_labels
from fasttextcat.decisions.rule import DecisionRule
from fasttextcat.errors import InputError
from fasttextcat.features.values import NO_VALUES, ValueMap
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.base.scorer import RowScorer

Result = TypeVar("Result")


class Features(Protocol):
    """What turns a model's input into rows: a fitted vectorizer, or anything with these parts."""

    @property
    def fields_(self) -> list[str] | None: ...

    @property
    def reads_fields_apart(self) -> bool: ...

    @property
    def values_(self) -> ValueMap: ...

    @property
    def n_texts_(self) -> int | None: ...

    @property
    def n_whole_terms_(self) -> int: ...

    def term_names(self, columns: Array, /) -> Sequence[str | int]: ...

    def batch(self, texts: TextInput, /) -> Texts | FieldTexts | Rows: ...

    def rows(self, texts: TextInput, evidence: Bytes | None = None, /) -> RowSource: ...


class MatrixFeatures:
    """The features of a bare learner, whose input is a matrix already."""

    fields_ = n_texts_ = None
    reads_fields_apart, values_ = False, NO_VALUES

    def __init__(self, learner: Learner) -> None:
        self.batch, self.n_whole_terms_ = learner.checked_rows, learner.n_features_in_

    def term_names(self, columns: Array) -> list[int]:
        return list(columns.tolist())

    def rows(self, matrix: Matrix, evidence: Bytes | None = None) -> Rows:
        return self.batch(matrix)


class Scored(NamedTuple):
    """The scores of a run of texts, and the rule that knows their evidence."""

    scores: Floats
    rule: DecisionRule
    evidence: Bytes


class FittedPipeline:
    """Features, a scorer and a decision rule. It is read-only, so threads can share it."""

    def __init__(self, features: Features, scorer: RowScorer, rule: DecisionRule) -> None:
        self.features, self.scorer, self.rule = features, scorer, rule
        self.classes, self.multilabel = scorer.classes_, scorer.multilabel_
        self.separator, self._labels = scorer.traits.separator, frozenset(self.classes.tolist())
        self.reads_texts = not isinstance(features, MatrixFeatures)

    def answers(
        self,
        texts: TextInput,
        min_probability: MinProbability = 0.0,
        top: int | None = None,
        scored: Sequence[int] = (),
    ) -> Answers:
        """Each text's label, its list of labels, or its `top` likeliest; or why it has none.

        The classes with the codes in `scored` get their probabilities, whichever class wins.
        """
        answer, batch = self.answerer(min_probability, top, scored), self.features.batch(texts)
        if len(batch) and not (top or scored or self.multilabel or self.rule.usual_evidence):
            evidence = np.zeros(len(batch), np.uint8)
            if found := self.rule.top_from(self.scorer, self.features.rows(batch, evidence), 1):
                least = least_probabilities(min_probability, self.classes)
                codes, probabilities = found[0][:, 0], found[1][:, 0]
                reasons = self.rule.reasons(evidence)
                return Answers.of_one_each(self.classes, codes, probabilities, reasons, least)
        return Answers.joined(self.each_batch(batch, answer))

    def answerer(
        self, min_probability: MinProbability, top: int | None = None, scored: Sequence[int] = ()
    ) -> Callable[[Scored], Answers]:
        """`answers`, for `each_batch`."""
        least = least_probabilities(min_probability, self.classes)
        if (min_probability or scored) and not self.rule.has_probabilities:
            raise InputError(
                f"A bare {type(self.scorer).__name__} gives no probabilities for "
                f"{'--score' if scored else '--min-probability'}. Train a logistic learner."
            )
        top = top and min(top, len(self.classes))
        is_shared = min_probability and not isinstance(min_probability, Mapping)
        tries_parents = is_shared and self.separator and not (self.multilabel or top)

        def answer(run: Scored) -> Answers:
            scores, rule, evidence = run
            asked = scores, self.classes, rule.reasons(evidence), least, top
            if not (scored or tries_parents):
                return rule.answers(*asked)
            found, probabilities = rule.scored_answers(*asked)
            if scored:
                found = replace(found, class_probabilities=probabilities[:, scored])
            if not tries_parents:
                return found
            return with_labels(found, *self.scorer.confident_nodes(probabilities, least.item(0)))

        return answer

    def is_sure(self, prediction: Prediction, min_probability: MinProbability) -> bool:
        """Whether `answers` would leave one text's single-label prediction as it is."""
        least = min_probability
        if isinstance(least, dict) and least.keys() <= self._labels:
            least = least.get(prediction.label, 0.0)
        if not (isinstance(least, float) and 0 <= least < 1):
            return False
        return prediction.reason is not None or prediction.probability >= least

    def codes(self, texts: TextInput) -> Codes:
        """Each text's class, for single-label data."""

        def quickly(source: RowSource) -> list[Array] | None:
            codes = self.rule.best_from(self.scorer, source)
            return None if codes is None else [codes]

        return self._shortcut(texts, quickly, lambda run: [run.rule.chosen(run.scores).indices])[0]

    def chosen(self, texts: TextInput) -> Rows:
        """Each text's class, or its labels."""
        return stack(self.each_batch(texts, lambda run: run.rule.chosen(run.scores)))

    def probabilities(self, texts: TextInput) -> Doubles:
        return np.concatenate(
            self.each_batch(texts, lambda run: run.rule.probabilities(run.scores))
        )

    def top(self, texts: TextInput, k: int) -> tuple[Codes, Doubles]:
        """The k likeliest classes of each text and their probabilities, best first."""
        check_integer("k", k, 1)
        k = min(k, len(self.classes))
        quickly = partial(self.rule.top_from, self.scorer, k=k)
        codes, probabilities = self._shortcut(
            texts, quickly, lambda run: run.rule.top(run.scores, k)
        )
        return codes, probabilities

    def each_batch(self, texts: TextInput, use: Callable[[Scored], Result]) -> list[Result]:
        """`use` on one run of the texts after another.

        Few scores are held at a time, and each run is used on the thread that scored it.
        """
        evidence = np.zeros(len(batch := self.features.batch(texts)), np.uint8)
        source = self.features.rows(batch, evidence)
        n_outputs, size = self.scorer.n_outputs_, self.scorer.rows_per_batch
        if not len(source):
            return [use(Scored(np.empty((0, n_outputs), np.float32), self.rule, evidence))]
        parts = threads.split(len(source), source.work * (1 + n_outputs // 32))
        runs = [
            slice(i, min(i + size, p.stop)) for p in parts for i in range(p.start, p.stop, size)
        ]

        def score(run: slice) -> Result:
            part = source.slice(run.start, run.stop) if len(runs) > 1 else source
            scores = self.scorer.score_rows(part)  # which fills in the evidence
            return use(Scored(scores, self.rule.knowing(evidence[run]), evidence[run]))

        return threads.run(score, runs)

    def _shortcut(
        self,
        texts: TextInput,
        quickly: Callable[[RowSource], Sequence[Array] | None],
        plainly: Callable[[Scored], Sequence[Array]],
    ) -> Sequence[Array]:
        """Arrays with a row for each text. Those with unusually little evidence go plainly."""

        def plain(batch: TextInput) -> list[Array]:
            return list(map(np.concatenate, zip(*self.each_batch(batch, plainly), strict=True)))

        evidence = np.zeros(len(batch := self.features.batch(texts)), np.uint8)
        found = quickly(self.features.rows(batch, evidence)) if len(batch) else None
        if found is None:
            return plain(batch)
        if len(rows := (evidence < self.rule.usual_evidence).nonzero()[0]):
            for whole, part in zip(found, plain(take_rows(batch, rows)), strict=True):
                whole[rows] = part
        return found
