"""Learning in batches, during which classes and terms may appear."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Labels, SampleWeight
from fasttextcat._base.estimator import refitting
from fasttextcat._base.inputs import LabelsLike, MatrixLike
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.labels import UNLABELLED, as_column, encode_labels
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat.errors import InputError
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.base.traits import BARE_MATRIX, FitContext


class IncrementalMixin(Learner):
    """`partial_fit` for a learner that gives `learn_batch`, and can `learn` a single class."""

    def partial_fit(
        self,
        X: MatrixLike,
        y: LabelsLike,
        classes: LabelsLike | None = None,
        sample_weight: SampleWeight = None,
    ) -> Self:
        """Learn from one more batch, continuing from `fit`, from `load` or from nothing.

        Each call takes time in proportion to the model, so prefer batches of many rows.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)
            It may have new columns on the right, which count as 0 in earlier rows.
        y : array-like
            One label for each row in every batch, or a list of labels in every batch. It may bring
            new classes. `classes_` stays sorted, so the columns of scores can move.
        classes : array-like, optional
            Classes to name ahead of their first example. It is never required.
        sample_weight : array-like of float, optional
            A weight for each row.

        Returns
        -------
        Self
            This estimator.
        """
        rows = as_rows(X)
        targets = batch_targets(y, rows.n_rows, classes, sample_weight)
        self.learn_more(rows, targets, BARE_MATRIX)
        return self

    def learn_more(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        """Add checked rows, wholly or not at all.

        Parameters
        ----------
        rows : Rows
            A checked CSR matrix.
        targets : Targets
            In the batch's own classes.
        context : FitContext
            Where the rows come from.
        """
        with refitting(self, keep_fit=self.is_fitted) as twin:
            if self.is_fitted:
                self._check_batch(rows, targets)
                targets, moved = _among(targets, self.classes_)
                twin.classes_, twin.n_features_in_ = targets.classes, rows.n_terms
                twin.learn_batch(rows, targets, moved, context)
            elif targets.n_classes:
                twin.learn_anew(rows, targets, context)
                twin.answers_as_matrix_ = targets.came_as_matrix
            else:
                raise InputError("The first batch has no label at all. Name some with classes=.")

    @abstractmethod
    def learn_batch(self, rows: Rows, targets: Targets, moved: Codes, context: FitContext) -> None:
        """Add rows to the fit. It may change no array in place.

        Parameters
        ----------
        rows : Rows
            A checked CSR matrix.
        targets : Targets
            In all the classes so far.
        moved : ndarray of int
            The new position of each earlier class.
        context : FitContext
            Where the rows come from.
        """

    def _check_batch(self, rows: Rows, targets: Targets) -> None:
        name = type(self).__name__
        if rows.n_terms < self.n_features_in_:
            raise InputError(
                f"X has {rows.n_terms} features, but {name} is expecting {self.n_features_in_} "
                "features as input, or more. Keep the earlier columns in their places."
            )
        if targets.multilabel != self.multilabel_:
            form = "a list of labels" if self.multilabel_ else "one label"
            raise InputError(
                f"This {name} has learned from {form} a row. "
                "Give this batch's labels in the same form."
            )
        self.check_signs(rows)


def batch_targets(y: Labels, n_rows: int, classes: Labels, sample_weight: SampleWeight) -> Targets:
    """A batch's targets, which may have a single class, with the `classes` named ahead."""
    targets = as_targets(y, n_rows, sample_weight, min_classes=0)
    if classes is None:
        return targets
    named, codes = encode_labels(as_column(classes))
    if (codes == UNLABELLED).any():
        raise InputError("classes holds a missing value (None or NaN). Leave it out.")
    if targets.came_as_matrix and len(named) == targets.n_classes:
        return targets
    return _among(targets, named)[0]


def renumbered(labels: Rows, moved: Codes, n_classes: int) -> Rows:
    """Rows of classes, in which class i has become moved[i]."""
    return Rows(labels.indptr, moved[labels.indices], labels.data, n_classes)


def _among(targets: Targets, others: Array) -> tuple[Targets, Codes]:
    """The targets with these other classes too, and the places that those have among all."""
    is_alike = others.dtype.kind == targets.classes.dtype.kind
    if targets.came_as_matrix and not is_alike and len(others) == targets.n_classes:
        return replace(targets, classes=others), np.arange(len(others), dtype=np.int32)
    if is_alike:
        classes, codes = encode_labels(np.concatenate([others, targets.classes]))
    else:
        classes, codes = encode_labels(others.tolist() + targets.classes.tolist())
    if len(classes) == len(others):  # with no new class, a frame's columns keep their order
        order = codes[: len(others)]
        classes, codes = classes[order], np.argsort(order).astype(np.int32)[codes]
    moved, own = codes[: len(others)], codes[len(others) :]
    if targets.label_sets is None:
        return replace(targets, classes=classes, codes=own[targets.codes]), moved
    label_sets = renumbered(targets.label_sets, own, len(classes))
    return replace(targets, classes=classes, label_sets=label_sets), moved
