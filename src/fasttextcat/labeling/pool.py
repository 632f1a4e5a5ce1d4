"""A pool of texts as one matrix, from which a model reads only the terms that it has."""

from collections.abc import Iterator

import numpy as np

from fasttextcat._base.arrays import Array, Floats
from fasttextcat._base.estimator import clone, twin_of
from fasttextcat._core.search import pool as kernel
from fasttextcat._core.sparse.rows import RowSource
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets
from fasttextcat.features import term_weights
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.copies import first_copies
from fasttextcat.features.corpus import AnyTokenized
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.stores.weights import DenseWeights
from fasttextcat.pipeline.backend import LocalBackend, TrainingSet, on_rows

_NEAR_COPY = 0.9  # cosine


class Pool:
    """Rows are in a random order, so any run of them is a fair sample. They are called places.

    A place is fresh while its text has words, and neither it nor a copy has been dealt with.
    """

    def __init__(self, corpus: AnyTokenized, features: BaseVectorizer, seed: int) -> None:
        self.rows = np.random.default_rng(seed).permutation(len(corpus))  # by place
        self.places = np.argsort(self.rows)
        shuffled = corpus.take(self.rows)
        self.vectorizer, source = _without_labels(features).trained(shuffled, None)
        self.matrix = collect(source)
        self.originals = first_copies(shuffled)
        self._has_words = np.diff(self.matrix.indptr) > 0
        self._scratch = np.zeros(self.matrix.n_terms, np.float32)
        self._columns, self._n_columns = np.full(self.matrix.n_terms, -1, np.int32), 0
        self.reopen()

    def __len__(self) -> int:
        return len(self.rows)

    def reopen(self) -> None:
        self.is_open = np.ones(len(self), bool)
        self.is_fresh = self._has_words & (self.originals == np.arange(len(self)))

    def close(self, places: Array) -> None:
        self.is_open[places] = self.is_fresh[self.originals[places]] = False

    def admit_all_terms(self) -> None:
        """Keeps the vectorizer's own columns, for a learner that looks at what they stand for."""
        self._n_columns = self.matrix.n_terms
        self._columns = np.arange(self._n_columns, dtype=np.int32)

    def admit_terms(self, places: Array) -> int:
        """Gives columns to these texts' new terms, and counts them."""
        terms = self.matrix.take(places).indices
        new = np.unique(terms[self._columns[terms] < 0])
        self._columns[new] = np.arange(self._n_columns, self._n_columns + len(new))
        self._n_columns += len(new)
        return len(new)

    def narrowed(self, places: Array) -> RowSource:
        """These texts, in the admitted terms alone: a model of them is small and stays cached."""
        return kernel.Narrowed(self.matrix, places, self._columns, max(self._n_columns, 1))

    def scores(self, learner: Learner, places: Array) -> Iterator[Floats]:
        """The scores of these texts, in batches, by a learner of the admitted terms."""
        source, weights = self.narrowed(places), learner.linear_weights()
        is_direct = weights is not None and learner.linear_input(source) is source
        if weights and is_direct and weights.n_outputs == 1 and 2 * len(places) > len(self):
            # One weight a term stays in the cache at full width, which saves the narrowing.
            wide = np.append(weights.column(0), np.float32(0))[self._columns, None]
            yield DenseWeights(wide, weights.bias).scores(self.matrix)[places]
        elif len(places):
            yield from (
                np.ascontiguousarray(learner.score_rows(b)) for b in learner.batches(source)
            )

    def unlike(self, ranked: Array, n_wanted: int) -> Array:
        """The first of these places that are no near copies of each other."""
        return kernel.unlike(self.matrix, ranked, n_wanted, _NEAR_COPY, self._scratch)

    def filled(self, chosen: Array, n_wanted: int) -> Array:
        """The batch with fresh texts added, or else with those that are left, one of each."""
        taken = np.zeros(len(self), bool)
        taken[self.originals[chosen]] = True
        left = np.flatnonzero(self.is_open & ~taken[self.originals])
        left = left[np.unique(self.originals[left], return_index=True)[1]]
        left = left[np.argsort(~self.is_fresh[left], kind="stable")]
        return np.r_[chosen, left[: n_wanted - len(chosen)]]

    def matches(self, keywords: list[str], n_wanted: int) -> Array:
        """The fresh places that the keywords weigh most in."""
        vectorizer, fields = self.vectorizer, self.vectorizer.fields_ or []
        blanks = {name: [None] * len(keywords) for name in vectorizer.value_fields}
        query = dict.fromkeys(fields, keywords) | blanks if blanks else keywords
        wanted = collect(vectorizer.rows(query)).indices
        wanted = wanted[(wanted >= len(vectorizer.values_)) & (wanted < vectorizer.n_whole_terms_)]
        hits = np.flatnonzero(np.isin(self.matrix.indices, wanted))
        texts = np.searchsorted(self.matrix.indptr, hits, "right") - 1
        weights = np.bincount(texts, self.matrix.data[hits], len(self)) * self.is_fresh
        found = np.flatnonzero(weights)
        return found[np.argsort(-weights[found], kind="stable")[:n_wanted]]


class PoolBackend(LocalBackend):
    """Trains on the terms and weights of the whole pool, in place of the labelled texts' own."""

    def __init__(self, pool: Pool) -> None:
        self._fitted = pool.vectorizer

    def vectorize(
        self, vectorizer: BaseVectorizer, corpus: AnyTokenized, targets: Targets
    ) -> TrainingSet:
        return on_rows(twin_of(self._fitted), collect(self._fitted.corpus_rows(corpus)))


def _without_labels(features: BaseVectorizer) -> BaseVectorizer:
    if features.get_params()["term_weight"] in term_weights.FROM_LABELS:
        features = clone(features, term_weight="idf")
    return clone(features, select=None, max_features=None) if features.needs_labels else features
