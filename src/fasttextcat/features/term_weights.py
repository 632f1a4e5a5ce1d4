"""Weights that say how much each term tells, from its spread over the texts or the classes."""

from dataclasses import replace

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Doubles, Floats
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import keep_values
from fasttextcat._data.targets import Targets
from fasttextcat.features.counting import TermCounts
from fasttextcat.features.vocabulary import Vocabulary

FROM_LABELS = ("entropy", "nb")
FROM_COUNTS = ("redundancy", *FROM_LABELS)

_PRIOR_TEXTS = 0.5  # spread evenly over the classes
_LEAST_FOCUS = 0.03  # a term that is even over the classes may still matter beside others
_SUBWORD_WEIGHT = 1.25
_MANY_TERMS = 100  # in a text


def learn(
    method: str | None,
    vocabulary: Vocabulary,
    document_frequencies: Codes,
    n_texts: int,
    counts: TermCounts,
    targets: Targets | None,
) -> Floats:
    """The weights of the columns and, with subwords, those of the subwords and an unknown word."""
    by_class, expansions = None, vocabulary.expansions
    if targets is not None and method in FROM_LABELS:
        targets = replace(targets, sample_weight=np.sign(targets.sample_weight))
        by_class = _known_terms(counts.class_sums(targets, presence=True), vocabulary.n_columns)
    # A large corpus of long texts has so many rare terms that they would fill each row's norm.
    is_rich = expansions is None and document_frequencies.sum() > _MANY_TERMS * n_texts
    idf_power = 0.3 if is_rich else 0.5

    def weigh(document_frequencies: Array, by_class: Rows | None) -> Array:
        if by_class is None or targets is None:
            return (
                idf(document_frequencies, n_texts) if method else np.ones(len(document_frequencies))
            )
        if method == "nb":
            return log_count_ratio(by_class)
        focus = _LEAST_FOCUS + (1 - _LEAST_FOCUS) * class_focus(by_class, targets.class_totals())
        return idf(document_frequencies, n_texts) ** idf_power * np.sqrt(focus)

    weights = (
        redundancy(_known_terms(counts.matrix(), vocabulary.n_columns))
        if method == "redundancy"
        else weigh(document_frequencies, by_class)
    )
    if expansions is None:
        return weights.astype(np.float32)
    # A subword's texts are taken to be those of its words together, which needs no new count.
    by_word = expansions.with_data(document_frequencies[expansions.row_numbers()])
    subword_counts = np.minimum(csr.column_sums(by_word), n_texts).astype(np.intp)
    by_class = by_class and csr.multiply(by_class, expansions, presence=True)
    subword_weights = weigh(subword_counts, by_class)
    subword_weights *= _SUBWORD_WEIGHT / max(np.median(subword_weights), 1e-3)
    unknown_word = np.median(weights[~vocabulary.is_ngram()])
    return np.concatenate([weights, subword_weights, [unknown_word]], dtype=np.float32)


def _known_terms(counts: Rows, n_columns: int) -> Rows:
    """The counts without the subwords of the words that were dropped."""
    if counts.n_terms > n_columns and counts.indices.max(initial=0) >= n_columns:
        counts = keep_values(counts, counts.indices < n_columns)
    return Rows(counts.indptr, counts.indices, counts.data, n_columns)


def idf(document_frequencies: Array, n_texts: int) -> Doubles:
    """scikit-learn's smoothed inverse document frequency."""
    return np.log(np.float32(1 + n_texts) / (document_frequencies + 1).astype(np.float32)) + 1


def redundancy(counts: Rows) -> Doubles:
    """log N less the entropy of a term's occurrences over the texts (Leopold and Kindermann)."""
    totals = csr.column_sums(counts)
    spread = csr.column_sums(counts.with_data(counts.data * np.log(counts.data)))
    entropy = np.log(np.maximum(totals, 1)) - spread / np.maximum(totals, 1)
    return np.maximum(np.log(counts.n_rows) - entropy, 0)


def class_focus(by_class: Rows, class_sizes: Doubles) -> Doubles:
    """1 - H / log K, where H is the smoothed entropy of a term's class-balanced text counts."""
    n_classes = max(int(np.count_nonzero(class_sizes)), 2)
    balance = class_sizes.sum() / n_classes / np.maximum(class_sizes, 1e-30)
    prior = _PRIOR_TEXTS / n_classes
    counts = by_class.data * balance.astype(np.float32).repeat(np.diff(by_class.indptr))
    totals = csr.column_sums(by_class.with_data(counts)) + n_classes * prior
    counts += prior
    above_prior = counts * np.log(counts) - np.float32(prior * np.log(prior))
    spread = csr.column_sums(by_class.with_data(above_prior))
    entropy = np.log(totals) - (spread + n_classes * prior * np.log(prior)) / totals
    return np.clip(1 - entropy / np.log(n_classes), 0, 1)


def log_count_ratio(by_class: Rows) -> Doubles:
    """The size of NBSVM's ratio (Wang and Manning, 2012), for the class where it is largest."""
    n_terms, lengths = by_class.n_terms, np.diff(by_class.indptr)
    totals, masses = csr.column_sums(by_class), csr.row_sums(by_class)
    inside = (by_class.data + 1.0) / (masses + n_terms).repeat(lengths)
    elsewhere = np.maximum(totals[by_class.indices] - by_class.data, 0) + 1
    outside = elsewhere / (masses.sum() - masses + n_terms).repeat(lengths)
    ratios = np.zeros(n_terms)
    np.maximum.at(ratios, by_class.indices, np.abs(np.log(inside / outside)))
    return ratios
