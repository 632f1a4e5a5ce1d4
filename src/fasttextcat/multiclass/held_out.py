"""Answers for training rows from models that have not seen them."""

from collections.abc import Iterator

import numpy as np

from fasttextcat._base.arrays import Array, Floats, Mask
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.folds import NEVER_HELD_OUT, assign_folds
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.targets import Targets
from fasttextcat.learners.adapters.binary_relevance import for_label_sets
from fasttextcat.learners.base.learner import Learner
from fasttextcat.multiclass.codes import bit_targets


class CrossValidation:
    """Cross-validation of `learner`. Answers come in the order of the labelled rows, `answered`.

    A class's only row cannot be held out, and is answered by a model that has seen it.
    """

    def __init__(
        self, learner: Learner, rows: Rows, targets: Targets, n_folds: int, seed: int
    ) -> None:
        self.learner, self.rows, self.targets = learner, rows, targets
        self._folds = assign_folds(targets, n_folds, seed)
        self._labelled = (targets.codes != UNLABELLED) & (targets.sample_weight > 0)
        self.answered = targets.take(self._labelled)

    def bit_scores(self, book: Mask) -> Floats:
        scores = np.empty((len(self.answered), book.shape[1]), np.float32)
        learner, bits = for_label_sets(self.learner), bit_targets(self.targets, book)
        for model, rows, places in self._models(learner, bits):
            scores[places] = model._scores(rows)
        return scores

    def best_classes(self) -> Array:
        best = np.empty(len(self.answered), np.int32)
        for model, rows, places in self._models(self.learner, self.targets):
            best[places] = model._best(rows)
        return best

    def _models(self, learner: Learner, targets: Targets) -> Iterator[tuple[Learner, Rows, Mask]]:
        answering_fold = np.where(self._folds == NEVER_HELD_OUT, 0, self._folds)
        for fold in np.unique(answering_fold[self._labelled]):
            seen, asked = self._folds != fold, self._labelled & (answering_fold == fold)
            model = learner._trained(self.rows.take(seen), targets.take(seen))
            yield model, self.rows.take(asked), asked[self._labelled]
