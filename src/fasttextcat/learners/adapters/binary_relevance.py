"""Multi-label data for a learner that takes one label a row."""

from dataclasses import replace

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Floats
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.labels import UNLABELLED, class_array
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.learners.base.learner import Learner, Rewrite
from fasttextcat.learners.base.traits import FitContext, Traits


def for_label_sets(learner: Learner) -> Learner:
    return learner if learner.traits.multilabel else BinaryRelevance(learner)


class BinaryRelevance(Learner, stored_as="PerLabel"):
    """One two-class copy of `learner` for each label."""

    traits = Traits(multilabel=True)

    learners_: list[Learner | float]  # a label that every row has, or none, gets a fixed score

    def __init__(self, learner: Learner, *, n_jobs: int | None = None) -> None:
        self.learner = learner
        self.n_jobs = n_jobs

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        labelled, names = targets.codes != UNLABELLED, targets.classes.tolist()

        def fit(label: int) -> Learner | float:
            signs = targets.signs(slice(label, label + 1))[:, 0]
            if len(found := np.unique(signs[labelled & (targets.sample_weight > 0)])) < 2:
                return float(found.sum())
            answers = np.where(labelled, signs > 0, UNLABELLED).astype(np.int32)
            classes = class_array([f"not {names[label]}", names[label]])
            own = replace(targets, classes=classes, codes=answers, label_sets=None)
            return self.learner.trained(rows, replace(own, are_codewords=False), context)

        self.learners_ = threads.run(fit, range(targets.n_outputs))

    def score_rows(self, source: RowSource) -> Floats:
        rows = collect(source)  # so that texts are tokenized once, not once a label
        scores = np.empty((rows.n_rows, len(self.learners_)), np.float32)
        for label, part in enumerate(self.learners_):
            scores[:, label] = part.score_rows(rows)[:, 0] if isinstance(part, Learner) else part
        return scores

    def rewrite_weights(self, rewrite: Rewrite) -> bool:
        return rewrite_all([p for p in self.learners_ if isinstance(p, Learner)], rewrite)

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"learners": self.learners_}

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self.learners_ = state.get("learners", list)
        state.require(len(self.learners_) == self.n_outputs_, "a label has no learner")
        for part in self.learners_:
            if not (isinstance(part, float) and abs(part) <= 1):
                require_shape(part, self.n_features_in_, 1)


def rewrite_all(learners: list[Learner], rewrite: Rewrite) -> bool:
    """`rewrite_weights` on copies of one learner, which all agree to it or all refuse."""
    return all(learner.rewrite_weights(rewrite) for learner in learners)


def require_shape(learner: object, n_terms: int, n_outputs: int) -> None:
    """Checks an inner learner that was loaded from a file."""
    fits = (
        isinstance(learner, Learner)
        and learner.is_fitted
        and (learner.n_features_in_, learner.n_outputs_) == (n_terms, n_outputs)
    )
    State.require(fits, "an inner learner does not fit the terms and classes")
