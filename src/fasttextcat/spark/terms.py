"""Counts of terms that the executors make and merge, for a vectorizer's fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Doubles, Matrix
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import as_rows, stack
from fasttextcat._data.targets import Targets
from fasttextcat.features.candidates import Limits
from fasttextcat.features.corpus import Tokenized
from fasttextcat.features.counting import LocalCounter
from fasttextcat.features.mergeable import DocumentFrequencies
from fasttextcat.features.vocabulary import Vocabulary
from fasttextcat.spark.spread import SpreadCorpus, Task


@dataclass(frozen=True)
class SpreadCounts:
    corpus: SpreadCorpus
    count: Callable[[Tokenized], Rows]

    def matrix(self) -> Rows:
        count = self.count
        return stack(self.corpus.gather(lambda part, _: count(part)))

    def totals(self) -> Doubles:
        count = self.count
        return self.corpus.reduce(lambda part, _: csr.column_sums(count(part)), _sum)

    def class_sums(self, targets: Targets, presence: bool = False) -> Rows:
        count = self.count
        return add_up(
            self.corpus, lambda part, rows: targets.take(rows).class_sums(count(part), presence)
        )


@dataclass(frozen=True)
class SpreadCounter:
    corpus: SpreadCorpus

    @property
    def sample(self) -> Tokenized:
        return self.corpus.read.no_texts()

    def candidates(self, limits: Limits) -> tuple[Vocabulary, Codes]:
        def count(part: Tokenized, _: Array) -> DocumentFrequencies:
            return DocumentFrequencies.of(part, limits.ngram_range[1])

        return self.corpus.reduce(count, DocumentFrequencies.merge).candidates(limits)

    def counts(self, vocabulary: Vocabulary, binary: bool = False) -> SpreadCounts:
        def count(part: Tokenized) -> Rows:
            return LocalCounter(part).counts(vocabulary, binary).matrix()

        return SpreadCounts(self.corpus, count)


def add_up(corpus: SpreadCorpus, task: Task[Rows]) -> Rows:
    """The sum of the partitions' matrices, taken in double precision."""
    total = corpus.reduce(lambda *part: task(*part).to_scipy().astype(np.float64), _sum)
    return as_rows(total)


def _sum(parts: list[Matrix]) -> Matrix:
    return sum(parts[1:], parts[0])
