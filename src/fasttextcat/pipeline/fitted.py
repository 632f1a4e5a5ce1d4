"""The one way from texts to answers, for the classifier, the commands and Spark."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Bytes, Codes, Doubles, Floats, Matrix
from fasttextcat._base.parameters import check_integer, check_number
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._core.text.texts import Texts
from fasttextcat._data.matrices import stack
from fasttextcat._data.texts import FieldTexts, TextInput
from fasttextcat.decisions.answers import Answers, with_labels
from fasttextcat.decisions.rule import DecisionRule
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
    def n_texts_(self) -> int | None: ...

    @property
    def n_whole_terms_(self) -> int: ...

    def term_names(self, columns: Array, /) -> Sequence[str | int]: ...

    def batch(self, texts: TextInput, /) -> Texts | FieldTexts | Rows: ...

    def rows(self, texts: TextInput, evidence: Bytes | None = None, /) -> RowSource: ...


class MatrixFeatures:
    """The features of a bare learner, whose input is a matrix already."""

    fields_ = n_texts_ = None
    reads_fields_apart = False

    def __init__(self, learner: Learner) -> None:
        self.batch, self.n_whole_terms_ = learner.checked_rows, learner.n_features_in_

    def term_names(self, columns: Array) -> list[int]:
        return list(columns.tolist())

    def rows(self, matrix: Matrix, evidence: Bytes | None = None) -> Rows:
        return self.batch(matrix)


class FittedPipeline:
    """Features, a scorer and a decision rule. It is read-only, so threads can share it."""

    def __init__(self, features: Features, scorer: RowScorer, rule: DecisionRule) -> None:
        self.features, self.scorer, self.rule = features, scorer, rule
        self.classes, self.multilabel = scorer.classes_, scorer.multilabel_
        self.separator = scorer.traits.separator
        self.reads_texts = not isinstance(features, MatrixFeatures)

    def answers(
        self, texts: TextInput, min_probability: float = 0.0, top: int | None = None
    ) -> Answers:
        """Each text's label, its list of labels, or its `top` likeliest; or why it has none."""
        check_number("min_probability", min_probability, 0, 1)
        top = top and min(top, len(self.classes))
        batch = self.features.batch(texts)
        evidence = np.zeros(len(batch), np.uint8)
        tries_parents = min_probability and self.separator and not (self.multilabel or top)

        def answer(scores: Floats, run: slice) -> Answers:
            found = self.rule.answers(scores, self.classes, evidence[run], min_probability, top)
            if not tries_parents:
                return found
            probabilities = self.rule.probabilities(scores)
            return with_labels(found, *self.scorer.confident_nodes(probabilities, min_probability))

        return Answers.joined(self._each_run(self.features.rows(batch, evidence), answer))

    def codes(self, texts: TextInput) -> Codes:
        """Each text's class, for single-label data."""
        return self.scorer.predict_codes(self.features.rows(texts))

    def chosen(self, texts: TextInput) -> Rows:
        """Each text's class, or its labels."""
        return stack(self.each_batch(texts, self.rule.chosen))

    def top(self, texts: TextInput, k: int) -> tuple[Codes, Doubles]:
        """The k likeliest classes of each text and their probabilities, best first."""
        check_integer("k", k, 1)
        source, k = self.features.rows(texts), min(k, len(self.classes))
        if len(source) and (found := self.rule.top_from(self.scorer, source, k)):
            return found
        parts = self._each_run(source, lambda scores, _: self.rule.top(scores, k))
        codes, probabilities = map(np.concatenate, zip(*parts, strict=True))
        return codes, probabilities

    def each_batch(self, texts: TextInput, use: Callable[[Floats], Result]) -> list[Result]:
        """`use` on the scores of one run of the texts after another."""
        return self._each_run(self.features.rows(texts), lambda scores, _: use(scores))

    def _each_run(self, source: RowSource, use: Callable[[Floats, slice], Result]) -> list[Result]:
        """Few scores are held at a time, and each run is used on the thread that scored it."""
        n_outputs, size = self.scorer.n_outputs_, self.scorer.rows_per_batch
        if not len(source):
            return [use(np.empty((0, n_outputs), np.float32), slice(0))]
        parts = threads.split(len(source), source.work * (1 + n_outputs // 32))
        runs = [
            slice(i, min(i + size, p.stop)) for p in parts for i in range(p.start, p.stop, size)
        ]

        def score(run: slice) -> Result:
            part = source.slice(run.start, run.stop) if len(runs) > 1 else source
            return use(self.scorer.score_rows(part), run)

        return threads.run(score, runs)
