"""Exact nearest neighbours among sparse rows."""

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Codes, Doubles, Floats
from fasttextcat._core.search.inverted import InvertedIndex
from fasttextcat._core.search.neighbours import Search
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import stack
from fasttextcat._storage.state import State, StateDict, Stored

METRICS = ("cosine", "dot", "euclidean", "jaccard")


def product_work(queries: RowSource, n_documents: int) -> int:
    """Roughly the nanoseconds of the queries' dot products with so many documents."""
    return queries.work * (20 + n_documents // 64)


class NeighbourIndex(Stored, stored_as="NeighbourIndex"):
    """Documents, kept as postings. Added ones wait for the next search, so that adding is cheap."""

    def __init__(self, metric: str, postings: Rows, waiting: tuple[Rows, ...] = ()) -> None:
        self.metric, self._parts = metric, (postings, waiting)
        self.n_documents = postings.n_terms + sum(map(len, waiting))
        self.n_terms = waiting[-1].n_terms if waiting else postings.n_rows
        self._searchable = None if waiting else self._indexed()

    @classmethod
    def of(cls, rows: Rows, metric: str) -> "NeighbourIndex":
        return cls(metric, csr.transpose(_prepared(rows, metric)))

    def extended(self, rows: Rows) -> "NeighbourIndex":
        """Another index, with these rows too. Their memory must be the caller's to give."""
        postings, waiting = self._parts
        return NeighbourIndex(self.metric, postings, (*waiting, _prepared(rows, self.metric)))

    def documents(self) -> Rows:
        """The rows as the metric sees them."""
        postings, waiting = self._parts
        return stack([csr.transpose(postings), *waiting])

    def nearest(self, rows: Rows, k: int) -> tuple[Codes, Doubles]:
        """Each row's k <= n_documents nearest documents, and the metric's similarity of each."""
        index, sizes = self._searchable = self._searchable or self._indexed()
        found, scores = np.empty((len(rows), k), np.int32), np.empty((len(rows), k), np.float32)
        queries = _prepared(rows, self.metric)
        own_sizes = csr.row_sums(queries, squared=True)

        def search(part: slice) -> None:
            run = queries.slice(part.start, part.stop)
            Search(index, self.metric, sizes).run(run, own_sizes[part], found[part], scores[part])

        threads.run(search, threads.split(len(rows), product_work(rows, self.n_documents)))
        if self.metric == "euclidean":
            return found, 1 / (1 + np.sqrt(np.maximum(own_sizes[:, None] - 2 * scores, 0)))
        return found, scores.astype(np.float64)

    def distances(self, similarities: Doubles) -> Doubles:
        if self.metric == "euclidean":
            return 1 / similarities - 1
        return -similarities if self.metric == "dot" else np.maximum(1 - similarities, 0)

    def _postings(self) -> Rows:
        if self._parts[1]:
            self._parts = csr.transpose(self.documents()), ()
        return self._parts[0]

    def _indexed(self) -> tuple[InvertedIndex, Floats]:
        postings = self._postings()
        index = InvertedIndex(postings)
        if self.metric in ("cosine", "dot"):
            return index, np.zeros(index.padded_size, np.float32)
        return index, index.padded(squared_lengths(postings))

    def stored_state(self) -> StateDict:
        return {"metric": self.metric, "postings": self._postings()}

    def restore_state(self, state: State) -> None:
        metric, postings = state.get("metric", str), state.rows("postings")
        state.require(metric in METRICS and postings.n_terms, "the index is not valid")
        present = metric != "jaccard" or np.isin(postings.data, (0, 1)).all()
        state.require(present, "a Jaccard index holds values other than 0 and 1")
        NeighbourIndex.__init__(self, metric, postings)


def squared_lengths(postings: Rows) -> Doubles:
    """Of each document."""
    return csr.column_sums(postings.with_data(np.square(postings.data)))


def _prepared(rows: Rows, metric: str) -> Rows:
    if metric == "jaccard":
        return rows.with_data(rows.data != 0)
    if metric != "cosine":
        return rows
    lengths = np.sqrt(csr.row_sums(rows, squared=True)).astype(np.float32)
    lengths[lengths == 0] = 1
    divisors = lengths.repeat(rows.indptr[1:] - rows.indptr[:-1])
    return rows.with_data(np.divide(rows.data, divisors, out=divisors))
