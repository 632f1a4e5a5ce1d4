"""The terms that a vectorizer knows, as flat arrays, and the tables that find them in texts."""

from functools import cached_property

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Mask
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._core.text.pairs import PairTable
from fasttextcat._core.text.subwords import SubwordFinder
from fasttextcat._core.text.word_table import WordTable
from fasttextcat._core.text.words import Words
from fasttextcat._storage.state import State, StateDict, Stored
from fasttextcat.features.analysis import stored_words

NO_COLUMN = -1
MAX_NGRAM = 16


class Vocabulary(Stored, stored_as="Vocabulary"):
    """Words and n-grams are nodes, words first. An n-gram is an earlier node and one more word.

    A node without a column is kept only as a step toward a longer n-gram. Subwords, if any, are
    those of the words that have columns, and take the columns after all the nodes'.
    """

    def __init__(
        self,
        words: Words,
        ngrams: Codes,
        columns: Codes,
        longest: int,
        subword_range: tuple[int, int] | None = None,
    ) -> None:
        self.words, self.ngrams, self.columns = words, ngrams, columns
        self.longest, self.subword_range = longest, subword_range
        self.n_columns = int(columns.max(initial=NO_COLUMN)) + 1

    @property
    def n_subwords(self) -> int:
        return 0 if self.subwords is None else self.subwords.table.size

    @cached_property
    def ids(self) -> Codes:
        """Each node's number in the kernels: its column, or else one past all columns."""
        steps = np.flatnonzero(self.columns == NO_COLUMN)
        if not len(steps):
            return self.columns
        ids = self.columns.copy()
        ids[steps] = self.n_columns + np.arange(len(steps))
        return ids

    @cached_property
    def word_table(self) -> WordTable:
        return WordTable(self.words, self.ids)

    @cached_property
    def pair_table(self) -> PairTable:
        prefixes, words = self.ids[self.ngrams[:, 0]], self.ids[self.ngrams[:, 1]]
        return PairTable(prefixes, words, self.ids[len(self.words) :])

    @property
    def subwords(self) -> SubwordFinder | None:
        return self._subwords[0]

    @property
    def expansions(self) -> Rows | None:
        """[column, subword]: a unit vector for each word, and nothing for an n-gram."""
        return self._subwords[1]

    @cached_property
    def _subwords(self) -> tuple[SubwordFinder | None, Rows | None]:
        if self.subword_range is None:
            return None, None
        nodes = self.nodes
        is_word = nodes < len(self.words)
        finder = SubwordFinder(WordTable(), *self.subword_range)
        by_word = finder.expand(self.words.take(nodes[is_word]), add=True)
        if finder.table.size == 0:
            return None, None
        starts = by_word.indptr[np.concatenate([[0], np.cumsum(is_word)])]
        return finder, Rows(starts, by_word.indices, by_word.data, by_word.n_terms)

    @cached_property
    def nodes(self) -> Codes:
        """The node of each column."""
        nodes = np.empty(len(self.columns), np.int32)
        nodes[self.ids] = np.arange(len(nodes))
        return nodes[: self.n_columns]

    def is_ngram(self) -> Mask:
        return self.nodes >= len(self.words)

    def is_phrase(self) -> Mask:
        """Which columns are n-grams, other than two ideographs: those are most often one word."""
        ends = np.flatnonzero(self.words.data == 0)
        sizes = np.diff(ends, prepend=-1) - 1
        first_bytes = self.words.data[ends - sizes]
        is_ideograph = np.zeros(len(self.columns), bool)
        is_ideograph[: len(ends)] = (sizes == 3) & (first_bytes >= 0xE4) & (first_bytes <= 0xE9)
        is_pair = is_ideograph[self.ngrams[:, 0]] & is_ideograph[self.ngrams[:, 1]]
        return np.concatenate([np.zeros(len(ends), bool), ~is_pair])[self.nodes]

    def ids_of(self, words: Words) -> Codes:
        """Each word's id, or -1."""
        return self.ids[: len(words)] if words is self.words else self.word_table.find_words(words)

    def names(self, joiner: str, columns: Array | None = None) -> list[str]:
        """The readable terms of all columns, or of these. A subword stands in square brackets."""
        chosen = np.arange(self.n_columns + self.n_subwords) if columns is None else columns
        is_node = chosen < self.n_columns
        names = np.empty(len(chosen), object)
        names[is_node] = self._node_names(self.nodes[chosen[is_node]], joiner)
        if self.subwords is not None and not is_node.all():
            pieces = self.subwords.table.words().to_list(chosen[~is_node] - self.n_columns)
            names[~is_node] = [f"[{piece}]" for piece in pieces]
        return names.tolist()

    def _node_names(self, nodes: Codes, joiner: str) -> Array:
        is_word = nodes < len(self.words)
        names = np.empty(len(nodes), object)
        names[is_word] = self.words.to_list(nodes[is_word])
        if not is_word.all():
            prefixes, words = self.ngrams[nodes[~is_word] - len(self.words)].T
            tails = np.array(self.words.to_list(words), object)
            names[~is_word] = self._node_names(prefixes, joiner) + joiner + tails
        return names

    def with_subwords(self, subword_range: tuple[int, int] | None) -> "Vocabulary":
        return Vocabulary(self.words, self.ngrams, self.columns, self.longest, subword_range)

    def with_terms(self, columns: Array) -> "Vocabulary":
        """The vocabulary of these columns alone, in this order."""
        return self.with_columns(self.nodes[columns])

    def with_columns(self, nodes: Array) -> "Vocabulary":
        """The vocabulary in which these nodes are the columns, less the nodes that none needs."""
        n_words, n_nodes = len(self.words), len(self.columns)
        columns = np.full(n_nodes, NO_COLUMN, np.int32)
        columns[nodes] = np.arange(len(nodes), dtype=np.int32)
        words, ngrams = self.words, self.ngrams
        if len(nodes) < n_nodes:
            needed = columns != NO_COLUMN
            for _ in range(self.longest - 1):
                needed[ngrams[needed[n_words:]]] = True
            numbers = np.cumsum(needed, dtype=np.int32) - 1
            ngrams, columns = numbers[ngrams[needed[n_words:]]], columns[needed]
            if not needed[:n_words].all():
                words = words.take(np.flatnonzero(needed[:n_words]))
        return Vocabulary(words, ngrams, columns, self.longest, self.subword_range)

    def extended(self, other: "Vocabulary") -> tuple["Vocabulary", Codes]:
        """This vocabulary with the other's new columns after its own, and those columns there."""
        table = WordTable(self.words)
        word_nodes = table.add_words(other.words)
        n_old, n_new = len(self.words), table.size - len(self.words)
        ngrams = np.where(self.ngrams < n_old, self.ngrams, self.ngrams + n_new)
        nodes = np.concatenate([word_nodes, np.full(len(other.ngrams), -1, np.int32)])
        for _ in range(self.longest - 1):  # each round places the n-grams one word longer
            prefixes, words = nodes[other.ngrams].T
            ready = np.flatnonzero((nodes[len(word_nodes) :] < 0) & (prefixes >= 0))
            known = np.arange(table.size, table.size + len(ngrams), dtype=np.int32)
            pairs = PairTable(ngrams[:, 0].copy(), ngrams[:, 1].copy(), known)
            found = pairs.find_pairs(prefixes[ready], words[ready])
            new = ready[found < 0]
            found[found < 0] = table.size + len(ngrams) + np.arange(len(new))
            nodes[len(word_nodes) + ready] = found
            ngrams = np.concatenate([ngrams, np.c_[prefixes[new], words[new]]])
        columns = np.full(table.size + len(ngrams), NO_COLUMN, np.int32)
        columns[:n_old] = self.columns[:n_old]
        columns[table.size :][: len(self.ngrams)] = self.columns[n_old:]
        wanted = nodes[other.nodes]
        added = np.flatnonzero(columns[wanted] == NO_COLUMN).astype(np.int32)
        columns[wanted[added]] = self.n_columns + np.arange(len(added))
        return Vocabulary(table.words(), ngrams, columns, self.longest), added

    def stored_state(self) -> StateDict:
        return {
            "words": self.words.data,
            "ngrams": self.ngrams,
            "columns": self.columns,
            "longest": self.longest,
            "subword_range": self.subword_range,
        }

    def restore_state(self, state: State) -> None:
        words = stored_words(state, "words")
        n_nodes = len(words) + len(state.get("ngrams", np.ndarray))
        ngrams = state.indices("ngrams", n_nodes, None, 2)
        columns = state.indices("columns", n_nodes, n_nodes, low=NO_COLUMN)
        subword_range = state.get("subword_range", tuple) if state.has("subword_range") else None
        longest = state.integer("longest", 1, MAX_NGRAM)
        Vocabulary.__init__(self, words, ngrams, columns, longest, subword_range)
        is_used = np.zeros(n_nodes + 1, bool)
        is_used[columns] = True
        distinct = np.count_nonzero(columns != NO_COLUMN) == self.n_columns
        state.require(distinct and is_used[: self.n_columns].all(), "terms share a column")
        state.require(self.n_columns and (ngrams[:, 1] < len(words)).all(), "a term has no word")
        unfinished = ngrams[:, 0]
        for _ in range(longest - 1):
            too_long = unfinished[unfinished >= len(words)]
            unfinished = ngrams[too_long - len(words), 0]
        state.require(not len(too_long if longest > 1 else ngrams), "an n-gram is too long")
        _ = self.word_table, self.pair_table, self.subwords  # each checks for repeats
