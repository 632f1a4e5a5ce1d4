"""Answers for training rows from models that have not seen them."""

from collections.abc import Callable

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Floats, Mask
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.folds import NEVER_HELD_OUT, split_into_folds
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.targets import Targets
from fasttextcat.learners.adapters.binary_relevance import for_label_sets
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.base.traits import FitContext
from fasttextcat.multiclass.codes import bit_targets


class HeldOutAnswers:
    """What `learner` answers out of fold, in the order of the labelled rows, `answered`.

    A class's only text cannot be held out, and is answered by a model that has seen it.
    """

    def __init__(
        self, learner: Learner, rows: Rows, targets: Targets, context: FitContext, numbers: Codes
    ) -> None:
        self.learner, self.rows, self.targets, self._context = learner, rows, targets, context
        is_labelled = (targets.codes != UNLABELLED) & (targets.sample_weight > 0)
        self.answered, self._numbers = targets.take(is_labelled), numbers
        self._answering = np.where(is_labelled, np.maximum(numbers, 0), NEVER_HELD_OUT)

    def bit_scores(self, book: Mask) -> Floats:
        learner, bits = for_label_sets(self.learner), bit_targets(self.targets, book)
        return self._answers(learner, bits, lambda model, rows: model.score_rows(rows))

    def best_classes(self) -> Codes:
        return self._answers(self.learner, self.targets, lambda m, rows: m.predict_codes(rows))

    def _answers(
        self, learner: Learner, targets: Targets, ask: Callable[[Learner, Rows], Array]
    ) -> Array:
        folds, parts = split_into_folds(self._answering), []
        for fold in folds:
            train = self._numbers != self._answering[fold.test[0]]
            model = learner.trained(self.rows.take(train), targets.take(train), self._context)
            parts.append(ask(model, self.rows.take(fold.test)))
        return np.concatenate(parts)[np.argsort(np.concatenate([fold.test for fold in folds]))]
