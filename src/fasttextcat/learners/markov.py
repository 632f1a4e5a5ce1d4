"""A language model for each class (Peng, Schuurmans and Wang, 2004)."""

from itertools import pairwise
from typing import Literal

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Codes
from fasttextcat._base.parameters import check_choice, check_integer, check_number
from fasttextcat._core.solvers import markov
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import as_rows, stack
from fasttextcat._data.outputs import as_outputs
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.chains import ngram_links
from fasttextcat.features.vocabulary import MAX_NGRAM
from fasttextcat.learners.base.class_sums import ClassSumLearner
from fasttextcat.learners.base.counting import CountingMixin
from fasttextcat.learners.base.learner import LEAST_PRIOR, Grid, Workload
from fasttextcat.learners.base.traits import COUNTS, FitContext, Traits
from fasttextcat.learners.stores.weights import (
    LANES,
    DenseWeights,
    LinearWeights,
    SparseWeights,
    weights_from_columns,
    zero_table,
)

_USUAL_ORDERS = {"words": 2, "characters": 5}
_UNIT_SAMPLE = 20_000


class MarkovChain(CountingMixin, ClassSumLearner, stored_as="MarkovChain"):
    """Answers with the class whose n-gram model makes the text likeliest, so that order counts.

    That suits authorship and language identification. On a bare matrix, each column is a single
    token.

    Parameters
    ----------
    order : int, optional
        The longest n-gram. By default, 2 for words and 5 for characters.
    unit : {"words", "characters"}, default="words"
        Words include punctuation, and both are case-folded. A vectorizer of your own decides the
        unit instead, and also the order if that is None. It must give plain counts:
        `ngram_range=(1, n), tf="raw", term_weight=None, norm=None`.
    backoff : float, default=8.0
        How much a context leaves to the shorter one, for each distinct token seen after it. 1 is
        Witten-Bell smoothing.
    smoothing : float, default=0.2
        The share of each class's distribution of single tokens that is uniform.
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

    _links: Codes  # as `ngram_links` gives them
    _counts_in_units: bool  # not in a model of format 1

    short_names = ("markov",)

    def __init__(
        self,
        order: int | None = None,
        unit: Literal["words", "characters"] = "words",
        *,
        backoff: float = 8.0,
        smoothing: float = 0.2,
        n_jobs: int | None = None,
    ) -> None:
        self.order = order
        self.unit = unit
        self.backoff = backoff
        self.smoothing = smoothing
        self.n_jobs = n_jobs

    @property
    def traits(self) -> Traits:
        is_words = self.unit == "words"
        features = {
            "ngram_range": (1, self.order or _USUAL_ORDERS["words" if is_words else "characters"]),
            "tokens": "punctuation" if is_words else "characters",
        }
        return Traits(
            multilabel=True,
            negative_values=False,
            features={**COUNTS, **features},
            fixed_features=True,
        )

    def tuning_grid(self) -> Grid:
        return {"backoff": [self.backoff, 1.0, 3.0, 8.0, 20.0]}

    def workload(self, n_tokens: int, targets: Targets) -> Workload:
        cause = f"it weighs the n-grams of {n_tokens:,} tokens for {targets.n_classes:,} classes"
        return Workload(targets.multilabel * n_tokens * targets.n_outputs / 2e8, cause)

    def read_context(self, context: FitContext) -> None:
        self._counts_in_units = True
        if context.vectorizer is not None:
            self._links = _checked_links(context.vectorizer)
        elif len(getattr(self, "_links", ())) != self.n_features_in_:
            self._links = np.arange(self.n_features_in_, dtype=np.int32)[:, None].repeat(3, axis=1)
            self._links[:, 0] = 1

    def derive_weights(self) -> LinearWeights:
        if self.multilabel_:
            return self._label_weights()
        priors = np.log(np.maximum(self.sizes_ / self.sizes_.sum(), LEAST_PRIOR))
        columns = self._weigh(self.sums_)
        if self.n_outputs_ == 1:
            return DenseWeights(as_outputs(columns.to_dense().T, 1), as_outputs(priors, 1))
        if self.n_outputs_ <= LANES:
            return weights_from_columns(columns, priors)
        return SparseWeights(csr.transpose(columns), priors)  # few classes share an n-gram

    def _label_weights(self) -> LinearWeights:
        """Each label's model, less that of all other rows."""
        table, (whole, size) = zero_table(self.n_features_in_, self.n_outputs_), self.totals()

        def fill(label: int) -> None:
            own = self.sums_.slice(label, label + 1)
            rest = whole - own.to_dense()
            yes, no = self._weigh(stack([own, as_rows(rest * (rest > 1e-6 * whole))])).to_dense()
            table[:, label] = yes - no

        threads.run(fill, range(self.n_outputs_))
        shares = self.sizes_[:-1] / size
        odds = (shares + LEAST_PRIOR) / np.maximum(1 - shares, LEAST_PRIOR)
        return DenseWeights(table, np.log(odds))

    def _weigh(self, counts: Rows) -> Rows:
        counts = _in_units(counts) if self._counts_in_units else counts
        weights, lengths = np.zeros(len(counts.data), np.float32), self._links[:, 0]
        order = min(self.order or MAX_NGRAM, int(lengths.max()))
        uniform = 1 / max(int(np.count_nonzero(lengths == 1)), 1)

        def weigh(part: slice) -> None:
            markov.weigh(
                counts.slice(part.start, part.stop),
                self._links,
                weights[counts.indptr[part.start] : counts.indptr[part.stop]],
                order=order,
                backoff=self.backoff,
                smoothing=self.smoothing,
                uniform=uniform,
            )

        threads.run(weigh, threads.split(counts.n_rows, 30 * counts.work, 1))
        return counts.with_data(weights)

    def check_params(self) -> None:
        if self.order is not None:
            check_integer("order", self.order, 1, MAX_NGRAM)
        check_choice("unit", self.unit, _USUAL_ORDERS)
        check_number("backoff", self.backoff, 1e-6, 1e6)
        check_number("smoothing", self.smoothing, 1e-6, 1 - 1e-6)

    def fitted_state(self) -> StateDict:
        return super().fitted_state() | {"links": self._links, "units": self._counts_in_units}

    def restore_fitted(self, state: State) -> None:
        self._counts_in_units = state.has("units") and state.get("units", bool)
        n_terms = state.integer("n_features", 1)
        self._links = links = state.array("links", np.int32, n_terms, 3)
        state.require(links.min() >= 0 and links[:, 1:].max() < n_terms, "a link is out of range")
        super().restore_fitted(state)


def _in_units(counts: Rows) -> Rows:
    """Each class's counts over that of an n-gram that it has seen once.

    Weighted or repeated rows would otherwise pass for more evidence, and leave a class less for
    the n-grams that it has not seen. In any language a good part of the n-grams occur once, so a
    low quantile finds that count. Its weights keep rows of next to no weight from setting it.
    """
    data = counts.data.copy()
    for start, stop in pairwise(counts.indptr.tolist()):
        own = data[start:stop]
        if len(seen := own[own > 0]):
            seen = np.sort(seen[:: len(seen) // _UNIT_SAMPLE + 1])
            weights = np.cumsum(seen**0.25, dtype=np.float64)  # NumPy 1 has no weighted quantile
            own /= seen[np.searchsorted(weights / weights[-1], 0.2)]
    return counts.with_data(data)


def _checked_links(vectorizer: BaseVectorizer) -> Codes:
    (features,) = vectorizer.feature_maps.values()
    links = ngram_links(features.vocabulary)
    are_counts = features.tf == "raw" and features.norm is None and (features.weights == 1).all()
    is_whole = links.min() >= 0 and links[:, 1:].max() < len(links) == vectorizer.n_terms_
    if not (are_counts and is_whole):
        raise InputError(
            "MarkovChain needs plain counts of n-grams and of all their parts, which "
            f"{vectorizer!r} does not give. Leave the vectorizer out, or use one with "
            "ngram_range=(1, n), tf='raw', term_weight=None and norm=None, and with no subwords, "
            "max_df or max_features. It reads no categories or numbers."
        )
    return links
