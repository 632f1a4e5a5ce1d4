"""Texts that have been tokenized once, for any number of fits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import pairwise
from typing import Protocol, Self

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Codes
from fasttextcat._core.text import corpus as kernel
from fasttextcat._core.text.texts import Texts, concatenate
from fasttextcat._core.text.word_table import WordTable
from fasttextcat._core.text.words import Words
from fasttextcat._data.cells import Values
from fasttextcat._data.texts import TextInput
from fasttextcat.features.analysis import Analyzer
from fasttextcat.features.recipe import Size


class TrainingTexts(Size, Protocol):
    """Tokenized texts, in this process or on a cluster."""

    @property
    def sizes(self) -> Array:
        """The tokens of each text, or of its longest field."""

    def take(self, rows: Array) -> Self: ...


@dataclass(frozen=True)
class Tokenized:
    """Each text as a sequence of positions in `words`, which are in the order of first coming."""

    words: Words
    sequences: Texts
    analyzer: Analyzer
    fields: list[str] | None = None  # of text
    values: Mapping[str, Values] = field(default_factory=dict)  # the other columns of a table

    def __len__(self) -> int:
        return len(self.sequences)

    @property
    def n_tokens(self) -> int:
        return self.sequences.total_size

    @property
    def sizes(self) -> Array:
        return self.sequences.sizes

    @property
    def parts(self) -> tuple["Tokenized"]:
        return (self,)

    def take(self, rows: Array | slice) -> "Tokenized":
        values = {name: column[rows] for name, column in self.values.items()}
        return replace(self, sequences=self.sequences[rows], values=values)

    def cut(self, lengths: Array) -> "Tokenized":
        """At most so many tokens from the start of each text."""
        entries = self.sequences.entries.copy()
        entries["size"] = np.minimum(self.sizes, lengths)
        return replace(self, sequences=Texts(entries, self.sequences.owners))

    def document_frequencies(self) -> Codes:
        """For each word, the number of texts that hold it."""
        parts = even_parts(self.sequences)
        counts = threads.run(lambda part: kernel.count_texts(part, len(self.words)), parts)
        return reduce(np.add, counts)


@dataclass(frozen=True)
class TokenizedFields:
    """The tokens of each of several fields."""

    parts: tuple[Tokenized, ...]

    def __len__(self) -> int:
        return len(self.parts[0])

    @property
    def n_tokens(self) -> int:
        return sum(part.n_tokens for part in self.parts)

    @property
    def sizes(self) -> Array:
        return reduce(np.maximum, [part.sizes for part in self.parts])

    def take(self, rows: Array | slice) -> "TokenizedFields":
        return TokenizedFields(tuple(part.take(rows) for part in self.parts))

    def cut(self, lengths: Array) -> "TokenizedFields":
        return TokenizedFields(tuple(part.cut(lengths) for part in self.parts))


AnyTokenized = Tokenized | TokenizedFields


def encode(batches: Iterable[TextInput], analyzer: Analyzer) -> Tokenized:
    """The corpus of these texts, with stop words out and stems in. No text is kept."""
    words, sequences = split_into_words(map(analyzer.prepare, batches), analyzer.tokens)
    if len(analyzer.stop_words) or analyzer.changes_words:
        kept = np.flatnonzero(~analyzer.is_stop_word(words))
        table, numbers = WordTable(), np.full(len(words), -1, np.int32)
        numbers[kept] = table.add_words(analyzer.base_forms(words.take(kept)))
        words, sequences = table.words(), _renumbered(sequences, numbers)
    return Tokenized(words, sequences, analyzer)


def split_into_words(batches: Iterable[Texts], rules: str) -> tuple[Words, Texts]:
    table = WordTable()
    encoded = [part for texts in batches for part in _encode_batch(texts, rules, table)]
    return table.words(), concatenate(encoded)


def even_parts(texts: Texts) -> list[Texts]:
    """A run of texts for each thread, of about equal sizes."""
    n_parts = len(threads.split(len(texts), 2 * texts.total_size, 1))
    if n_parts == 1:
        return [texts]
    ends = np.cumsum(texts.sizes + 20)
    cuts = np.searchsorted(ends, np.arange(1, n_parts) * (ends[-1] / n_parts)).tolist()
    return [texts[start:stop] for start, stop in pairwise([0, *cuts, len(texts)])]


def _encode_batch(texts: Texts, rules: str, table: WordTable) -> list[Texts]:
    """Each further thread fills a table of its own; merging in order keeps the numbering."""
    parts = even_parts(texts)
    tables = [table, *(WordTable() for _ in parts[1:])]
    encoded = threads.run(lambda i: kernel.encode(parts[i], rules, tables[i]), range(len(parts)))
    for i in range(1, len(parts)):
        renumber = partial(kernel.renumber_in_place, numbers=table.add_words(tables[i].words()))
        threads.run(renumber, even_parts(encoded[i]))
    return encoded


def _renumbered(sequences: Texts, numbers: Codes) -> Texts:
    parts = even_parts(sequences)
    return concatenate(threads.run(lambda part: kernel.renumber(part, numbers), parts))
