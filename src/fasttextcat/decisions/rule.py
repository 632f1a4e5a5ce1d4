"""The rule that turns a learner's scores into probabilities and answers."""

from abc import ABC, abstractmethod

import numpy as np

from fasttextcat._base.arrays import Array, Bytes, Codes, Doubles, Floats, Mask
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import rows_of_ones
from fasttextcat._data.outputs import as_class_scores, as_decisions, best_or_positive, top_scores
from fasttextcat._storage.state import Stored
from fasttextcat.decisions.answers import Answers
from fasttextcat.learners.base.scorer import RowScorer


class DecisionRule(ABC):
    """Each method takes the scores [text, output] of a batch, and treats each text on its own."""

    multilabel: bool
    has_probabilities = True  # without them, each is NaN

    @abstractmethod
    def probabilities(self, scores: Floats) -> Doubles:
        """[text, class]"""

    @abstractmethod
    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        """The k likeliest classes of each text and their probabilities, best first."""

    def top_from(
        self, scorer: RowScorer, source: RowSource, k: int
    ) -> tuple[Codes, Doubles] | None:
        """`top` without an array of all the scores, or None if the rule needs that."""
        return None

    def margins(self, scores: Floats) -> Floats:
        """The scores as `decision_function` gives them."""
        return scores

    def ranking(self, scores: Floats) -> tuple[Array, Doubles | None]:
        """What to rank classes and texts by, and the probabilities if there are any."""
        probabilities = self.probabilities(scores)
        return probabilities, probabilities

    def chosen(self, scores: Floats) -> Rows:
        """Each text's class, or its labels."""
        return best_or_positive(self.margins(scores), self.multilabel)

    def given(self, scores: Floats) -> tuple[Rows, Doubles, Array]:
        """Each text's labels, with the probability of each and what to order them by."""
        chosen = self.chosen(scores)
        cells = chosen.row_numbers(), chosen.indices
        return chosen, self.probabilities(scores)[cells], scores[cells]

    def answers(
        self, scores: Floats, classes: Array, reasons: Bytes, least: float, top: int | None = None
    ) -> Answers:
        """With `top`, lists of the likeliest classes. `reasons` comes as each text's evidence."""
        if self.multilabel and not top:
            chosen, probabilities, levels = self.given(scores)
            order = np.lexsort((-levels, chosen.row_numbers()))
            offered = Rows(chosen.indptr, chosen.indices[order], chosen.data, chosen.n_terms)
            return Answers.of_lists(classes, offered, probabilities[order], reasons, least)
        codes, probabilities = self.top(scores, top or 1)
        if not top:
            return Answers.of_one_each(classes, codes[:, 0], probabilities[:, 0], reasons, least)
        offered = rows_of_ones(np.full(len(codes), top), codes.ravel(), len(classes))
        return Answers.of_lists(classes, offered, probabilities.ravel(), reasons, least)


class CalibratedRule(DecisionRule, Stored):
    """A rule that was fitted to held-out scores, and remembers how its answers on them fared."""

    confidences: Doubles  # the probability of each of those answers
    right: Mask

    @abstractmethod
    def suits(self, n_classes: int, multilabel: bool) -> bool:
        """Whether a loaded rule fits its learner."""

    def for_classes(self, old: Array, new: Array) -> "CalibratedRule":
        """This rule, after more learning has turned the old classes into the new."""
        return self


class UncalibratedRule(DecisionRule):
    """A learner's own view: the best score wins, or each that is above 0."""

    def __init__(self, scorer: RowScorer, has_probabilities: bool) -> None:
        self._scorer, self.has_probabilities = scorer, has_probabilities
        self.multilabel, self._n_classes = scorer.multilabel_, len(scorer.classes_)

    def probabilities(self, scores: Floats) -> Doubles:
        if self.has_probabilities:
            return self._scorer.probabilities(scores)
        return np.full((len(scores), self._n_classes), np.nan)

    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        codes = top_scores(as_class_scores(scores, self._n_classes), k)[0]
        return codes, np.take_along_axis(self.probabilities(scores), codes, 1)

    def ranking(self, scores: Floats) -> tuple[Array, Doubles | None]:
        probabilities = self.probabilities(scores) if self.has_probabilities else None
        # Probabilities often round to 1, where the log-odds still tell texts apart.
        if probabilities is None or self.multilabel or self._n_classes == 2:
            return as_decisions(scores, self._n_classes), probabilities
        return probabilities, probabilities
