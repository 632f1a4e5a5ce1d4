"""What a vectorizer's fit asks of its texts, wherever they are, and the answers on one machine."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

from fasttextcat._base.arrays import Codes, Doubles
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets
from fasttextcat.features.candidates import Limits, candidate_terms
from fasttextcat.features.corpus import Tokenized
from fasttextcat.features.feature_map import corpus_counts
from fasttextcat.features.recipe import Size
from fasttextcat.features.vocabulary import Vocabulary

_MAX_KEPT_COUNTS = 20_000_000  # a larger corpus is counted twice, so as never to hold two matrices


class TermCounts(Protocol):
    """The counts [text, term]. Most methods of weighing and selecting need only their sums."""

    def matrix(self) -> Rows: ...

    def totals(self) -> Doubles: ...

    def class_sums(self, targets: Targets, presence: bool = False) -> Rows: ...


Counted = TypeVar("Counted", bound=TermCounts, covariant=True)


class Counter(Protocol[Counted]):
    @property
    def corpus(self) -> Size: ...

    @property
    def sample(self) -> Tokenized:
        """Any texts, or none, that were tokenized as the corpus was."""

    def candidates(self, limits: Limits) -> tuple[Vocabulary, Codes]:
        """The terms within the limits, and their document frequencies."""

    def counts(self, vocabulary: Vocabulary, binary: bool = False) -> Counted: ...


@dataclass
class LocalCounts:
    source: RowSource
    binary: bool
    is_small: bool

    def matrix(self) -> Rows:
        counts = collect(self.source, sort=not self.is_small)
        if self.is_small:
            self.source = counts
        return counts.with_data(counts.data > 0) if self.binary else counts

    def totals(self) -> Doubles:
        return csr.column_sums(self.matrix())

    def class_sums(self, targets: Targets, presence: bool = False) -> Rows:
        return targets.class_sums(self.matrix(), presence)


@dataclass(frozen=True)
class LocalCounter:
    corpus: Tokenized

    @property
    def sample(self) -> Tokenized:
        return self.corpus

    def candidates(self, limits: Limits) -> tuple[Vocabulary, Codes]:
        return candidate_terms(self.corpus, limits)

    def counts(self, vocabulary: Vocabulary, binary: bool = False) -> LocalCounts:
        is_small = self.corpus.n_tokens <= _MAX_KEPT_COUNTS
        return LocalCounts(corpus_counts(vocabulary, self.corpus), binary, is_small)
