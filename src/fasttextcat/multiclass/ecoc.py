"""Error-correcting output codes (Dietterich and Bakiri, 1995)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Floats, Mask
from fasttextcat._base.inputs import LearnerLike, SupportsArray
from fasttextcat._base.parameters import check_choice, check_integer, check_number, seed_of
from fasttextcat._core.search import hamming
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.folds import assign_folds
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.adapters.binary_relevance import for_label_sets, require_shape
from fasttextcat.learners.adapters.scikit_learn import as_learner
from fasttextcat.learners.base.learner import Learner, ProbabilityMixin
from fasttextcat.learners.base.traits import FitContext, Traits
from fasttextcat.learners.naive_bayes.multinomial import MultinomialNB
from fasttextcat.multiclass import assignment, codes, decoders
from fasttextcat.multiclass.held_out import HeldOutAnswers
from fasttextcat.multiclass.search import search_book
from fasttextcat.multiclass.wrapper import Wrapper

_BIT_SCORES_PER_BATCH = 1 << 21
_FEWEST_CLASSES_TO_COMPARE = 10


class ECOC(ProbabilityMixin, Wrapper, stored_as="ECOC"):
    """Error-correcting output codes around any learner.

    It gives each class a codeword, learns each bit with `learner`, and answers with the class whose
    codeword best fits the bits' scores. It takes one label a text, and up to 10,000 classes.

    Parameters
    ----------
    learner : Learner or scikit-learn classifier
        What learns the bits.
    n_bits : int, default=63
        The length of a codeword. K classes allow only 2^(K-1) - 1 distinct bits, so `n_bits_` may
        be less.
    code : str or array of shape (n_classes, n_bits), default="bch"
        The codewords:

        - "bch": words of the strongest BCH code that has enough. The natural lengths are 15, 31,
          63, 127 and 255; another length is the next one up, cut short.
        - "random": random bits; for up to 700 classes, the best of several draws.
        - "exhaustive": every split of up to 12 classes. It ignores `n_bits`.
        - "one-vs-rest": a bit for each class. It ignores `n_bits`.
        - "search": picks bits one by one on held-out scores, from a BCH code and from splits that
          keep like classes together. It keeps the length, at most `n_bits`, with the least error +
          `bit_cost` × length.
        - A matrix of 0 and 1, or of -1 and 1, with a row for each class in sorted order.
    decoding : "hamming", "weighted", "loss", "learned" or a learner, default="hamming"
        How the bits' scores become an answer:

        - "hamming": the codeword with the fewest differing bits. Margins break ties.
        - "weighted": the same, with each bit weighted by the log-odds of its held-out accuracy.
        - "loss": the codeword with the least logistic loss, which is the greatest total margin.
        - "learned": by regression of held-out bit scores on the class (linear discriminant
          analysis).
        - A learner, which is fitted to held-out bit scores. Those may be negative.
    assignment : {"random", "confusion", "distribution"}, default="random"
        Which classes count as alike when BCH, random or exhaustive codewords are dealt out:

        - "random": likeness is not used.
        - "confusion": those that the learner confuses on held-out texts.
        - "distribution": those whose term distributions are near each other, beside the spread
          within them. It needs no extra fit.
    similar : {"together", "apart"}, default="together"
        Whether like classes get near or distant codewords. It changes nothing when all codewords
        are equally far apart, as in an exhaustive code or a BCH code with no more classes than
        bits.
    bit_cost : float, default=1e-4
        The error rate that a search will pay to save one bit.
    n_folds : int, default=3
        The extra fits that give held-out scores, where a parameter needs them.
    random_state : int or None, default=0
        Seeds the code, its assignment and the folds.
    n_jobs : int, optional
        The most threads to use. By default, every CPU.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of scores.
    multilabel_ : bool
        Whether it learned from lists of labels.
    n_features_in_ : int
        The number of columns that it learned from.
    """

    short_names = ("ecoc",)

    _book: Mask
    _decoder: decoders.Decoder

    def __init__(
        self,
        learner: LearnerLike,
        n_bits: int = 63,
        code: Literal["bch", "random", "exhaustive", "one-vs-rest", "search"]
        | SupportsArray
        | Sequence[Sequence[int]] = "bch",
        decoding: Literal["hamming", "weighted", "loss", "learned"] | LearnerLike = "hamming",
        *,
        assignment: Literal["random", "confusion", "distribution"] = "random",
        similar: Literal["together", "apart"] = "together",
        bit_cost: float = 1e-4,
        n_folds: int = 3,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.learner = learner
        self.n_bits = n_bits
        self.code = code
        self.decoding = decoding
        self.assignment = assignment
        self.similar = similar
        self.bit_cost = bit_cost
        self.n_folds = n_folds
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def code_book_(self) -> Array:
        """The codewords, as -1 and 1 in an array of shape (n_classes, n_bits_)."""
        self.require_fitted()
        return codes.signs_of(self._book)

    @property
    def n_bits_(self) -> int:
        """The length of the codewords that were used."""
        self.require_fitted()
        return self._book.shape[1]

    @property
    def min_distance_(self) -> int:
        """The fewest bits in which two codewords differ."""
        self.require_fitted()
        return hamming.Book(self._book).min_distance()

    @property
    def traits(self) -> Traits:
        return replace(super().traits, multilabel=False, log_odds_per_score=1.0)

    @classmethod
    def candidate(cls, targets: Targets) -> Learner | None:
        is_many = targets.n_classes >= _FEWEST_CLASSES_TO_COMPARE and not targets.multilabel
        return cls(MultinomialNB()) if is_many else None

    def check_params(self) -> None:
        super().check_params()
        check_integer("n_bits", self.n_bits, 1, codes.MAX_BITS)
        if np.isscalar(self.code) or self.code is None:
            check_choice(
                "code", self.code, ("bch", "random", "exhaustive", "one-vs-rest", "search")
            )
        if hasattr(self.decoding, "fit"):
            (decoder := as_learner(self.decoding)).check_params()
            if not decoder.traits.negative_values:
                raise InputError(f"{decoder!r} cannot decode, since bits' scores may be negative.")
        else:
            check_choice("decoding", self.decoding, ("hamming", "weighted", "loss", "learned"))
        check_choice("assignment", self.assignment, ("random", "confusion", "distribution"))
        check_choice("similar", self.similar, ("together", "apart"))
        check_number("bit_cost", self.bit_cost, 0, 1)
        check_integer("n_folds", self.n_folds, 2, 1000)

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        learner, targets = self._inner_problem(targets)
        seed = seed_of(self.random_state)
        folds = HeldOutAnswers(
            learner, rows, targets, context, assign_folds(targets, self.n_folds, seed, True)
        )
        self._book = self._make_book(folds, np.random.default_rng(seed))
        self._decoder = self._make_decoder(folds)
        bits = codes.bit_targets(targets, self._book)
        self.learners_ = [for_label_sets(learner).trained(rows, bits, context)]

    def _make_book(self, folds: HeldOutAnswers, rng: np.random.Generator) -> Mask:
        targets = folds.targets
        if not isinstance(self.code, str):
            return codes.checked_book(self.code, targets.classes)
        if self.code == "search":
            return search_book(folds, self.n_bits, self.bit_cost, rng)
        book = codes.make_book(self.code, targets.n_classes, self.n_bits, rng)
        if self.assignment == "random" or self.code == "one-vs-rest":
            return book
        if self.assignment == "confusion":
            alike = assignment.confusion_similarities(folds)
        else:
            alike = assignment.distribution_similarities(folds.rows, targets)
        return assignment.assign(book, alike if self.similar == "together" else -alike, rng)

    def _make_decoder(self, folds: HeldOutAnswers) -> decoders.Decoder:
        # A lone bit's vote gives the same answers as its margin, but ranks no texts.
        is_lone_vote = self._book.shape[1] == 1 and self.decoding in ("hamming", "weighted")
        if self.decoding == "loss" or is_lone_vote:
            return decoders.Decoder(decoders.agreement_weights(self._book))
        if self.decoding == "hamming":
            return decoders.HammingDecoder(self._book)
        bits, truth = folds.bit_scores(self._book), folds.answered
        if self.decoding == "weighted":
            return decoders.weighted_decoder(self._book, bits, truth)
        if self.decoding == "learned":
            return decoders.regression_decoder(self._book, bits, truth)
        inputs = as_rows(decoders.unit_scores(bits))
        return decoders.LearnerDecoder(as_learner(self.decoding).trained(inputs, truth))

    def score_rows(self, source: RowSource) -> Floats:
        return np.concatenate(list(map(self._decoder.scores, self._bit_scores(source))))

    def predict_codes(self, source: RowSource) -> Codes:
        return np.concatenate(list(map(self._decoder.best, self._bit_scores(source))))

    def _bit_scores(self, source: RowSource) -> Iterator[Floats]:
        size = _BIT_SCORES_PER_BATCH // self._book.shape[1]
        return map(self._outputs, self.batches(source, size))

    def _mixture(self, outputs: Floats, output: int) -> Array | None:
        return self._decoder.mixture(outputs, output)

    def fitted_state(self) -> StateDict:
        own = codes.book_state(self._book) | {"decoder": self._decoder}
        return super().fitted_state() | own

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        self._book = codes.restored_book(state)
        n_classes, n_bits = self._book.shape
        fits = n_classes == len(self.classes_) and not self.multilabel_
        state.require(fits, "the code does not fit the classes")
        self.learners_ = state.get("learners", list)
        state.require(len(self.learners_) == 1, "the bits need one learner")
        require_shape(self.learners_[0], self.n_features_in_, n_bits)
        self._decoder = state.get("decoder", decoders.Decoder)
        self._decoder.require_shape(n_bits, self.n_outputs_)
