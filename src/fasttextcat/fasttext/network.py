"""A fastText model's arrays, laid out for the kernels."""

from typing import Any, Self

import numpy as np

from fasttextcat._base.arrays import Array, Codes, Floats
from fasttextcat._core.fasttext import losses
from fasttextcat._core.fasttext.averaging import Averages
from fasttextcat._core.fasttext.embedding import Embedding
from fasttextcat._core.fasttext.projection import Projection
from fasttextcat._core.scoring.scorers import Scorer
from fasttextcat._core.text.word_table import WordTable
from fasttextcat._core.text.words import Words
from fasttextcat.fasttext.file import Arguments, ModelFile
from fasttextcat.fasttext.huffman import huffman_tree
from fasttextcat.fasttext.matrices import Matrix, require
from fasttextcat.learners.stores.weights import LANES, zero_table

_FOLD_GAIN = 4  # the output matrix is folded in if that makes the table so many times narrower
_CACHE_BYTES = 16 << 20  # of each thread's cache of other words
_PRIVATE_BYTES = 16 << 20  # of a mapped model's summed words


class Network:
    """The mean of a text's rows of `table`, times `outputs`, goes through the loss.

    The mean and the product commute, so a few outputs are folded into the table, and `outputs` is
    then None. A word's row also takes in those of its subwords, unless the table is a mapped file.
    """

    def __init__(
        self,
        arguments: Arguments,
        entries: Words,
        counts: Array,
        n_words: int,
        kept_buckets: Codes | None,
    ) -> None:
        """Lacks its weights, which `of_file` or `of_state` gives it."""
        self.arguments, self._entries = arguments, entries
        self._counts, self.n_words, self._kept_buckets = counts, n_words, kept_buckets
        self.classes, self._codes = _classes(self.names(np.arange(n_words, len(entries))))
        self._dictionary = _dictionary(entries)
        end = int(self._dictionary.find_words(Words.of(["</s>"]))[0])
        self._end = end if end < n_words else -1
        self.n_texts = None if self._end < 0 else int(counts[end])
        self._is_tree = arguments.loss == "hs" and len(self.classes) > 1
        self.is_mapped = False

    @classmethod
    def of_file(cls, file: ModelFile, mmap: bool) -> Self:
        self = cls(file.arguments, file.entries, file.counts, file.n_words, file.kept_buckets)
        outputs, dim = self._output_rows(file.outputs.whole()), file.arguments.dim
        folds = _FOLD_GAIN * len(outputs) <= dim
        # The output matrix follows in the file, so the last row's vector stays inside the map.
        if mmap and not folds and dim >= LANES and (table := file.inputs.mapped) is not None:
            for _ in file.inputs.blocks():  # which checks them
                pass
            vectors = zero_table(min(self.n_words, _PRIVATE_BYTES // (4 * dim)), dim)
            self.is_mapped = True
        else:
            table = _table(file.inputs, outputs if folds else None)
            vectors = table[: self.n_words]
        words = np.empty((len(vectors), 2), np.int32)
        self._embedding(table, vectors[:0], words[:0]).sum_words(file.entries, vectors, words)
        self._take(table, vectors, words, None if folds else outputs)
        return self

    @classmethod
    def of_state(cls, state: dict[str, Any]) -> Self:
        arguments, entries = Arguments(*state["arguments"]), Words(state["entries"])
        self = cls(arguments, entries, state["counts"], state["n_words"], state["kept_buckets"])
        table = zero_table(*state["table"].shape)
        table[:] = state["table"]
        self._take(table, table[: self.n_words], state["words"], state["outputs"])
        return self

    def state(self) -> dict[str, object]:
        """Plain values and arrays, of a network that is not mapped."""
        return {
            "arguments": tuple(self.arguments),
            "entries": self._entries.data,
            "counts": self._counts,
            "n_words": self.n_words,
            "kept_buckets": self._kept_buckets,
            "table": self.table,
            "words": self._words,
            "outputs": self.outputs,
        }

    def names(self, places: Array) -> list[str]:
        """These entries of the dictionary. fastText takes any bytes, so some may not be UTF-8."""
        stored = self._entries.take(places).data.tobytes()
        return stored.decode(errors="backslashreplace").split("\0")[:-1]

    def _output_rows(self, outputs: Floats) -> Floats:
        """A row for each node of a tree, or for each class; two softmax classes need only one."""
        if self._is_tree:
            return outputs[:-1]
        outputs = outputs[np.argsort(self._codes)]
        is_pair = self.arguments.loss == "softmax" and len(outputs) == 2
        return outputs[1:] - outputs[:1] if is_pair else outputs

    def _take(self, table: Floats, vectors: Floats, words: Codes, outputs: Floats | None) -> None:
        self.table, self._words, self.outputs = table, words, outputs
        projection = None if outputs is None or self._is_tree else Projection(outputs)
        self.averages = Averages(self._embedding(table, vectors, words), projection)
        self.loss, self.loss_for_best = self._losses()

    def _losses(self) -> tuple[Scorer, Scorer]:
        """For all classes, and for when only the best one counts."""
        if self._is_tree:
            padding = (0, 0), (0, -self.arguments.dim % LANES)
            weights = None if self.outputs is None else np.pad(self.outputs, padding)
            tree = huffman_tree(self._counts[self.n_words :], self._codes)
            return losses.TreeLoss(tree, weights, False), losses.TreeLoss(tree, weights, True)
        is_independent = self.arguments.loss in ("ova", "ns")
        loss = (losses.SigmoidLoss if is_independent else losses.SoftmaxLoss)(len(self.classes))
        return loss, loss

    def _embedding(self, table: Floats, vectors: Floats, words: Codes) -> Embedding:
        arguments, kept, ranks = self.arguments, None, None
        if (buckets := self._kept_buckets) is not None:
            kept = np.zeros(arguments.bucket // 64 + 1, np.uint64)
            np.bitwise_or.at(kept, buckets >> 6, np.uint64(1) << (buckets & 63).astype(np.uint64))
            sizes = np.unpackbits(kept.view(np.uint8)).reshape(-1, 64).sum(axis=1, dtype=np.uint32)
            ranks = np.cumsum(sizes, dtype=np.uint32) - sizes
        return Embedding(
            *(self._dictionary, table, vectors, words, kept, ranks),
            n_words=self.n_words,
            end=self._end,
            n_buckets=arguments.bucket,
            shortest=arguments.minn,
            longest=arguments.maxn if arguments.maxn >= arguments.minn else 0,
            word_ngrams=arguments.word_ngrams,
            cache_bytes=_CACHE_BYTES,
        )


def _classes(labels: list[str]) -> tuple[Array, Codes]:
    """The labels' names in order, and each label's place among them."""
    names = [label.removeprefix("__label__") for label in labels]
    # One long name would make every cell of an array of strings as long.
    kind = str if max(map(len, names)) <= 256 else object
    classes, codes = np.unique(np.array(names, kind), return_inverse=True)
    require(len(classes) == len(names), "two labels have the same name")
    return classes, codes.astype(np.int32)


def _dictionary(entries: Words) -> WordTable:
    """Leaves out words that start with 0xFF, which no text holds and the table cannot."""
    starts = np.append(0, np.flatnonzero(entries.data == 0)[:-1] + 1)
    usable = np.flatnonzero(entries.data[starts] != 0xFF).astype(np.int32)
    if len(usable) == len(entries):
        return WordTable(entries)
    return WordTable(entries.take(usable), usable)


def _table(inputs: Matrix, outputs: Floats | None) -> Floats:
    """The input matrix, or its product with these outputs."""
    table = zero_table(inputs.n_rows, inputs.width if outputs is None else len(outputs))
    projection = None if outputs is None else Projection(outputs)
    for rows, block in inputs.blocks():
        if projection is None:
            table[rows] = block
        else:
            projection.fill(block, table[rows])
    return table
