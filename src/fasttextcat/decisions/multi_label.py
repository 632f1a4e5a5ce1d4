"""The decision among labels that do not exclude each other."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from fasttextcat._base.arrays import Array, Bytes, Codes, Doubles, Floats
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import true_cells
from fasttextcat._data.outputs import top_scores
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.decisions.held_out import HeldOut
from fasttextcat.decisions.label_calibration import LabelCalibration, Pairs
from fasttextcat.decisions.rule import CalibratedRule
from fasttextcat.decisions.thresholds import (
    PER_LABEL,
    best_rank,
    label_thresholds,
    probability_thresholds,
)
from fasttextcat.features.evidence import SIZE_STEP
from fasttextcat.learners.base.scorer import RowScorer
from fasttextcat.multiclass.tree import Tree

_BARELY = 1e-6  # the margin of a label that is given only because a text needs one


class MultiLabel(CalibratedRule, stored_as="MultiLabel"):
    """A label is given when its level passes its threshold, or is among the text's `rank` highest.

    With a `tree`, a label is at least as likely as any below it, and is given with them. A label
    whose miss has a cost other than 1 is given where that outweighs the cost of a false alarm, 1,
    if that moves its threshold in the direction that the cost asks for.
    """

    tree: Tree | None

    multilabel = True
    _blank: Array | None = None  # the rows of the batch of which nothing is known

    def __init__(
        self,
        held_out: HeldOut,
        targets: Targets,
        method: str | float,
        separator: str | None,
        uses_shares: bool,
        costs: Doubles | None,
    ) -> None:
        """`targets` are those of all training rows. `separator` is for labels that are paths."""
        self.tree = None if separator is None else Tree(targets.classes, separator)
        if self.tree is not None and targets.label_sets is not None:
            closed = self.tree.with_ancestors(targets.label_sets)
            targets = replace(targets, label_sets=closed)
            held_out = replace(held_out, targets=replace(held_out.targets, label_sets=closed))
        self.costs = costs
        if uses_shares:
            self.keep_shares(targets)
        is_used = targets.sample_weight > 0
        members = targets.take(np.flatnonzero(is_used & (targets.codes >= 0))).membership()
        counts = np.bincount(members.indices, minlength=targets.n_classes).astype(np.float64)
        pairs = Pairs.of(held_out)
        self.calibration = LabelCalibration.fit(pairs, counts)
        self.needs_one = method == "auto" and bool(np.diff(members.indptr).all())
        self.thresholds, self.rank = self._shared_thresholds(pairs, counts, method), 0
        if method in ("rcut", *PER_LABEL):
            levels = self._own_levels(held_out.scores)
            truths = held_out.targets.membership().to_dense() > 0
            if method == "rcut":
                self.rank = best_rank(levels, truths)
            else:
                self.thresholds = label_thresholds(str(method), levels, truths, self.thresholds)
        self.keep_record(held_out)

    def suits(self, n_classes: int, multilabel: bool) -> bool:
        return n_classes == len(self.thresholds) and super().suits(n_classes, multilabel)

    @property
    def usual_evidence(self) -> int:  # type: ignore[override]
        return 0 if self.shares is None else SIZE_STEP

    def knowing(self, evidence: Bytes) -> "MultiLabel":
        if evidence.min(initial=255) >= self.usual_evidence:
            return self
        rule = copy(self)
        rule._blank = np.flatnonzero(evidence < SIZE_STEP)
        return rule

    def after_learning(self, old: Array, new: Array, batch: Targets) -> Self:
        """A new label is treated like the median one."""
        places = {label: place for place, label in enumerate(old.tolist())}
        sources = [places.get(label, -1) for label in new.tolist()]

        def extended(values: Array) -> Array:
            typical = np.median(values, axis=-1, keepdims=True)
            return np.concatenate([values, typical], axis=-1).take(sources, axis=-1)

        rule = super().after_learning(old, new, batch)
        rule.thresholds, rule.calibration = extended(self.thresholds), copy(self.calibration)
        rule.calibration.scale_shift = extended(self.calibration.scale_shift)
        rule.tree = self.tree and Tree(new, self.tree.separator)
        return rule

    def margins(self, scores: Floats) -> Floats:
        return self._margins(self._own_levels(scores))

    def probabilities(self, scores: Floats) -> Doubles:
        return self.calibration.probabilities(self._raised(self._own_levels(scores)))

    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        labels, levels = top_scores(self._raised(self._own_levels(scores)), k)
        return labels, self.calibration.probabilities(levels)

    def top_from(
        self, scorer: RowScorer, source: RowSource, k: int
    ) -> tuple[Codes, Doubles] | None:
        if self.tree is not None:
            return None
        labels, aligned = scorer.top_outputs(source, k, self.calibration.scale_shift)
        return labels, self.calibration.probabilities(self.calibration.levels(aligned))

    def given(self, scores: Floats) -> tuple[Rows, Doubles, Doubles]:
        levels = self._own_levels(scores)
        chosen = true_cells(self._margins(levels) > 0)
        found = self._raised(levels)[chosen.row_numbers(), chosen.indices]
        probabilities = self.calibration.probabilities(found)
        return chosen, probabilities, probabilities

    def _shared_thresholds(self, pairs: Pairs, counts: Doubles, method: str | float) -> Doubles:
        calibration = self.calibration
        if not isinstance(method, str):
            return calibration.level_of(np.full(len(counts), method))
        aligned = calibration.aligned(pairs.scores, pairs.labels)
        probabilities = calibration.probabilities(calibration.levels(aligned, pairs.best(aligned)))
        return calibration.level_of(
            probability_thresholds(probabilities, pairs.truths, pairs.weights, counts)
        )

    def _own_levels(self, scores: Floats) -> Floats:
        levels = self.calibration.levels(self.calibration.aligned(scores))
        if self._blank is not None and self.shares is not None:
            levels[self._blank] = self.calibration.level_of(self.shares.clip(1e-12, 1 - 1e-12))
        return levels

    def _margins(self, levels: Floats) -> Floats:
        """In the units of the learner's scores."""
        thresholds = self.thresholds.astype(np.float32)
        if self.rank:
            best = top_scores(levels, self.rank + 1)[1]
            thresholds = best[:, -2:].mean(axis=1) if best.shape[1] > self.rank else best[:, -1] - 1
            thresholds = thresholds[:, None]
        if self.costs is not None:
            even = self.calibration.level_of((1 / (1 + self.costs)).clip(1e-12, 1 - 1e-12))
            even, own = even.astype(np.float32), thresholds
            thresholds = np.where(self.costs > 1, np.minimum(own, even), own)
            thresholds = np.where(self.costs < 1, np.maximum(own, even), thresholds)
        margins: Floats = levels - thresholds
        margins /= self.calibration.scale_shift[0]
        if self.needs_one:
            empty = np.flatnonzero(margins.max(axis=1) <= 0)
            margins[empty, levels[empty].argmax(axis=1)] = _BARELY
        return self._raised(margins)

    def _raised(self, values: Floats) -> Floats:
        if self.tree is None:
            return values
        return self.tree.gathered(values, np.maximum)[:, : self.tree.n_classes]

    def stored_state(self) -> StateDict:
        state: StateDict = {
            "calibration": self.calibration,
            "needs_one": self.needs_one,
            "cuts": self.thresholds,
            "rank": self.rank,
        }
        if (tree := self.tree) is not None:
            state |= {"separator": tree.separator, "paths": tree.names[: tree.n_classes].tolist()}
        return super().stored_state() | state

    def restore_state(self, state: State) -> None:
        self.calibration = state.get("calibration", LabelCalibration)
        self.thresholds = state.array("cuts", np.float64, self.calibration.scale_shift.shape[1])
        self.rank = state.integer("rank", 0, len(self.thresholds))
        self.needs_one = state.get("needs_one", bool)
        super().restore_state(state)
        self.tree = None
        if state.has("separator"):
            paths = np.array(state.get("paths", list), object)
            state.require(paths.shape == self.thresholds.shape, "the paths do not match the labels")
            self.tree = Tree(paths, state.get("separator", str))
