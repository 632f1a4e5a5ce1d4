"""What a fitted model is asked when rows are scored. All but `score_rows` has a plain default."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Doubles, Floats, Labels
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import collect, keep_values, rows_of_ones, stack
from fasttextcat._data.outputs import (
    as_class_scores,
    best_classes,
    count_outputs,
    log_softmax,
    sigmoid,
    top_scores,
)
from fasttextcat.learners.base.traits import Traits
from fasttextcat.learners.stores.weights import LinearWeights

_SCORES_PER_BATCH = 1 << 20
_MAX_LEFT_OUT = 1000  # the terms of a row that an explanation tries without
_VALUES_PER_BATCH = 1 << 22
_TERMS_TRIED = 5000  # for their strength, where there are no weights to read


class Neighbour(NamedTuple):
    """A training text that is near the one being explained.

    Attributes
    ----------
    row : int
        Its position among the training texts.
    label : label or list of labels
    similarity : float
        By the learner's `metric`.
    """

    row: int  # among the training texts
    label: Labels
    similarity: float


class RowScorer(ABC):
    """Gives sparse rows a score for each output, and higher is likelier.

    Where an output is a yes-or-no question (two classes, or each label of multi-label data), a
    score above 0 says yes.
    """

    classes_: Array
    multilabel_: bool
    n_features_in_: int

    @abstractmethod
    def score_rows(self, source: RowSource) -> Floats:
        """Give each row a score for each class.

        Parameters
        ----------
        source : RowSource
            Sparse rows. `source.collect().to_scipy()` gives them as a matrix.

        Returns
        -------
        ndarray of float32, of shape (n_rows, n_outputs)
            Two exclusive classes share one column: the second's score less the first's. With lists
            of labels, a score above 0 says yes.
        """

    @property
    def traits(self) -> Traits:
        """The facts that the rest of the package acts on."""
        return Traits()

    @property
    def n_outputs_(self) -> int:
        """The columns of scores: one a class, but two exclusive classes share one."""
        return count_outputs(len(self.classes_), self.multilabel_)

    @property
    def rows_per_batch(self) -> int:
        """So many rows' scores take little memory, however many classes there are."""
        return max(1, _SCORES_PER_BATCH // len(self.classes_))

    def batches(self, source: RowSource, size: int | None = None) -> list[RowSource]:
        """Split rows into runs.

        Parameters
        ----------
        source : RowSource
            Sparse rows, which may be made only as they are read.
        size : int, optional
            By default, `rows_per_batch`.

        Returns
        -------
        list of RowSource
        """
        size = size or self.rows_per_batch
        if source.n_rows <= size:
            return [source]
        return [source.slice(i, min(i + size, len(source))) for i in range(0, len(source), size)]

    def predict_codes(self, source: RowSource) -> Codes:
        """Return each row's best class.

        Parameters
        ----------
        source : RowSource
            Sparse rows, which may be made only as they are read.

        Returns
        -------
        ndarray of int
            Positions in `classes_`.
        """
        return np.concatenate([best_classes(self.score_rows(b)) for b in self.batches(source)])

    def top_outputs(
        self, source: RowSource, k: int, scale_shift: Floats | None = None
    ) -> tuple[Codes, Floats]:
        """Return each row's best outputs and their scores.

        Parameters
        ----------
        source : RowSource
            Sparse rows, which may be made only as they are read.
        k : int
        scale_shift : ndarray of shape (2, n_outputs), optional
            A factor and then an addend for each output's scores.

        Returns
        -------
        outputs : ndarray of shape (n_rows, k)
        scores : ndarray of shape (n_rows, k)
        """
        scale, shift = (np.float32(1), np.float32(0)) if scale_shift is None else scale_shift
        parts = [top_scores(self.score_rows(b) * scale + shift, k) for b in self.batches(source)]
        outputs, best = map(np.concatenate, zip(*parts, strict=True))
        return outputs, best

    def probabilities(self, scores: Floats) -> Doubles:
        """Turn scores into the learner's own probabilities, which are not calibrated.

        Parameters
        ----------
        scores : ndarray of shape (n_rows, n_outputs)
            As `score_rows` gives them.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        if self.multilabel_:
            return sigmoid(scores * self.traits.log_odds_per_score).clip(max=np.nextafter(1, 0))
        if self.n_outputs_ < len(self.classes_):
            return sigmoid(np.c_[-scores, scores] * self.traits.log_odds_per_score)
        return np.exp(self.log_probabilities(scores))

    def log_probabilities(self, scores: Floats) -> Doubles:
        """Return the logarithms of `probabilities`, which stay distinct where those round off.

        Parameters
        ----------
        scores : ndarray of shape (n_rows, n_outputs)
            As `score_rows` gives them.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        log_odds = scores.astype(np.float64) * self.traits.log_odds_per_score
        if self.multilabel_:
            return -np.logaddexp(0, -log_odds)
        return log_softmax(as_class_scores(log_odds, len(self.classes_)))

    def confident_nodes(self, probabilities: Array, min_probability: float) -> tuple[Array, Array]:
        """Where labels are paths, find each row's deepest node that is likely enough.

        Parameters
        ----------
        probabilities : ndarray of shape (n_rows, n_classes)
        min_probability : float

        Returns
        -------
        nodes : ndarray of shape (n_rows,)
            None where there is no such node.
        probabilities : ndarray of shape (n_rows,)
        """
        return np.full(len(probabilities), None), probabilities.max(axis=1)

    def linear_weights(self) -> LinearWeights | None:
        """Return the weights whose scores of `linear_input` are this learner's, if it has such.

        Returns
        -------
        LinearWeights or None
        """
        return None

    def linear_input(self, source: RowSource) -> RowSource:
        """Return the rows as the weights read them.

        Parameters
        ----------
        source : RowSource
            Sparse rows, which may be made only as they are read.

        Returns
        -------
        RowSource
        """
        return source

    def contributions(self, row: Rows, output: int) -> tuple[Codes, Array, float]:
        """Split one row's score among its terms.

        Without linear weights, a term adds what the score loses when the term is left out.

        Parameters
        ----------
        row : Rows
        output : int
            The column of scores.

        Returns
        -------
        terms : ndarray of int
        parts : ndarray
            What each term adds.
        bias : float
            The rest of the score.
        """
        if (weights := self.linear_weights()) is not None:
            row = collect(self.linear_input(row))
            parts = weights.column(output, row.indices).astype(np.float64) * row.data
            return row.indices, parts, float(weights.bias[output])
        score, losses = float(self.score_rows(row)[0, output]), np.zeros(len(row.indices))
        telling = np.argsort(-np.abs(row.data), kind="stable")[:_MAX_LEFT_OUT]
        size = max(1, _VALUES_PER_BATCH // (len(row.indices) + self.n_outputs_))
        for first in range(0, len(telling), size):
            places = telling[first : first + size]
            without = [keep_values(row, row.indices != term) for term in row.indices[places]]
            losses[places] = score - self.score_rows(stack(without))[:, output].astype(np.float64)
        return row.indices, losses, score - float(losses.sum())

    def term_strengths(self, n_terms: int) -> Callable[[int], Array]:
        """Tell how much each term speaks for an output.

        Parameters
        ----------
        n_terms : int
            How many of the first terms to weigh.

        Returns
        -------
        callable
            From an output to those terms' strengths.
        """
        if (weights := self.linear_weights()) is not None:
            return lambda output: weights.column(output)[:n_terms]
        scores = self.score_rows(self.lone_terms(n_terms))
        return lambda output: scores[1:, output] - scores[0, output]

    def lone_terms(self, n_terms: int) -> Rows:
        """Make an empty row, and then a row for each of the first, and so commonest, terms.

        Parameters
        ----------
        n_terms : int

        Returns
        -------
        Rows
        """
        terms = np.arange(min(n_terms, _TERMS_TRIED))
        return rows_of_ones(np.r_[0, np.ones_like(terms)], terms, self.n_features_in_)

    def nearest_examples(self, row: Rows) -> list[Neighbour]:
        """Return the training rows that decide one row's scores, if the learner keeps any.

        Parameters
        ----------
        row : Rows

        Returns
        -------
        list of Neighbour
        """
        return []
