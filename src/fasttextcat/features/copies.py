"""Finds the texts that are copies or near copies of one another. The kernel gives the method."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Bytes, Codes, Hashes, Labels
from fasttextcat._core.search import copies as kernel
from fasttextcat._data.folds import first_rows
from fasttextcat._data.labels import UNLABELLED, as_column, encode_labels
from fasttextcat._data.targets import Targets, TextFacts
from fasttextcat.errors import InputError
from fasttextcat.features.corpus import AnyTokenized, Tokenized, TrainingTexts

Result = TypeVar("Result")
# A task's results on the parts of some rows of a corpus, in order, wherever those parts are.
OnParts = Callable[[Callable[[AnyTokenized], Result], Array], list[Result]]

_WORDS_A_SHINGLE, _CHARACTERS_A_SHINGLE = 3, 14
_SAMPLE = 3000  # the texts in which shingles are counted
_SAMPLED_TOKENS = 1 << 20
_COMMON = 12  # a shingle in so many of those is boilerplate
_LARGEST_GROUP = 0.01  # as a share of the distinct texts, so that like texts cannot form a chain
_LEAST_LARGEST_GROUP = 30
_LARGEST_UNION = 0.1  # the share of the texts past which copies join no more of a user's groups


class Sketches(NamedTuple):
    lowest: Array  # [text, the lowest hashes of its rare shingles]
    wholes: Hashes  # of each text's words, without its numbers and punctuation


def first_copies(corpus: AnyTokenized) -> Codes:
    """For each text, the first row that has the same tokens, and the same other values."""
    prints = np.zeros(len(corpus), np.uint64)
    for field in corpus.parts:
        own = kernel.fingerprints(field.sequences, kernel.word_hashes(field.words))
        for part in own, *(column.identities() for column in field.values.values()):
            prints = prints * np.uint64(0x9E3779B97F4A7C15) + part.astype(np.uint64)
    return first_rows(prints)


def near_copies(corpus: TrainingTexts, on_parts: OnParts[Any], codes: Codes | None = None) -> Codes:
    """For each text, the first row of its group of copies and near copies.

    Like texts with different class `codes` stay apart. They give nothing away, and new texts will
    have such neighbours too.
    """
    n_texts = len(corpus)
    step = max(n_texts // _SAMPLE, min(corpus.n_tokens // _SAMPLED_TOKENS, n_texts // 300), 1)
    sample = np.arange(0, n_texts, step)
    n_places = 1 << (corpus.n_tokens // step + 1000).bit_length()

    def count(part: AnyTokenized) -> Bytes:
        hashings = list(map(_hashing, part.parts))

        def count_run(rows: slice) -> Bytes:
            counts = np.zeros(n_places, np.uint8)
            for field, hashing in zip(part.parts, hashings, strict=True):
                kernel.count_shingles(field.sequences[rows], *hashing, counts)
            return counts

        return _added(threads.run(count_run, threads.split(len(part), 2 * part.n_tokens, 1)))

    is_common = (_added(on_parts(count, sample)) >= _COMMON).view(np.uint8)
    parts = on_parts(lambda part: _sketches(part, is_common), np.arange(n_texts))
    sketches = Sketches(*map(np.concatenate, zip(*parts, strict=True)))
    leaders = first_rows(sketches.wholes)
    distinct = np.flatnonzero(leaders == np.arange(n_texts)).astype(np.int32)
    lowest = sketches.lowest[distinct]
    entries = lowest.astype(np.uint64) << 32 | np.arange(len(lowest), dtype=np.uint64)[:, None]
    pairs, likeness = kernel.near_pairs(lowest, np.sort(entries[lowest != 0xFFFFFFFF]))
    most = max(int(_LARGEST_GROUP * len(distinct)), _LEAST_LARGEST_GROUP)
    pairs = distinct[pairs[np.argsort(-likeness, kind="stable")]]
    if codes is not None:
        shared = codes.copy()
        shared[leaders[codes != codes[leaders]]] = UNLABELLED
        first, second = shared[pairs.T]
        pairs = pairs[(first == second) | (first == UNLABELLED) | (second == UNLABELLED)]
    kernel.join(leaders, np.ones(n_texts, np.int64), pairs, most)
    return leaders


def _added(counts: list[Bytes]) -> Bytes:
    """Counted no further than it takes to tell the common shingles."""
    return reduce(lambda a, b: np.minimum(a, _COMMON) + np.minimum(b, _COMMON), counts)


def local_near_copies(corpus: AnyTokenized) -> Codes:
    return near_copies(corpus, lambda task, rows: [task(corpus.take(rows))])


def text_facts(
    corpus: TrainingTexts, on_parts: OnParts[Any], labels: Codes, groups: Labels
) -> TextFacts:
    """`groups` has a value or None for each text, or is None."""
    copies = near_copies(corpus, on_parts, labels)
    if groups is None:
        return TextFacts(copies, copies, corpus.sizes)
    codes, rows = _group_codes(groups), np.arange(len(corpus), dtype=np.int32)
    if len(codes) != len(rows):
        raise InputError(
            f"There are {len(rows):,} texts but {len(codes):,} groups. Each text needs one."
        )
    leaders = np.where(codes == UNLABELLED, rows, first_rows(codes))
    sizes = np.bincount(leaders, minlength=len(rows))
    # A text that everyone writes, such as "Thanks", must not join all the groups into one.
    most = max(int(_LARGEST_UNION * len(rows)), _LEAST_LARGEST_GROUP)
    links = np.flatnonzero(copies != rows)
    links = links[np.argsort(np.bincount(copies)[copies[links]], kind="stable")]
    kernel.join(leaders, sizes, np.c_[copies[links], rows[links]], most)
    return TextFacts(copies, leaders, corpus.sizes)


def _group_codes(groups: Labels) -> Codes:
    """A blank name is no group, as None is."""
    try:
        names, codes = encode_labels(as_column(groups))
    except InputError as error:
        raise InputError(f"groups must be a column with a name or number a text. {error}") from None
    is_blank = [isinstance(name, str) and not name.strip() for name in names.tolist()]
    return np.where(np.array([*is_blank, True])[codes], np.int32(UNLABELLED), codes)


def conflicting_copies(corpus: AnyTokenized, targets: Targets) -> list[Array]:
    """The rows of each text that is there more than once, and not always with the same labels."""
    rows, firsts = np.flatnonzero((corpus.sizes > 0) & (targets.codes >= 0)), first_copies(corpus)
    rows = rows[np.argsort(firsts[rows], kind="stable")]
    texts, codes = firsts[rows], targets.codes[rows]
    kept = np.isin(texts, texts[1:][(texts[1:] == texts[:-1]) & (codes[1:] != codes[:-1])])
    return np.split(rows[kept], np.flatnonzero(np.diff(texts[kept])) + 1) if kept.any() else []


def _sketches(corpus: AnyTokenized, is_common: Bytes) -> Sketches:
    found = [_field_sketches(field, is_common) for field in corpus.parts]
    if len(found) == 1:
        return found[0]
    wholes = reduce(lambda a, b: a * np.uint64(31) + b, [one.wholes for one in found])
    lowest = np.sort(np.hstack([one.lowest for one in found]))[:, : kernel.SKETCH_WIDTH]
    return Sketches(np.ascontiguousarray(lowest), wholes)


def _field_sketches(field: Tokenized, is_common: Bytes) -> Sketches:
    lowest = np.empty((len(field), kernel.SKETCH_WIDTH), np.uint32)
    wholes, (hashes, length) = np.empty(len(field), np.uint64), _hashing(field)

    def sketch(rows: slice) -> None:
        kernel.sketch(field.sequences[rows], hashes, length, is_common, lowest[rows], wholes[rows])

    threads.run(sketch, threads.split(len(field), 5 * field.n_tokens))
    return Sketches(lowest, wholes)


def _hashing(field: Tokenized) -> tuple[Hashes, int]:
    by_letter = field.analyzer.tokens == "characters"
    return kernel.word_hashes(field.words), _CHARACTERS_A_SHINGLE if by_letter else _WORDS_A_SHINGLE
