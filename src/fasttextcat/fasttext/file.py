"""Reads a fastText model file, and checks every size and index in it."""

from io import BufferedReader
from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Codes
from fasttextcat._core.fasttext.dictionary import read_entries
from fasttextcat._core.fasttext.embedding import MAX_NGRAM
from fasttextcat._core.text.words import Words
from fasttextcat.errors import ModelFileError
from fasttextcat.fasttext.magic import is_fasttext
from fasttextcat.fasttext.matrices import (
    CUT_SHORT,
    Cursor,
    DenseMatrix,
    Matrix,
    QuantisedMatrix,
    require,
)

_SUPERVISED = 3
_LOSSES = {1: "hs", 2: "ns", 3: "softmax", 4: "ova"}
_NOT_PRUNED = -1
_SMALLEST_ENTRY = 11  # bytes
_MAX_DIM = 1 << 14
_MAX_PRUNED_BUCKETS = 1 << 28  # each takes a bit of memory, whether it was kept or not
_MAX_COUNT = 10**15  # at which fastText's own tree would have a cycle


class Arguments(NamedTuple):
    """The training arguments that prediction depends on."""

    dim: int
    loss: str
    word_ngrams: int
    minn: int
    maxn: int
    bucket: int


class ModelFile(NamedTuple):
    arguments: Arguments
    entries: Words  # the words, and then the labels
    counts: Array  # of the entries in the training texts
    n_words: int
    kept_buckets: Codes | None  # rising, and so in the order of their rows; None if not pruned
    inputs: Matrix
    outputs: Matrix


def read(file: BufferedReader) -> ModelFile:
    """The matrices read from `file` later, so it must stay open."""
    require(is_fasttext(file), "it is not a fastText model")
    cursor = Cursor(file)
    arguments = _read_arguments(cursor)
    size, n_words, n_labels, _, n_kept = cursor.integers("iiiqq")
    require(n_words >= 0 and size == n_words + n_labels, "its dictionary's sizes do not add up")
    require(n_labels > 0, "it has no labels")
    entries, counts = _read_dictionary(cursor, n_words, n_labels)
    if arguments.loss == "hs":
        label_counts = counts[n_words:]
        is_sorted = (label_counts[1:] <= label_counts[:-1]).all()
        is_counted = label_counts[-1] > 0 and label_counts[0] < _MAX_COUNT
        require(is_sorted and is_counted, "its labels' counts give no tree")
    kept, order = None, None
    if n_kept != _NOT_PRUNED:
        kept, rows = _read_kept_buckets(cursor, n_kept, arguments.bucket)
        order = np.append(np.arange(n_words), rows + np.int64(n_words))
    shape = n_words + (arguments.bucket if kept is None else len(kept)), arguments.dim
    is_quantised = cursor.flag()
    require(is_quantised or kept is None, "it is pruned but not quantised")
    inputs = QuantisedMatrix(cursor, shape, order) if is_quantised else DenseMatrix(cursor, shape)
    kind = QuantisedMatrix if cursor.flag() and is_quantised else DenseMatrix
    outputs = kind(cursor, (n_labels, arguments.dim))
    require(not len(cursor.rest), "bytes follow its last matrix")
    return ModelFile(arguments, entries, counts, n_words, kept, inputs, outputs)


def _read_arguments(cursor: Cursor) -> Arguments:
    _, version = cursor.integers("ii")
    require(version in (11, 12), f"it has fastText's format {version}, and not 11 or 12")
    dim, _, _, _, _, word_ngrams, loss, model, bucket, minn, maxn, _ = cursor.integers("12i8x")
    require(model == _SUPERVISED, "it is not supervised, so it has word vectors but no labels")
    require(loss in _LOSSES, f"its loss, {loss}, is unknown")
    require(0 < dim <= _MAX_DIM, f"its dim, {dim}, is not from 1 to {_MAX_DIM}")
    maxn = 0 if version == 11 else maxn
    for name, value in {"minn": minn, "maxn": maxn, "wordNgrams": word_ngrams}.items():
        require(0 <= value <= MAX_NGRAM, f"its {name}, {value}, is not from 0 to {MAX_NGRAM}")
    has_ngrams = word_ngrams > 1 or maxn >= max(minn, 1)
    require(bucket >= has_ngrams, f"its {bucket} buckets are too few")
    return Arguments(dim, _LOSSES[loss], word_ngrams, minn, maxn, bucket)


def _read_dictionary(cursor: Cursor, n_words: int, n_labels: int) -> tuple[Words, Array]:
    size = n_words + n_labels
    require(size * _SMALLEST_ENTRY <= len(cursor.rest), CUT_SHORT)
    counts, kinds = np.empty(size, np.int64), np.empty(size, np.uint8)
    if (found := read_entries(cursor.rest, counts, kinds)) is None:
        raise ModelFileError(CUT_SHORT)
    is_ordered = not kinds[:n_words].any() and (kinds[n_words:] == 1).all()
    require(is_ordered, "its dictionary is not words and then labels")
    cursor.place += found[1]
    return Words(found[0]), counts


def _read_kept_buckets(cursor: Cursor, n_kept: int, n_buckets: int) -> tuple[Codes, Codes]:
    """The buckets, rising, and the row of each."""
    require(n_buckets <= _MAX_PRUNED_BUCKETS, f"it is pruned from too many buckets: {n_buckets:,}")
    pairs = cursor.array(np.int32, 2 * n_kept).reshape(-1, 2)
    buckets, rows = pairs[np.argsort(pairs[:, 0])].T.copy()
    require(((buckets >= 0) & (buckets < n_buckets)).all(), "a kept bucket is out of range")
    require(np.diff(buckets).all(), "a bucket is kept twice")
    require((np.sort(rows) == np.arange(n_kept)).all(), "the kept buckets do not match their rows")
    return buckets, rows
