"""The rule that turns a learner's scores into probabilities and answers."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from fasttextcat._base.arrays import Array, Bytes, Codes, Doubles, Floats
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import rows_of_ones
from fasttextcat._data.outputs import as_class_scores, as_decisions, best_or_positive, top_scores
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict, Stored
from fasttextcat.decisions.answers import ANSWERED, Answers
from fasttextcat.decisions.held_out import HeldOut
from fasttextcat.decisions.record import HeldOutScore, Record
from fasttextcat.features.evidence import EMPTY, SIZE_STEP, kinds_of
from fasttextcat.learners.base.scorer import RowScorer

_RECORDED_ROWS, _RECORDED_SCORES = 10_000, 1 << 21
_LEAST_ROWS_FOR_A_SCORE = 10


class DecisionRule(ABC):
    """Each method takes the scores [text, output] of a batch, and treats each text on its own."""

    multilabel: bool
    has_probabilities = True  # without them, each is NaN
    score: HeldOutScore | None = None  # of its answers on held-out rows
    costs: Doubles | None = None  # of missing each class
    sums_to_one = True  # as the probabilities of exclusive classes do
    usual_evidence = 0  # the least for which `best_from` and `top_from` hold

    def knowing(self, evidence: Bytes) -> "DecisionRule":
        """The rule for one batch, of whose texts so much is known. Until then, plenty is."""
        return self

    def reasons(self, evidence: Bytes) -> Bytes:
        """For each text, why it gets no answer, or ANSWERED."""
        return kinds_of(evidence)

    @abstractmethod
    def probabilities(self, scores: Floats) -> Doubles:
        """[text, class]"""

    @abstractmethod
    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        """The k likeliest classes of each text and their probabilities, best first."""

    def best(self, scores: Floats) -> tuple[Codes, Doubles]:
        """Each text's class and its probability, for single-label data."""
        codes, probabilities = self.top(scores, 1)
        return codes[:, 0], probabilities[:, 0]

    def best_from(self, scorer: RowScorer, source: RowSource) -> Codes | None:
        """Each text's class without an array of all the scores, or None if the rule needs that."""
        return scorer.predict_codes(source)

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
        self, scores: Floats, classes: Array, reasons: Bytes, least: Doubles, top: int | None = None
    ) -> Answers:
        """With `top`, lists of the likeliest classes. `least` is what each class needs."""
        if self.multilabel and not top:
            chosen, probabilities, levels = self.given(scores)
            order = np.lexsort((-levels, chosen.row_numbers()))
            offered = Rows(chosen.indptr, chosen.indices[order], chosen.data, chosen.n_terms)
            return Answers.of_lists(classes, offered, probabilities[order], reasons, least)
        if not top:
            return Answers.of_one_each(classes, *self.best(scores), reasons, least)
        codes, probabilities = self.top(scores, top)
        offered = rows_of_ones(np.full(len(codes), top), codes.ravel(), len(classes))
        return Answers.of_lists(classes, offered, probabilities.ravel(), reasons, least)

    def scored_answers(
        self, scores: Floats, classes: Array, reasons: Bytes, least: Doubles, top: int | None
    ) -> tuple[Answers, Doubles]:
        """`answers` and `probabilities`, for a rule that can find both at once."""
        return self.answers(scores, classes, reasons, least, top), self.probabilities(scores)


class CalibratedRule(DecisionRule, Stored):
    """A rule that was fitted to held-out scores, and remembers how its answers on them fared."""

    record: Record
    # The classes' shares of the training rows are the probabilities of a text of which nothing is
    # known. Without them, as in model format 1, the scores of any text are taken as they are.
    shares: Doubles | None = None
    weight = 0.0  # of those rows

    def __copy__(self) -> Self:
        """Without the round trip through the stored state, since each batch may need one."""
        vars(rule := object.__new__(type(self))).update(vars(self))
        return rule

    def suits(self, n_classes: int, multilabel: bool) -> bool:
        """Whether a loaded rule fits its learner."""
        by_class = [values for values in (self.shares, self.costs) if values is not None]
        fits = all(len(values) == n_classes and values.min() >= 0 for values in by_class)
        is_known = self.record.codes is None or self.record.codes.max(initial=0) < n_classes
        return fits and bool(is_known) and multilabel == self.multilabel

    def reasons(self, evidence: Bytes) -> Bytes:
        """A text of known symbols alone, such as ":)", is answered."""
        reasons = kinds_of(evidence)
        if self.shares is not None:
            reasons[(reasons == EMPTY) & (evidence >= SIZE_STEP)] = ANSWERED
        return reasons

    def with_costs(self, costs: Doubles | None) -> Self:
        """This very rule if it has these costs, and otherwise one whose score is unknown."""
        if np.array_equal(np.asarray(costs), np.asarray(self.costs)):
            return self
        rule = copy(self)
        rule.costs, rule.score = costs, None
        return rule

    def after_learning(self, old: Array, new: Array, batch: Targets) -> Self:
        """This rule, after learning from a batch has turned the old classes into the new."""
        rule, places = copy(self), {label: code for code, label in enumerate(new.tolist())}
        moved = np.array([places[label] for label in old.tolist()], np.int32)
        if self.record.codes is not None:
            rule.record = replace(self.record, codes=moved[self.record.codes])
        if self.costs is not None:
            rule.costs = np.ones(len(new))
            rule.costs[moved] = self.costs
        if self.shares is not None:
            totals, rule.weight = np.zeros(len(new)), self.weight + batch.labelled_weight
            totals[[places[label] for label in batch.classes.tolist()]] = batch.class_totals()
            totals[moved] += self.shares * self.weight
            rule.shares = totals / rule.weight
        rule.score = None
        return rule

    def keep_shares(self, targets: Targets) -> None:
        if targets.labelled_weight:
            self.shares, self.weight = targets.class_shares(), targets.labelled_weight

    def keep_record(self, held_out: HeldOut) -> None:
        """Notes how its answers fare on these rows."""
        most = min(_RECORDED_ROWS, _RECORDED_SCORES // held_out.scores.shape[1] + 1000)
        held_out = held_out.sample(0 if held_out.targets.are_templates else most)
        rule, scores, targets = self.knowing(held_out.evidence), held_out.scores, held_out.targets
        truth, weights, classes = targets.membership(), targets.sample_weight, targets.classes
        reasons = self.reasons(held_out.evidence)
        answers = rule.answers(scores, classes, reasons, np.zeros(len(classes)))
        self.record = Record.of(answers, truth, weights)
        if len(held_out) >= _LEAST_ROWS_FOR_A_SCORE:
            self.score = HeldOutScore.of(rule.chosen(scores), truth, weights)

    def stored_state(self) -> StateDict:
        score = self.score and self.score._asdict()
        return self.record.stored_state() | {
            "score": score,
            "shares": self.shares,
            "weight": self.weight,
            "costs": self.costs,
        }

    def restore_state(self, state: State) -> None:
        self.record = Record.restored(state)
        if state.has("score"):
            score = State(state.get("score", dict))
            value, low, high = (score.number(name, 0, 1) for name in ("value", "low", "high"))
            self.score = HeldOutScore(value, low, high, score.integer("n_texts"))
        self.shares, self.costs = (
            state.array(name, np.float64, None) if state.has(name) else None
            for name in ("shares", "costs")
        )
        self.weight = state.number("weight", 0, 1e300) if state.has("shares") else 0.0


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
