"""Fits a vectorizer from counts that the executors make and merge."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Array
from fasttextcat._base.estimator import clone
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import as_rows, stack
from fasttextcat._data.targets import Targets
from fasttextcat.features import selection, term_weights
from fasttextcat.features.corpus import Corpus
from fasttextcat.features.feature_map import collected_counts
from fasttextcat.features.mergeable import DocumentFrequencies
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.features.vocabulary import Vocabulary
from fasttextcat.spark.spread import SpreadCorpus

_NEED_EVERY_ROW = ("greedy", "redundancy")  # the other methods read only sums of rows


def fit_vectorizer(params: Vectorizer, corpus: SpreadCorpus, targets: Targets) -> Vectorizer:
    """The vectorizer that `Vectorizer._learn` makes from the same texts on one machine."""
    vectorizer: Vectorizer = clone(params)
    sized: Any = corpus  # the rules that go by a corpus read only its numbers of texts and tokens
    limits, method = vectorizer._limits(sized), vectorizer.term_weight
    longest = limits.ngram_range[1]
    merged = corpus.reduce(
        lambda part, _: DocumentFrequencies.of(part, longest), targets, DocumentFrequencies.merge
    )

    def select(how: str, terms: Vocabulary, n_wanted: int) -> Array:
        counts, summed = _counts(how, terms, corpus, targets, params.tf == "binary")
        return selection.select_terms(how, counts, summed, n_wanted)

    vocabulary, document_frequencies = vectorizer._choose_among(
        *merged.candidates(limits), sized, select
    )
    counts, summed = _counts(method, vocabulary, corpus, targets)
    vocabulary = vocabulary.with_subwords(vectorizer._subword_range(sized))
    weights = term_weights.learn(method, vocabulary, document_frequencies, counts, summed)
    text = corpus.read.text
    empty = vectorizer._encode([] if isinstance(text, str) else {name: [] for name in text})
    vectorizer._take_terms(empty, len(corpus), vocabulary, weights)
    return vectorizer


def add_up(corpus: SpreadCorpus, task: Callable[[Corpus, Targets], Rows], targets: Targets) -> Rows:
    """The sum of the partitions' matrices, taken in double precision."""
    total = corpus.reduce(
        lambda *part: task(*part).to_scipy().astype(np.float64),
        targets,
        lambda parts: sum(parts[1:], parts[0]),
    )
    return as_rows(total)


@dataclass(frozen=True, kw_only=True)
class _SummedByExecutors(Targets):
    """Targets whose sums are those of `count` on the corpus, whatever rows they are given."""

    corpus: SpreadCorpus
    count: Callable[[Corpus], Rows]

    def code_sums(self, rows: Rows, presence: bool = False) -> Rows:
        count, plain = (
            self.count,
            Targets(self.classes, self.codes, self.sample_weight, self.label_sets),
        )
        return add_up(self.corpus, lambda part, own: own.code_sums(count(part), presence), plain)


def _counts(
    method: str | None,
    vocabulary: Vocabulary,
    corpus: SpreadCorpus,
    targets: Targets,
    binary: bool = False,
) -> tuple[Rows, Targets]:
    """Counts and targets on which a method of weighing or selecting acts as on the real ones."""

    def count(part: Corpus) -> Rows:
        return collected_counts(vocabulary, part, binary)

    if method in _NEED_EVERY_ROW:
        return stack(corpus.gather(lambda part, _: count(part), targets)), targets
    totals = as_rows(np.zeros((1, vocabulary.n_columns)))
    if method in ("frequency", "sklearn"):
        totals = add_up(
            corpus, lambda part, _: as_rows(csr.column_sums(count(part))[None]), targets
        )
    starts = np.append(
        0, np.full(len(corpus), len(totals.indices), np.int64)
    )  # all in the first row
    fields = targets.classes, targets.codes, targets.sample_weight, targets.label_sets
    summed = _SummedByExecutors(*fields, corpus=corpus, count=count)
    return Rows(starts, totals.indices, totals.data, totals.n_terms), summed
