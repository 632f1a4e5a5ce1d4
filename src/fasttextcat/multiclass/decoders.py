"""From the bits' scores to the classes' scores."""

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Codes, Floats, Mask
from fasttextcat._core.search import hamming
from fasttextcat._data.matrices import as_rows, full_rows, true_cells
from fasttextcat._data.outputs import as_outputs, best_classes, count_outputs
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict, Stored
from fasttextcat.learners.adapters.binary_relevance import require_shape
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.stores.weights import DenseWeights, LinearWeights, weights_from_columns
from fasttextcat.multiclass.codes import book_state, restored_book, signs_of

_TIE_BREAK = 1e-3  # of the mean weight of a bit
_PRIOR_ROWS = 3.0  # the evidence that a class's bit scores follow its codeword
_RIDGE = 0.1


class Decoder(Stored, stored_as="Decoder"):
    """Class scores as `_inputs(bit scores) @ weights`. Two classes share one column."""

    def __init__(self, weights: LinearWeights) -> None:
        self.weights = weights

    def scores(self, bits: Floats) -> Floats:
        return self.weights.scores(full_rows(self._inputs(bits)))

    def best(self, bits: Floats) -> Codes:
        return self.weights.best(full_rows(self._inputs(bits)))

    def mixture(self, bits: Floats, output: int) -> Array | None:
        """The factor on each of one row's bit scores in a class's score.

        A decoder that ignores the scores' size has them scaled to match what it reads. For votes,
        that gives the margins behind the votes, which only come near the score.
        """
        scale = np.abs(self._inputs(bits)).sum() / max(np.abs(bits).sum(), 1e-30)
        return self.weights.column(output).astype(np.float64) * scale

    def require_shape(self, n_bits: int, n_outputs: int) -> None:
        fits = (self.weights.n_terms, self.weights.n_outputs) == (n_bits, n_outputs)
        State.require(fits, "the decoder does not fit the code")

    def _inputs(self, bits: Floats) -> Floats:
        return bits

    def stored_state(self) -> StateDict:
        return {"weights": self.weights}

    def restore_state(self, state: State) -> None:
        self.weights = state.get("weights", LinearWeights)


class VoteDecoder(Decoder, stored_as="VoteDecoder"):
    """Each bit votes with its sign alone. The margins count only enough to break ties."""

    _margin_share = _TIE_BREAK

    def _inputs(self, bits: Floats) -> Floats:
        total = np.abs(bits).sum(axis=1, keepdims=True).clip(1e-30)
        votes = np.where(bits > 0, np.float32(1), np.float32(-1))
        return votes + self._margin_share * bits / total


class HammingDecoder(VoteDecoder, stored_as="HammingDecoder"):
    """Votes of equal weight, which the kernel counts on packed bits. The book is all its state."""

    _margin_share = 0.5  # a score stays within 1/4 of n_bits / 2 - distance

    def __init__(self, book: Mask) -> None:
        super().__init__(agreement_weights(book))
        self.book, self._kernel = book, hamming.Book(book)

    def scores(self, bits: Floats) -> Floats:
        scores = super().scores(bits)
        if scores.shape[1] > 1:  # rounding may hide the margin by which the kernel broke a tie
            best = self.best(bits)
            hidden = np.flatnonzero(best != best_classes(scores))
            scores[hidden, best[hidden]] = np.nextafter(scores[hidden].max(axis=1), np.inf)
        return scores

    def best(self, bits: Floats) -> Codes:
        answers = np.empty(len(bits), np.int32)

        def decode(part: slice) -> None:
            self._kernel.nearest(hamming.pack(bits[part] > 0), bits[part], answers[part])

        threads.run(decode, threads.split(len(bits), len(bits) * (50 + self.book.size // 256)))
        return answers

    def stored_state(self) -> StateDict:
        return book_state(self.book)

    def restore_state(self, state: State) -> None:
        HammingDecoder.__init__(self, restored_book(state))


class NormalisedDecoder(Decoder, stored_as="NormalisedDecoder"):
    """Reads the bits at unit length, since a long text's scores may be many times a short one's."""

    def _inputs(self, bits: Floats) -> Floats:
        return unit_scores(bits)


class LearnerDecoder(Decoder, stored_as="LearnerDecoder"):
    """Any learner, fitted to held-out bit scores."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    def scores(self, bits: Floats) -> Floats:
        return self.learner.score_rows(as_rows(unit_scores(bits)))

    def best(self, bits: Floats) -> Codes:
        return self.learner.predict_codes(as_rows(unit_scores(bits)))

    def mixture(self, bits: Floats, output: int) -> None:
        return None

    def require_shape(self, n_bits: int, n_outputs: int) -> None:
        require_shape(self.learner, n_bits, n_outputs)

    def stored_state(self) -> StateDict:
        return {"learner": self.learner}

    def restore_state(self, state: State) -> None:
        self.learner = state.get("learner", Learner)


def agreement_weights(book: Mask, bit_weights: Array | None = None) -> LinearWeights:
    """[bit, class]: half the bit's weight, negated where the class's codeword has a 0."""
    n_classes, n_bits = book.shape
    halves = np.full(n_bits, 0.5, np.float32) if bit_weights is None else bit_weights / 2
    if n_classes == 2 or 8 * np.count_nonzero(book) > book.size:
        return _class_weights(signs_of(book).T * halves[:, None], np.zeros(n_classes))
    ones = true_cells(book)
    return weights_from_columns(
        ones.with_data(2 * halves[ones.indices]), np.zeros(n_classes), by_term=-halves
    )


def weighted_decoder(book: Mask, bits: Floats, truth: Targets) -> Decoder:
    """Each bit's vote weighs the log-odds that it is right on held-out rows."""
    right = np.einsum("i,ij->j", truth.sample_weight, (bits > 0) == book[truth.codes])
    log_odds = np.log((right + 1) / ((truth.sample_weight.sum() - right).clip(0) + 1))
    return VoteDecoder(agreement_weights(book, log_odds.clip(_TIE_BREAK)))


def regression_decoder(book: Mask, bits: Floats, truth: Targets) -> Decoder:
    """Linear discriminant analysis: held-out bit scores are regressed on the class, and a row goes
    to the class whose expected scores are nearest, in the metric of the residuals.

    That discounts bits which are noisy or which err together. A class's expected scores are shrunk
    toward its codeword, so a few rows a class are enough.
    """
    inputs, words = unit_scores(bits).astype(np.float64), signs_of(book).astype(np.float64)
    weights = truth.sample_weight
    shares, sizes = weights / weights.sum(), truth.class_totals()
    mean_word, mean_input = sizes @ words / sizes.sum(), shares @ inputs
    centred = words - mean_word
    sums = truth.class_sums(full_rows(inputs)).to_dense().astype(np.float64)
    slopes = (centred * sums).sum(axis=0) / (sizes @ centred**2).clip(1e-9)
    expected = mean_input + slopes * centred
    means = (sums + _PRIOR_ROWS * expected) / (sizes[:, None] + _PRIOR_ROWS)
    residuals = inputs - means[truth.codes]
    covariance = (residuals.T * shares) @ residuals
    covariance += (_RIDGE * covariance.diagonal().mean() + 1e-3) * np.eye(len(covariance))
    table = np.linalg.solve(covariance, (means - mean_input).T)
    bias = np.log((sizes / sizes.sum()).clip(1e-30)) - ((means + mean_input).T * table).sum(0) / 2
    return NormalisedDecoder(_class_weights(table, bias))


def unit_scores(bits: Floats) -> Floats:
    """Each row over its root mean square."""
    size = np.sqrt(np.square(bits, dtype=np.float64).mean(axis=1, keepdims=True)).clip(1e-30)
    return bits if bits.shape[1] == 1 else bits / size.astype(np.float32)


def _class_weights(table: Array, bias: Array) -> LinearWeights:
    n_outputs = count_outputs(len(bias), multilabel=False)
    return DenseWeights(as_outputs(table, n_outputs), as_outputs(bias, n_outputs))
