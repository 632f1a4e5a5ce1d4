"""The decision among exclusive classes."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Self

import numpy as np

from fasttextcat._base.arrays import Array, Bytes, Codes, Doubles, Floats
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import rows_of_ones
from fasttextcat._data.outputs import as_outputs, best_classes, count_outputs
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.decisions.answers import Answers
from fasttextcat.decisions.boundary import Priors
from fasttextcat.decisions.calibration import Calibration
from fasttextcat.decisions.held_out import HeldOut, least_usual_size
from fasttextcat.decisions.rule import CalibratedRule
from fasttextcat.features.evidence import SIZE_STEP, sizes_of
from fasttextcat.learners.base.scorer import RowScorer

_LEAST_SHORT_ROWS = 30


class Shares:
    """What stands for a calibration where nothing is known of a text: the classes' shares."""

    def __init__(self, shares: Doubles) -> None:
        self._shares = shares

    def moved(self, scores: Floats) -> Floats:
        log_shares = as_outputs(np.log(np.maximum(self._shares, 1e-30)), scores.shape[1])
        return np.tile(log_shares.astype(np.float32), (len(scores), 1))

    def probabilities(self, scores: Floats) -> Doubles:
        return np.tile(self._shares, (len(scores), 1))

    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        order = np.argsort(-self._shares, kind="stable")[:k].astype(np.int32)
        codes = np.tile(order, (len(scores), 1))
        return codes, self._shares[codes]


Curve = Calibration | Shares


class SingleLabel(CalibratedRule, stored_as="SingleLabel"):
    """The likeliest class wins, or with `costs` the one whose miss is expected to cost the most.

    Texts with fewer known tokens than training had get a calibration for their size of evidence.
    """

    multilabel = False
    _unusual: Sequence[tuple[Array, Curve]] = ()  # rows of the batch, and what serves them

    def __init__(
        self, held_out: HeldOut, targets: Targets | None, moves: bool, costs: Doubles | None
    ) -> None:
        """`targets` give the classes' shares. `moves` lets calibration reorder the classes."""
        if targets is not None:
            self.keep_shares(targets)
        self.costs, priors = costs, Priors.of(targets) if targets and moves else None
        sizes, is_whole = sizes_of(held_out.evidence), ~held_out.is_cut
        whole = held_out if is_whole.all() else held_out.take(is_whole)
        self.calibration = longer = Calibration.fit(whole, priors)
        self.short: list[Calibration] = []  # for the sizes from 1 on
        usual = 0 if self.shares is None else least_usual_size(sizes[is_whole])
        for size in reversed(range(1, usual)):
            if len(rows := np.flatnonzero(sizes == size)) >= _LEAST_SHORT_ROWS:
                longer = Calibration.fit(held_out.take(rows), priors)
            self.short.insert(0, longer)
        self.keep_record(whole)

    def suits(self, n_classes: int, multilabel: bool) -> bool:
        shifts = [one.shift for one in (self.calibration, *self.short) if one.shift is not None]
        fits = all(len(shift) == count_outputs(n_classes, False) for shift in shifts)
        return fits and super().suits(n_classes, multilabel)

    @property
    def usual_evidence(self) -> int:  # type: ignore[override]
        if self.shares is None:
            return 0
        is_moved = any(one.shift is not None for one in (self.calibration, *self.short))
        return SIZE_STEP * (1 + len(self.short) * is_moved)

    def knowing(self, evidence: Bytes) -> "SingleLabel":
        if self.shares is None or evidence.min(initial=255) >= SIZE_STEP * (1 + len(self.short)):
            return self
        rule, sizes = copy(self), sizes_of(evidence)
        curves: list[Curve] = [Shares(self.shares), *self.short]
        by_size = [(np.flatnonzero(sizes == size), curve) for size, curve in enumerate(curves)]
        rule._unusual = [(rows, curve) for rows, curve in by_size if len(rows)]
        return rule

    def after_learning(self, old: Array, new: Array, batch: Targets) -> Self:
        """The boundaries were moved for a learner that is no more."""
        rule = super().after_learning(old, new, batch)
        rule.calibration, *rule.short = map(Calibration.unmoved, [self.calibration, *self.short])
        return rule

    def margins(self, scores: Floats) -> Floats:
        if not self._unusual:
            return self.calibration.moved(scores)
        return self._by_size(scores, lambda curve, some: [curve.moved(some).copy()])[0]

    def probabilities(self, scores: Floats) -> Doubles:
        return self._by_size(scores, lambda curve, some: [curve.probabilities(some)])[0]

    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        codes, probabilities = self._by_size(scores, lambda curve, some: curve.top(some, k))
        return codes, probabilities

    def best(self, scores: Floats) -> tuple[Codes, Doubles]:
        if self.costs is None:
            return super().best(scores)
        probabilities = self.probabilities(scores)
        codes = (probabilities * self.costs).argmax(axis=1).astype(np.int32)
        return codes, probabilities[np.arange(len(codes)), codes]

    def scored_answers(
        self, scores: Floats, classes: Array, reasons: Bytes, least: Doubles, top: int | None
    ) -> tuple[Answers, Doubles]:
        if top or self.costs is not None:
            return super().scored_answers(scores, classes, reasons, least, top)
        every, codes = self.probabilities(scores), best_classes(self.margins(scores))
        own = every[np.arange(len(codes)), codes]
        return Answers.of_one_each(classes, codes, own, reasons, least), every

    def best_from(self, scorer: RowScorer, source: RowSource) -> Codes | None:
        if self.costs is not None:
            return None
        if (shift := self.calibration.shift) is None:
            return scorer.predict_codes(source)
        outputs, best = scorer.top_outputs(source, 1, np.stack([np.ones_like(shift), shift]))
        return outputs[:, 0] if len(shift) > 1 else (best[:, 0] > 0).astype(np.int32)

    def chosen(self, scores: Floats) -> Rows:
        if self.costs is None:
            return super().chosen(scores)
        return rows_of_ones(np.ones(len(scores), int), self.best(scores)[0], len(self.costs))

    def _by_size(
        self, scores: Floats, find: Callable[[Curve, Floats], Sequence[Array]]
    ) -> Sequence[Array]:
        found = find(self.calibration, scores)
        for rows, curve in self._unusual:
            for whole, part in zip(found, find(curve, scores[rows]), strict=True):
                whole[rows] = part
        return found

    def stored_state(self) -> StateDict:
        return super().stored_state() | {"calibration": self.calibration, "short": self.short}

    def restore_state(self, state: State) -> None:
        super().restore_state(state)
        self.calibration = state.get("calibration", Calibration)
        self.short = state.items("short", Calibration) if state.has("short") else []
