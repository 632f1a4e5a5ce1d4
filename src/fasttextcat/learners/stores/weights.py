"""Linear weights, stored dense, quantised or sparse, and scored by one kernel."""

from abc import abstractmethod

import numpy as np
from numpy.typing import DTypeLike

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Codes, Floats
from fasttextcat._core.runtime.buffers import zero_bytes
from fasttextcat._core.scoring import scorers, sparse_scorer, tables
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import checked_rows, keep_values, stack
from fasttextcat._storage.state import State, StateDict, Stored

LANES = 8

# Past this many outputs and weights, a dense [term, output] array is not made.
_MAX_DENSE_OUTPUTS = 256
_MAX_DENSE_WEIGHTS = 1 << 20


def fits_dense(n_terms: int, n_outputs: int) -> bool:
    return n_outputs <= _MAX_DENSE_OUTPUTS or n_terms * n_outputs <= _MAX_DENSE_WEIGHTS


def zero_table(n_terms: int, n_outputs: int, dtype: DTypeLike = np.float32) -> Array:
    """Zeros [term, output] on a cache line, with the slack that the scorer's last load needs."""
    size = n_terms * n_outputs * np.dtype(dtype).itemsize
    return zero_bytes(size + 64)[:size].view(dtype).reshape(n_terms, n_outputs)


def weights_from_columns(
    columns: Rows, bias: Array, by_term: Array | None = None, by_output: Array | None = None
) -> "LinearWeights":
    """columns[output, term] + by_term[term] + by_output[output], in the store that suits it."""
    n_outputs, n_terms = columns.n_rows, columns.n_terms
    base = (
        np.zeros(n_terms, np.float32) if by_term is None else _floats(by_term),
        np.zeros(n_outputs, np.float32) if by_output is None else _floats(by_output),
    )
    if not fits_dense(n_terms, n_outputs):
        return SparseWeights(csr.transpose(columns), bias, base if any(map(np.any, base)) else None)
    table = zero_table(n_terms, n_outputs)
    tables.fill(columns, *base, table)
    return DenseWeights(table, bias)


def fill_scores(
    scorer: scorers.Scorer,
    source: RowSource,
    scores: Floats | None,
    outputs: Codes | None,
    scale_shift: Floats | None = None,
) -> None:
    """`Scorer.score`, on as many threads as pay."""

    def score(part: slice) -> None:
        some = None if scores is None else scores[part]
        ranked = None if outputs is None else outputs[part]
        scorer.score(source.slice(part.start, part.stop), some, ranked, scale_shift)

    parts = threads.split(len(source), source.work * (1 + scorer.n_outputs // 32), 8)
    if len(parts) == 1:
        scorer.score(source, scores, outputs, scale_shift)
    else:
        threads.run(score, parts)


class LinearWeights(Stored):
    """scores = row @ weights[term, output] + bias[output]. Read-only once made."""

    bias: Floats
    n_terms: int
    scorer: scorers.Scorer

    @property
    def n_outputs(self) -> int:
        return len(self.bias)

    @abstractmethod
    def dense(self, terms: Array | None = None) -> Floats:
        """[term, output] as floats, for all terms or for these."""

    @abstractmethod
    def column(self, output: int, terms: Array | slice = slice(None)) -> Floats:
        """One output's weight for every term, or for these."""

    def scores(self, source: RowSource) -> Floats:
        scores = np.empty((len(source), self.n_outputs), np.float32)
        fill_scores(self.scorer, source, scores, None)
        return scores

    def best(self, source: RowSource) -> Codes:
        """Each row's best class, with no array of scores made."""
        best = np.empty(len(source), np.int32)
        fill_scores(self.scorer, source, None, best[:, None])
        return best

    def top(
        self, source: RowSource, k: int, scale_shift: Floats | None = None
    ) -> tuple[Codes, Floats]:
        """Each row's k best outputs and their scores, with no array of all scores.

        `scale_shift` has a scale and then a shift for each output's score.
        """
        outputs, best = np.empty((len(source), k), np.int32), np.empty((len(source), k), np.float32)
        fill_scores(self.scorer, source, best, outputs, scale_shift)
        return outputs, best

    def interleaved(self, term_weights: Floats) -> Floats:
        """The same values, lying where scoring a text reads them soonest."""
        return term_weights

    @staticmethod
    def _checked_bias(state: State) -> Floats:
        bias = state.array("bias", np.float32, None)
        state.require(len(bias), "the weights have no outputs")
        return bias


class DenseWeights(LinearWeights, stored_as="DenseWeights"):
    def __init__(self, table: Array, bias: Array) -> None:
        self.table, self.bias = _with_slack(table), _floats(bias)
        self.n_terms = len(table)
        self.scorer = scorers.DenseScorer(self.table, self.bias)

    def dense(self, terms: Array | None = None) -> Floats:
        return self.table if terms is None else self.table[terms]

    def column(self, output: int, terms: Array | slice = slice(None)) -> Floats:
        return self.table[terms, output]

    def interleaved(self, term_weights: Floats) -> Floats:
        if self.n_outputs > 1:
            return term_weights
        records = zero_table(len(term_weights), 2)
        records[:, 0], records[: self.n_terms, 1:] = term_weights, self.table
        self.scorer = scorers.DenseScorer(records[:, 1:], self.bias)
        return records[:, 0]

    def quantised(self) -> "QuantisedWeights":
        table = np.empty((self.n_terms, self.n_outputs), np.int8)
        scales = np.empty(self.n_terms, np.float32)
        parts = threads.split(self.n_terms, self.table.size, 1)
        threads.run(
            lambda part: tables.quantise(self.table[part], table[part], scales[part]), parts
        )
        return QuantisedWeights(table, scales, self.bias)

    def stored_state(self) -> StateDict:
        return {"table": self.table, "bias": self.bias}

    def restore_state(self, state: State) -> None:
        bias = self._checked_bias(state)
        DenseWeights.__init__(self, state.array("table", np.float32, None, len(bias)), bias)


class QuantisedWeights(LinearWeights, stored_as="QuantisedWeights"):
    """A byte for each weight, times a scale for each term.

    Scoring waits on memory, so all that it reads of a term shares a record: a place for the
    vectorizer's term weight, the scale, and the bytes. A short record lies in one cache line.
    """

    def __init__(self, table: Array, scales: Floats, bias: Floats) -> None:
        self.n_terms, self.bias = len(table), bias
        size = 8 + len(bias)
        size = 1 << (size - 1).bit_length() if size <= 64 else size + -size % 4
        records = zero_table(self.n_terms + 1, size, np.int8)  # the last is an unknown word's
        self._term_weights, self.scales = records.view(np.float32).T[:2]
        self.table, self.scales = records[:-1, 8 : 8 + len(bias)], self.scales[:-1]
        self.table[:], self.scales[:] = table, scales
        self.scorer = scorers.QuantisedScorer(self.table, bias)

    def interleaved(self, term_weights: Floats) -> Floats:
        interleaved = self._term_weights[: len(term_weights)]
        interleaved[:] = term_weights
        return interleaved

    def dense(self, terms: Array | None = None) -> Floats:
        chosen = slice(None) if terms is None else terms
        return _floats(self.table[chosen] * self.scales[chosen, None])

    def column(self, output: int, terms: Array | slice = slice(None)) -> Floats:
        return _floats(self.table[terms, output] * self.scales[terms])

    def stored_state(self) -> StateDict:
        return {"table": self.table, "scales": self.scales, "bias": self.bias}

    def restore_state(self, state: State) -> None:
        bias, scales = self._checked_bias(state), state.array("scales", np.float32, None)
        table = state.array("table", np.int8, len(scales), len(bias))
        QuantisedWeights.__init__(self, table, scales, bias)


class SparseWeights(LinearWeights, stored_as="SparseWeights"):
    """A sparse row of outputs for each term, on top of an optional by_term[t] + by_output[j].

    That base keeps naive Bayes sparse, although a term has a weight in classes that never saw it.
    """

    scorer: sparse_scorer.SparseScorer

    def __init__(self, table: Rows, bias: Array, base: tuple[Floats, Floats] | None = None) -> None:
        self.table, self.bias, self.base = table, _floats(bias), base
        self.n_terms = table.n_rows
        by_term, by_output = base or (None, None)
        self.scorer = sparse_scorer.SparseScorer(table, by_term, by_output, self.bias)

    def dense(self, terms: Array | None = None) -> Floats:
        weights = (self.table if terms is None else self.table.take(terms)).to_dense()
        if self.base:
            weights += self.base[0][slice(None) if terms is None else terms, None] + self.base[1]
        return weights

    def column(self, output: int, terms: Array | slice = slice(None)) -> Floats:
        table = self.table if isinstance(terms, slice) else self.table.take(terms)
        places = np.flatnonzero(table.indices == output)
        weights = np.zeros(table.n_rows, np.float32)
        weights[np.searchsorted(table.indptr, places, "right") - 1] = table.data[places]
        return weights + self.base[0][terms] + self.base[1][output] if self.base else weights

    def interleaved(self, term_weights: Floats) -> Floats:
        interleaved = np.asarray(self.scorer.records)[: len(term_weights), 0]
        interleaved[:] = term_weights
        return interleaved

    def with_mixtures(self, mixtures: Rows, share: float) -> "SparseWeights":
        """Each of the first terms gets its mixture of the others' weights.

        Those that are then under this share of the median output's largest are dropped.
        """
        n_mixed, table, largest = len(mixtures), self.table, np.zeros(self.n_outputs, np.float32)
        np.maximum.at(largest, table.indices, np.abs(table.data))
        least = share * np.median(largest)

        def mixed(run: slice) -> Rows:
            part = mixtures.slice(run.start, run.stop)
            starts, own = part.indptr[:-1], np.arange(run.start, run.stop)
            indptr = part.indptr + np.arange(len(own) + 1)
            terms, shares = np.insert(part.indices, starts, own), np.insert(part.data, starts, 1)
            sums = csr.multiply(Rows(indptr, terms, shares, self.n_terms), table)
            return keep_values(sums, np.abs(sums.data) > least)

        runs = [slice(at, min(at + 4096, n_mixed)) for at in range(0, n_mixed, 4096)]
        rest = table.slice(n_mixed, self.n_terms)
        rest = keep_values(rest, np.abs(rest.data) > least)
        return SparseWeights(stack([*threads.run(mixed, runs), rest]), self.bias)

    def quantised(self) -> "SparseWeights":
        """Rounded to bytes, and kept within half precision, in which a model file holds them."""
        rounded = sparse_scorer.round_to_bytes(self.table)
        return SparseWeights(rounded.with_data(_halves(rounded.data)), self.bias, self.base)

    def stored_state(self) -> StateDict:
        by_term, by_output = self.base or (None, None)
        state = {"bias": self.bias, "by_term": by_term, "by_output": by_output}
        halves = _halves(self.table.data)
        if self.n_outputs > 1 << 16 or not np.array_equal(halves, self.table.data):
            return state | {"table": self.table}
        outputs = self.table.indices.astype(np.uint16)
        return state | {"starts": self.table.indptr, "outputs": outputs, "halves": halves}

    def restore_state(self, state: State) -> None:
        bias, base = self._checked_bias(state), None
        if state.has("table"):
            table = state.rows("table", None, len(bias))
        else:
            starts, outputs = (
                state.array("starts", np.int64, None),
                state.get("outputs", np.ndarray),
            )
            state.require(len(starts), "the weights have no terms")
            values = state.array("halves", np.float16, None)
            table = checked_rows(starts, outputs, values, (len(starts) - 1, len(bias)))
        if state.has("by_term"):
            by_term = state.array("by_term", np.float32, table.n_rows)
            base = by_term, state.array("by_output", np.float32, len(bias))
        SparseWeights.__init__(self, table, bias, base)


def _floats(values: Array) -> Floats:
    return np.ascontiguousarray(values, np.float32)


def _halves(values: Floats) -> Array:
    largest = np.finfo(np.float16).max
    return values.clip(-largest, largest).astype(np.float16)


def _with_slack(table: Array) -> Floats:
    memory = table.base
    if table.dtype == np.float32 and table.flags.c_contiguous and isinstance(memory, np.ndarray):
        slack = memory.ctypes.data + memory.nbytes - table.ctypes.data - table.nbytes
        if memory.flags.c_contiguous and slack >= LANES * table.itemsize:
            return table
    roomy = zero_table(*table.shape)
    roomy[...] = table
    return roomy
