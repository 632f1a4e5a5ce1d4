"""The k nearest neighbours, by exact search on an inverted index."""

from __future__ import annotations

from typing import Literal, overload

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Codes, Doubles, Floats
from fasttextcat._base.inputs import MatrixLike
from fasttextcat._base.parameters import check_choice, check_integer
from fasttextcat._core.search import neighbours
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.labels import label_lists
from fasttextcat._data.matrices import collect, stack
from fasttextcat._data.targets import Targets
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.base.incremental import IncrementalMixin, renumbered
from fasttextcat.learners.base.learner import Grid, ProbabilityMixin, Workload
from fasttextcat.learners.base.scorer import Neighbour
from fasttextcat.learners.base.traits import TFIDF, FitContext, Traits
from fasttextcat.learners.stores.neighbour_index import METRICS, NeighbourIndex

_SMOOTHING = np.float32(0.01)  # keeps the logarithm of a class without votes finite
_SHARE_STEPS = np.float32(2**19)  # shares that differ by a step keep distinct logarithms
_NEIGHBOURS_PER_BATCH = 1 << 21


class KNN(ProbabilityMixin, IncrementalMixin, stored_as="KNN"):
    """A vote of the nearest training rows, which are found exactly. Ties go to the earlier row.

    A sample weight counts as so many copies of its row, each of which fills one of the places.
    `predict_proba` gives the shares of the votes. Scores are log(share + 0.01), or the matching
    log-odds for two classes or for labels.

    Parameters
    ----------
    n_neighbors : int, default=15
        The number of voters, or all training rows if there are fewer.
    weights : {"similarity", "uniform", "distance"}, default="similarity"
        A vote's strength: the similarity (0 if it is negative), 1, or 1 / distance. A neighbour
        with similarity 0 does not vote.
    metric : {"cosine", "dot", "euclidean", "jaccard"}, default="cosine"
        The similarity of two rows, and the distance that `kneighbors` gives:

        - "cosine": the cosine. The distance is 1 less that.
        - "dot": the dot product. The distance is its negative, so `weights="distance"` is refused.
        - "euclidean": 1 / (1 + the Euclidean distance).
        - "jaccard": the shared terms over the terms of either row. The distance is 1 less that.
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

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
    >>> labels = ["billing", "billing", "shipping", "shipping"]
    >>> model = ftc.TextClassifier(ftc.KNN(n_neighbors=3)).fit(texts, labels)
    >>> model.predict(["where is my parcel", "refund the invoice"]).tolist()
    ['shipping', 'billing']
    """

    index_: NeighbourIndex  # of the training rows that have weight
    row_labels_: Rows  # [training row, class]
    row_weights_: Doubles

    short_names = ("knn",)
    traits = Traits(multilabel=True, features=TFIDF)

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        weights: Literal["similarity", "uniform", "distance"] = "similarity",
        metric: Literal["cosine", "dot", "euclidean", "jaccard"] = "cosine",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.n_jobs = n_jobs

    @property
    def n_samples_fit_(self) -> int:
        """The number of training rows, without those of weight 0."""
        self.require_fitted()
        return self.index_.n_documents

    @overload
    def kneighbors(
        self,
        X: MatrixLike | None = None,
        n_neighbors: int | None = None,
        return_distance: Literal[True] = True,
    ) -> tuple[Doubles, Array]: ...
    @overload
    def kneighbors(
        self,
        X: MatrixLike | None = None,
        n_neighbors: int | None = None,
        *,
        return_distance: Literal[False],
    ) -> Array: ...
    @overload
    def kneighbors(
        self,
        X: MatrixLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> tuple[Doubles, Array] | Array: ...
    def kneighbors(
        self,
        X: MatrixLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> tuple[Doubles, Array] | Array:
        """Find each row's nearest training rows.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features), optional
            By default, each training row is looked up among the others.
        n_neighbors : int, optional
            By default, the learner's own.
        return_distance : bool, default=True
            If False, only the positions are returned.

        Returns
        -------
        distances : ndarray of shape (n_rows, n_neighbors)
            Nearest first.
        positions : ndarray of shape (n_rows, n_neighbors)
            Among the training rows.
        """
        available = self.n_samples_fit_ - (X is None)
        k = min(self.n_neighbors, available) if n_neighbors is None else n_neighbors
        check_integer("n_neighbors", k, 1, available)
        with threads.thread_limit(self.n_jobs):
            if X is None:
                found, similarities = self._nearest_others(k)
            else:
                found, similarities = self.index_.nearest(self.checked_rows(X), k)
        positions = self._positions[found]
        return (self.index_.distances(similarities), positions) if return_distance else positions

    def probabilities(self, scores: Floats) -> Doubles:
        """Each class's share of the votes."""
        odds = np.exp(scores.astype(np.float64))
        shares = odds - _SMOOTHING
        if self.multilabel_ or self.n_outputs_ < len(self.classes_):
            shares = (odds * (1 + _SMOOTHING) - _SMOOTHING) / (1 + odds)
            shares = shares if self.multilabel_ else np.c_[1 - shares, shares]
        elif self.n_outputs_ == 1:
            return np.ones(scores.shape)
        shares = np.rint(shares * _SHARE_STEPS).clip(0, _SHARE_STEPS) + 0.0  # not -0.0
        return shares / (_SHARE_STEPS if self.multilabel_ else shares.sum(axis=1, keepdims=True))

    def log_probabilities(self, scores: Floats) -> Doubles:
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities(scores))

    def nearest_examples(self, row: Rows) -> list[Neighbour]:
        (rows,), (similarities,) = self._neighbours(row)
        lists = label_lists(self.classes_, self.row_labels_.take(rows))
        labels = lists if self.multilabel_ else [own[0] for own in lists]
        return list(map(Neighbour, rows.tolist(), labels, similarities.tolist()))

    def tuning_grid(self) -> Grid:
        return {"n_neighbors": [self.n_neighbors, 5, 15, 30, 60]}

    def workload(self, n_tokens: int, targets: Targets) -> Workload:
        cause = f"it compares every pair of the {len(targets):,} texts"
        return Workload(len(targets) * n_tokens / 1e12, cause)

    def check_params(self) -> None:
        check_integer("n_neighbors", self.n_neighbors, 1)
        check_choice("weights", self.weights, ("similarity", "uniform", "distance"))
        check_choice("metric", self.metric, METRICS)
        if (self.weights, self.metric) == ("distance", "dot"):
            raise InputError("A dot product is no distance. Use weights='similarity' with it.")

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        if not targets.sample_weight.any():
            raise InputError("Every sample weight is zero, which leaves nothing to learn from.")
        weighty = rows if targets.sample_weight.all() else rows.take(targets.sample_weight > 0)
        index = NeighbourIndex.of(weighty, self.metric)
        self._take(index, targets.membership(), targets.sample_weight.copy())

    def learn_batch(self, rows: Rows, targets: Targets, moved: Codes, context: FitContext) -> None:
        if self.metric != self.index_.metric:
            raise InputError(
                f"metric cannot change between batches, and it was {self.index_.metric!r}. "
                "Call fit to start again."
            )
        earlier = renumbered(self.row_labels_, moved, targets.n_classes)
        self._take(
            self.index_.extended(rows.take(targets.sample_weight > 0)),
            stack([earlier, targets.membership()]),
            np.concatenate([self.row_weights_, targets.sample_weight]),
        )

    def _take(self, index: NeighbourIndex, labels: Rows, weights: Doubles) -> None:
        self.index_, self.row_labels_, self.row_weights_ = index, labels, weights
        self._positions = np.flatnonzero(weights)
        # Weights in a large unit, such as 100 each, must not leave one neighbour to decide.
        copies = weights / max(weights[self._positions].min(), 1)
        self._places = np.maximum(copies, 1) if copies.max() > 1 else None
        totals = np.bincount(labels.indices, weights[labels.row_numbers()], labels.n_terms)
        self._priors = (totals / weights.sum()).astype(np.float32)

    def _neighbours(self, source: RowSource) -> tuple[Codes, Doubles]:
        """[row, rank]: the positions of the nearest training rows, and their similarities."""
        check_integer("n_neighbors", self.n_neighbors, 1)
        k = min(self.n_neighbors, self.index_.n_documents)
        found, similarities = self.index_.nearest(collect(source), k)
        return self._positions[found].astype(np.int32), similarities

    def _nearest_others(self, k: int) -> tuple[Codes, Doubles]:
        found, similarities = self.index_.nearest(self.index_.documents(), k + 1)
        others = found != np.arange(len(found))[:, None]
        others[:, -1] &= ~others.all(axis=1)  # a row need not be among its own nearest
        return found[others].reshape(-1, k), similarities[others].reshape(-1, k)

    def _strengths(self, similarities: Doubles) -> Doubles:
        """A neighbour that has nothing in common with the row is there by position only."""
        if self.weights == "similarity":
            return np.maximum(similarities, 0)
        if self.weights == "uniform":
            return (similarities != 0).astype(np.float64)
        return (similarities != 0) / np.maximum(self.index_.distances(similarities), 1e-15)

    def _shares(self, source: RowSource) -> Floats:
        shares = np.zeros((source.n_rows, len(self.classes_)), np.float32)
        size = max(1, _NEIGHBOURS_PER_BATCH // max(self.n_neighbors, 1))
        for start in range(0, source.n_rows, size):
            stop = min(start + size, source.n_rows)
            voters, similarities = self._neighbours(source.slice(start, stop))
            strengths = self._strengths(similarities)
            if self._places is not None:
                places = self._places[voters]
                strengths *= (1 + (self.n_neighbors - places.cumsum(axis=1)) / places).clip(0, 1)
            ballots = voters, strengths, self.row_labels_, self.row_weights_
            neighbours.tally(*ballots, self._priors, shares[start:stop])
        shares *= _SHARE_STEPS
        np.rint(shares, out=shares)
        return np.minimum(shares / _SHARE_STEPS, 1, out=shares)

    def score_rows(self, source: RowSource) -> Floats:
        shares = self._shares(source)
        if self.multilabel_:
            return np.log((shares + _SMOOTHING) / (1 - shares + _SMOOTHING))
        shares += _SMOOTHING
        if self.n_outputs_ == 1:
            return np.log(shares[:, -1:] / shares[:, :1])
        return np.log(shares, out=shares)

    def fitted_state(self) -> StateDict:
        own = {"index": self.index_, "labels": self.row_labels_, "weights": self.row_weights_}
        return super().fitted_state() | own

    def restore_fitted(self, state: State) -> None:
        super().restore_fitted(state)
        index = state.get("index", NeighbourIndex)
        labels = state.rows("labels", None, len(self.classes_))
        weights = state.array("weights", np.float64, labels.n_rows)
        shape = int(np.count_nonzero(weights)), self.n_features_in_
        state.require((index.n_documents, index.n_terms) == shape, "the index has the wrong shape")
        state.require(weights.min() >= 0, "a row has a negative weight")
        single = self.multilabel_ or (np.diff(labels.indptr) == 1).all()
        state.require(single, "a row does not have one label")
        self._take(index, labels, weights)
