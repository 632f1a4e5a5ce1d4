"""Predictions beside the truth, and the counts that most measures come from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from fasttextcat._base.arrays import Array, Doubles, Labels, Matrix
from fasttextcat._base.parameters import check_choice, check_number
from fasttextcat.metrics.label_matrix import (
    LabelMatrix,
    check_lengths,
    label_matrix,
    shared_classes,
    true_labels,
)

Average = Literal["micro", "macro"] | None
Measure = Literal[
    "accuracy",
    "micro_precision",
    "micro_recall",
    "micro_f1",
    "macro_precision",
    "macro_recall",
    "macro_f1",
]


def ratio(part: Array, whole: Array) -> Doubles:
    """part / whole, and 0 where the whole is 0."""
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)


@dataclass(frozen=True)
class Counts:
    """Totals per class, on the last axis. A first axis, if there is one, holds resamples."""

    hits: Array
    true: Array
    predicted: Array
    n_right: Array
    n_texts: Array

    @classmethod
    def from_tally(cls, totals: Array) -> "Counts":
        """From sums of the rows of `Outcomes.tally`."""
        hits, true, predicted = np.split(totals[..., :-2], 3, axis=-1)
        return cls(hits, true, predicted, totals[..., -2], totals[..., -1])

    def accuracy(self) -> Doubles:
        return ratio(self.n_right, self.n_texts)

    def precision(self, average: Average) -> Doubles:
        return self._averaged(self.predicted, average)

    def recall(self, average: Average) -> Doubles:
        return self._averaged(self.true, average)

    def f_score(self, average: Average, beta: float = 1.0) -> Doubles:
        check_number("beta", beta, 0, 1e6)
        return self._averaged((beta**2 * self.true + self.predicted) / (1 + beta**2), average)

    def _averaged(self, wholes: Array, average: Average) -> Doubles:
        check_choice("average", average, ("micro", "macro", None))
        if average == "micro":
            return ratio(self.hits.sum(axis=-1), wholes.sum(axis=-1))
        by_class = ratio(self.hits, wholes)
        if average is None:
            return by_class
        return ratio(by_class.sum(axis=-1), np.count_nonzero(self.true + self.predicted, axis=-1))


MEASURES: dict[str, Callable[[Counts], Doubles]] = {
    "accuracy": Counts.accuracy,
    "micro_precision": lambda counts: counts.precision("micro"),
    "micro_recall": lambda counts: counts.recall("micro"),
    "micro_f1": lambda counts: counts.f_score("micro"),
    "macro_precision": lambda counts: counts.precision("macro"),
    "macro_recall": lambda counts: counts.recall("macro"),
    "macro_f1": lambda counts: counts.f_score("macro"),
}


@dataclass(frozen=True)
class ConfusionMatrix:
    """The cells of a confusion matrix that are not zero, largest first.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
    true : ndarray of int
        Each cell's true class, as a position in `classes`.
    predicted : ndarray of int
        Each cell's predicted class, likewise.
    counts : ndarray of int
        The texts in each cell.
    """

    classes: Array
    true: Array
    predicted: Array
    counts: Array

    def to_dense(self) -> Array:
        """Return the whole matrix.

        Returns
        -------
        ndarray of shape (n_classes, n_classes)
            A row for each true class, and a column for each predicted one.
        """
        dense = np.zeros((len(self.classes),) * 2, np.int64)
        dense[self.true, self.predicted] = self.counts
        return dense


@dataclass(frozen=True)
class Outcomes:
    """True and predicted labels, as CSR matrices [text, class] of ones."""

    classes: Array
    true: Matrix
    predicted: Matrix

    @classmethod
    def of(cls, y_true: Labels, y_pred: Labels, classes: Labels = None) -> "Outcomes":
        """The classes are sorted, unless `classes` gives the first of them."""
        classes = shared_classes(y_true, y_pred, classes)
        truth, answers = true_labels(y_true, classes), label_matrix(y_pred, classes)
        if classes is None:
            truth = truth.over(label_matrix(answers.over(truth.classes).classes).classes)
        return cls.aligned(truth, answers)

    @classmethod
    def aligned(cls, truth: LabelMatrix, answers: LabelMatrix) -> "Outcomes":
        check_lengths(len(truth), len(answers), "predictions")
        answers = answers.over(truth.classes)
        return cls(answers.classes, truth.over(answers.classes).marks, answers.marks)

    def __len__(self) -> int:
        return self.true.shape[0]

    def over(self, classes: Array) -> "Outcomes":
        """The same outcomes, with `classes` as the first columns."""
        true, predicted = (
            LabelMatrix(self.classes, marks, np.zeros(len(self), bool), True).over(classes)
            for marks in (self.true, self.predicted)
        )
        return Outcomes(true.classes, true.marks, predicted.marks)

    @cached_property
    def hits(self) -> Matrix:
        return self.true.multiply(self.predicted)

    @cached_property
    def right(self) -> Array:
        """The texts whose label, or whole set of labels, is right."""
        if self._has_one_label_each:
            return self.true.indices == self.predicted.indices
        hits, true, predicted = (np.diff(marks.indptr) for marks in self._marks)
        return (hits == true) & (hits == predicted)

    @cached_property
    def counts(self) -> Counts:
        found = self.true.indices[self.right] if self._has_one_label_each else self.hits.indices
        hits, true, predicted = (
            np.bincount(codes, minlength=len(self.classes))
            for codes in (found, self.true.indices, self.predicted.indices)
        )
        return Counts(hits, true, predicted, self.right.sum(), np.array(len(self)))

    def tally(self) -> Matrix:
        """What each text adds to the counts, as one row."""
        from scipy.sparse import csr_array, hstack

        ends = csr_array(np.c_[self.right, np.ones(len(self))])
        return hstack([*self._marks, ends], format="csr")

    def confusions(self) -> ConfusionMatrix:
        """Hits are on the diagonal. Each missed label pairs with each that was given wrongly."""
        from scipy.sparse import csr_array

        if self._has_one_label_each:
            pairs = self.true.indices[~self.right], self.predicted.indices[~self.right]
            cells = csr_array((np.ones(len(pairs[0]), int), pairs), self.classes.shape * 2).tocoo()
        else:
            cells = ((self.true - self.hits).T @ (self.predicted - self.hits)).tocoo()
        found = np.flatnonzero(self.counts.hits)
        true, predicted = np.r_[found, cells.row], np.r_[found, cells.col]
        counts = np.r_[self.counts.hits[found], cells.data]
        order = np.lexsort((predicted, true, -counts))
        return ConfusionMatrix(self.classes, true[order], predicted[order], counts[order])

    def with_ancestors(self, separator: str) -> "Outcomes":
        """The outcomes in which each label `a/b/c` brings `a/b` and `a` with it."""
        true, predicted = (
            LabelMatrix(self.classes, marks, np.zeros(len(self), bool), True).with_ancestors(
                separator
            )
            for marks in (self.true, self.predicted)
        )
        return Outcomes(true.classes, true.marks, predicted.marks)

    @cached_property
    def _has_one_label_each(self) -> bool:
        return all((np.diff(marks.indptr) == 1).all() for marks in (self.true, self.predicted))

    @property
    def _marks(self) -> tuple[Matrix, Matrix, Matrix]:
        return self.hits, self.true, self.predicted
