"""A fitted vectorizer's state: all that turns a text into a row."""

import numpy as np

from fasttextcat._base.arrays import Array, Bytes, Codes, Floats
from fasttextcat._core.sparse.rows import RowSource
from fasttextcat._core.text.terms import BREAK, STOP, Lexicon, TermCounts
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.weighing import NORMS, TFS, Weighed, Weigher
from fasttextcat._core.text.word_table import WordTable
from fasttextcat._core.text.words import Words
from fasttextcat._storage.state import State, StateDict, Stored
from fasttextcat.features.analysis import FIELD_BREAK, Analyzer, are_field_breaks
from fasttextcat.features.corpus import Tokenized, split_into_words
from fasttextcat.features.vocabulary import Vocabulary


class FeatureMap(Stored, stored_as="FeatureMap"):
    """`weights` covers the columns and then, with subwords, an unknown word.

    Once a learner has `folded` the known words' subwords into its weights for those words, only
    unknown words are expanded.
    """

    def __init__(
        self,
        analyzer: Analyzer,
        vocabulary: Vocabulary,
        weights: Floats,
        tf: str,
        norm: str | None,
        folded: bool = False,
    ) -> None:
        self.analyzer, self.vocabulary, self.weights = analyzer, vocabulary, weights
        self.tf, self.norm, self.folded = tf, norm, folded
        expansions = None if folded else vocabulary.expansions
        self.weigher = Weigher(tf, weights, norm, vocabulary.n_columns, expansions)
        self._fixed_lexicon: Lexicon | None = None

    @property
    def n_terms(self) -> int:
        return self.vocabulary.n_columns + self.vocabulary.n_subwords

    def with_weights(self, term_weights: Floats, folded: bool | None = None) -> "FeatureMap":
        folded = self.folded if folded is None else folded
        return FeatureMap(self.analyzer, self.vocabulary, term_weights, self.tf, self.norm, folded)

    def source(self, texts: Texts, evidence: Bytes | None = None) -> RowSource:
        """The rows of prepared texts, made as they are read."""
        if not self.analyzer.changes_words:
            return Weighed(self.weigher, TermCounts(self.lexicon(), texts, evidence))
        words, sequences = split_into_words([texts], self.analyzer.tokens)
        lexicon = _lexicon(self.vocabulary, (words, self._ids_of(words)), self.analyzer, True)
        return Weighed(self.weigher, TermCounts(lexicon, sequences, evidence))

    def lexicon(self, texts: Texts | None = None) -> Lexicon:
        """With stems or lemmas, the table is made for these texts' distinct words."""
        stop_words = self.analyzer.stop_words
        if self.analyzer.changes_words:
            assert texts is not None
            return self._lexicon_of(split_into_words([texts], self.analyzer.tokens)[0])
        if self._fixed_lexicon is None and (len(stop_words) or self.analyzer.breaks_fields):
            table = WordTable(self.vocabulary.words)
            table.add_words(stop_words)
            table.add_words(Words.of([FIELD_BREAK]))
            self._fixed_lexicon = self._lexicon_of(table.words())
        elif self._fixed_lexicon is None:
            self._fixed_lexicon = _lexicon(
                self.vocabulary, self.vocabulary.word_table, self.analyzer, False
            )
        return self._fixed_lexicon

    def names(self, columns: Array | None = None) -> list[str]:
        return self.vocabulary.names("" if self.analyzer.tokens == "characters" else " ", columns)

    def _lexicon_of(self, words: Words) -> Lexicon:
        return _lexicon(self.vocabulary, WordTable(words, self._ids_of(words)), self.analyzer, True)

    def _ids_of(self, words: Words) -> Codes:
        """Of distinct words as the texts have them, so that each is stemmed once."""
        ids = self.vocabulary.ids_of(self.analyzer.base_forms(words))
        if len(self.analyzer.stop_words):
            ids = np.where(self.analyzer.is_stop_word(words), np.int32(STOP), ids)
        return _with_breaks(ids, words, self.analyzer)

    def stored_state(self) -> StateDict:
        return {
            "analyzer": self.analyzer,
            "vocabulary": self.vocabulary,
            "weights": self.weights,
            "tf": self.tf,
            "norm": self.norm,
            "folded": self.folded,
        }

    def restore_state(self, state: State) -> None:
        vocabulary = state.get("vocabulary", Vocabulary)
        n_weights = vocabulary.n_columns + vocabulary.n_subwords + (vocabulary.n_subwords > 0)
        weights = state.array("weights", np.float32, n_weights)
        tf, norm = state.get("tf", str), state.get("norm", str) if state.has("norm") else None
        state.require(tf in TFS and norm in NORMS, "the weighting is unknown")
        state.require(0 <= weights.min() <= weights.max() < 1e12, "a term weight is out of range")
        analyzer, folded = state.get("analyzer", Analyzer), state.get("folded", bool)
        FeatureMap.__init__(self, analyzer, vocabulary, weights, tf, norm, folded)


def corpus_counts(
    vocabulary: Vocabulary, corpus: Tokenized, evidence: Bytes | None = None
) -> RowSource:
    words = (
        corpus.words,
        _with_breaks(vocabulary.ids_of(corpus.words), corpus.words, corpus.analyzer),
    )
    lexicon = _lexicon(vocabulary, words, corpus.analyzer, False)
    return TermCounts(lexicon, corpus.sequences, evidence)


def _with_breaks(ids: Codes, words: Words, analyzer: Analyzer) -> Codes:
    return (
        np.where(are_field_breaks(words), np.int32(BREAK), ids) if analyzer.breaks_fields else ids
    )


def _lexicon(
    vocabulary: Vocabulary,
    words: WordTable | tuple[Words, Codes],
    analyzer: Analyzer,
    has_stop_words: bool,
) -> Lexicon:
    return Lexicon(
        analyzer.tokens,
        words,
        vocabulary.pair_table,
        vocabulary.longest,
        vocabulary.n_columns,
        has_stop_words and len(analyzer.stop_words) > 0,
        vocabulary.subwords,
    )
