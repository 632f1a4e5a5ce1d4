"""What is known or guessed about the rows' classes, and the models that follow from it.

Arrays over classes have the axes [..., class, problem]. Exclusive classes are one problem. Labels,
and the bits of an output code, are a problem each, with the classes no and yes, so one pass over
the rows serves them all.
"""

from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Floats
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.matrices import keep_values
from fasttextcat._data.targets import Targets
from fasttextcat.learners.base.learner import LEAST_PRIOR
from fasttextcat.learners.stores.weights import DenseWeights, zero_table

_WORDS_A_ROW = 12
_BALANCING_STEPS = 8


class ViewModel(NamedTuple):
    weights: Floats  # [term, class, problem]
    bias: Floats  # [class, problem]


class Beliefs:
    """The labels, and the weight that a guess about each unlabelled row carries."""

    def __init__(self, targets: Targets, unlabelled_weight: float) -> None:
        is_open = targets.codes == UNLABELLED
        self.row_weights = np.where(is_open, 0, targets.sample_weight).astype(np.float32)[
            :, None, None
        ]
        guess_weights = np.where(is_open, unlabelled_weight * targets.sample_weight, 0)
        self.guess_weights = guess_weights.astype(np.float32)[:, None, None]
        members = targets.membership().to_dense()
        shares = np.stack([1 - members, members], 1) if targets.multilabel else members[:, :, None]
        self.known: Floats = shares * self.row_weights  # [row, class, problem]
        self.class_shares = shares_of(sum_rows(self.known))
        self.has_guesses = bool(self.guess_weights.any())

    def with_guesses(self, guesses: Floats) -> Floats:
        """Each row's weight in each class."""
        return self.known + self.guess_weights * guesses

    def balanced_guesses(self, scores: Floats) -> Floats:
        """Probabilities, shifted so that the guesses give each class its share of the labels."""
        probabilities, factors = softmax(scores), np.ones_like(self.class_shares)
        for _ in range(_BALANCING_STEPS):
            row_factors = self.guess_weights[:, 0] / np.einsum("rcp,cp->rp", probabilities, factors)
            found = shares_of(np.einsum("rcp,rp->cp", probabilities, row_factors) * factors)
            factors *= self.class_shares / np.maximum(found, 1e-12)
            factors = np.maximum(factors / factors.max(axis=0), 1e-15)
        probabilities *= factors
        probabilities /= sum_classes(probabilities)
        return probabilities


class View:
    """Some columns of the rows. The linear scorer multiplies by them from either side."""

    def __init__(self, rows: Rows, columns: Array | None = None) -> None:
        self.columns = slice(None) if columns is None else columns
        if columns is not None:
            places = np.full(rows.n_terms, -1, np.int32)
            places[columns] = np.arange(len(columns))
            rows = keep_values(rows, places[rows.indices] >= 0)
            rows = Rows(rows.indptr, places[rows.indices], rows.data, len(columns))
        self.rows, self._by_term = rows, csr.transpose(rows)

    def scores(self, model: ViewModel) -> Floats:
        return _product(self.rows, *model)

    def sums(self, amounts: Floats) -> Floats:
        """[term, class, problem]: the rows, each times its amount for the class, added up."""
        return _product(self._by_term, amounts)

    def naive_bayes(self, memberships: Floats, smoothing: float) -> ViewModel:
        """Each class's distribution of terms, mixed with the uniform one, relative to that.

        The share of the mixture is fixed. With fixed pseudo-counts, a class that gains rows is
        smoothed less and so gains more, until it has them all. The average row counts as a fixed
        number of words: with too few the guesses blur together, and with too many none changes.
        """
        counts = self.sums(memberships)
        masses, sizes = np.maximum(sum_rows(counts), 1e-20), sum_rows(memberships)
        counts *= (1 - smoothing) / smoothing * len(counts) / masses
        counts += 1
        weights = np.log(counts, out=counts)
        weights *= np.minimum(_WORDS_A_ROW * sizes.sum(axis=0) / masses.sum(axis=0), 1e15)
        return ViewModel(weights, np.log(shares_of(sizes) + LEAST_PRIOR))


def softmax(scores: Floats) -> Floats:
    lowered = scores - scores.max(axis=1, keepdims=True)
    probabilities: Floats = np.exp(
        np.maximum(lowered, -30, out=lowered), out=lowered
    )  # no subnormals
    probabilities /= sum_classes(probabilities)
    return probabilities


def sum_rows(amounts: Floats) -> Floats:
    return np.asarray(np.einsum("rcp->cp", amounts))  # several times as fast as sum


def sum_classes(amounts: Floats) -> Floats:
    return np.asarray(np.einsum("rcp->rp", amounts))[:, None]


def shares_of(sizes: Floats) -> Floats:
    return np.asarray(sizes / np.maximum(sizes.sum(axis=0), 1e-30))


def _product(rows: Rows, factors: Floats, bias: Floats | None = None) -> Floats:
    bias = np.zeros(factors.shape[1:], np.float32) if bias is None else bias
    table = factors.reshape(len(factors), bias.size)
    return DenseWeights(table, bias.ravel()).scores(rows).reshape(rows.n_rows, *bias.shape)


def linear_weights(
    parts: list[tuple[View, ViewModel]], n_terms: int, n_outputs: int
) -> DenseWeights:
    """The sum of the views' models, with one column for a problem of two classes."""

    def outputs(by_class: Floats) -> Floats:
        if by_class.shape[1] == 2:
            return by_class[:, 1] - by_class[:, 0]
        return by_class[:, :, 0]

    table = zero_table(n_terms, n_outputs)
    for view, model in parts:
        table[view.columns] += outputs(model.weights)
    return DenseWeights(table, np.sum([outputs(model.bias[None])[0] for _, model in parts], 0))
