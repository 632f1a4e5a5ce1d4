"""Training texts that stay on the executors, and the jobs that read them there."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array
from fasttextcat._data.texts import TextInput, stack_texts
from fasttextcat.errors import InputError
from fasttextcat.features.corpus import Tokenized
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.spark import frames
from fasttextcat.spark.frames import Frame, TextNames
from fasttextcat.spark.sharing import broadcast

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark import RDD
    from pyspark.sql import Column

Result = TypeVar("Result")
Task = Callable[[Tokenized, Array], Result]  # takes texts, and their places in the corpus

_PARTS_PER_MERGE = 8
_HASH = "hash"  # the last column of a batch


@dataclass(frozen=True)
class Reader:
    """Turns a partition's Arrow batches, whose first columns are the texts, into a corpus."""

    vectorizer: Vectorizer
    text: TextNames

    def __call__(self, table: "pa.Table") -> Tokenized:
        return self._tokenized(table.columns)

    def no_texts(self) -> Tokenized:
        return self._tokenized([[]] * len(self.text))

    def _tokenized(self, arrays: list[TextInput]) -> Tokenized:
        """All columns are text, whatever one partition of them looks like."""
        return self.vectorizer.tokenize(stack_texts([frames.as_text_column(self.text, arrays)]))


@dataclass(frozen=True)
class SpreadCorpus:
    """Some rows of a data frame. Each job tokenizes anew, which costs less than storing tokens."""

    batches: "RDD"  # of pickled Arrow batches
    read: Reader
    starts: Array  # partition p holds the frame's rows starts[p]:starts[p + 1]
    hashes: Array  # of the texts of each of the frame's rows
    rows: Array  # rising
    sizes: Array  # the tokens of each of `rows`

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def n_tokens(self) -> int:
        return int(self.sizes.sum())

    def take(self, rows: Array) -> "SpreadCorpus":
        """The texts at these positions, which must rise."""
        return replace(self, rows=self.rows[rows], sizes=self.sizes[rows])

    def gather(self, task: Task[Result]) -> list[Result]:
        """`task` on each partition's texts, with the results in order."""
        with self._results(task) as results:
            return list(results.values().collect())

    def reduce(self, task: Task[Result], merge: Callable[[list[Result]], Result]) -> Result:
        """`merge` of those results. Executors merge neighbours, until few are left to collect."""

        def merge_in_order(numbered: Iterable[tuple[int, Result]]) -> Result:
            return merge([result for _, result in sorted(numbered, key=lambda pair: pair[0])])

        with self._results(task) as results:
            while (n_parts := results.getNumPartitions()) > _PARTS_PER_MERGE:
                groups = results.keyBy(lambda pair: pair[0] // _PARTS_PER_MERGE)
                results = groups.groupByKey(-(-n_parts // _PARTS_PER_MERGE))
                results = results.mapValues(merge_in_order)
            return merge_in_order(results.collect())

    @contextmanager
    def _results(self, task: Task[Result]) -> Iterator["RDD"]:
        from pyspark import cloudpickle

        read, starts, hashes, rows = self.read, self.starts, self.hashes, self.rows

        def on_partition(index: int, batches: list["pa.RecordBatch"]) -> Result | None:
            if not len(own := hashes[starts[index] : starts[index + 1]]):
                return None
            table = _as_surveyed(batches, own)
            places = np.arange(*np.searchsorted(rows, starts[index : index + 2]))
            return task(read(table).take(rows[places] - starts[index]), places)

        with broadcast(self.batches.context, cloudpickle.dumps(on_partition)) as shared:
            yield _map_partitions(self.batches, lambda *args: pickle.loads(shared.value)(*args))


@contextmanager
def spread(
    frame: Frame, read: Reader, others: list["Column"]
) -> Iterator[tuple[SpreadCorpus, "pa.Table"]]:
    """The frame's texts, held by the executors, and its other columns as an Arrow table here."""
    import pyarrow as pa
    from pyspark import StorageLevel
    from pyspark.sql.functions import xxhash64

    texts = frames.text_columns(frame, read.text)
    n_texts = len(texts)

    def pack(batches: Iterable["pa.RecordBatch"]) -> Iterator["pa.RecordBatch"]:
        return (pa.record_batch({"batch": [pickle.dumps(batch)]}) for batch in batches)

    def survey(_: int, batches: list["pa.RecordBatch"]) -> tuple[Array, "pa.Table"] | None:
        if not sum(map(len, batches)):
            return None
        table = pa.Table.from_batches(batches)
        return read(table).sequences.sizes, table.select(range(n_texts, table.num_columns))

    named = [column.alias(f"c{i}") for i, column in enumerate(texts + others)]
    nulls = [text.isNull() for text in texts]  # which the hash would pass over
    chosen = frame.select(*named, xxhash64(*texts, *nulls).alias(_HASH))
    batches = chosen.mapInArrow(pack, "batch binary").rdd.map(lambda row: bytes(row[0]))
    # No local checkpoint: Spark must be able to compute again what a released executor held.
    batches.persist(StorageLevel.MEMORY_AND_DISK)
    try:
        found = _map_partitions(batches, survey).collectAsMap()
        if not found:
            raise InputError("The data frame has no rows (0 samples) to learn from.")
        sizes, tables = zip(*(found[index] for index in sorted(found)), strict=True)
        counts = np.zeros(batches.getNumPartitions(), np.int64)
        counts[sorted(found)] = list(map(len, sizes))
        starts, rows = np.append(0, counts.cumsum()), np.arange(counts.sum())
        table = pa.concat_tables(tables)
        corpus = SpreadCorpus(
            batches, read, starts, table[_HASH].to_numpy(), rows, np.concatenate(sizes)
        )
        yield corpus, table.drop_columns(_HASH)
    finally:
        batches.unpersist()


def _map_partitions(batches: "RDD", use: Callable[[int, list["pa.RecordBatch"]], Result]) -> "RDD":
    """An RDD of (partition, result), without the results that are None."""

    def run(index: int, packed: Iterable[bytes]) -> list[tuple[int, Result]]:
        with threads.thread_limit(frames.task_threads()):
            result = use(index, list(map(pickle.loads, packed)))
        return [] if result is None else [(index, result)]

    return batches.mapPartitionsWithIndex(run)


def _as_surveyed(batches: list["pa.RecordBatch"], hashes: Array) -> "pa.Table":
    """A partition in the order of its labels. One that Spark has computed again may differ."""
    import pyarrow as pa

    table = pa.Table.from_batches(batches) if batches else None
    found = hashes[:0] if table is None else table[_HASH].to_numpy()
    if np.array_equal(found, hashes):
        return table
    if table is None or not np.array_equal(np.sort(found), np.sort(hashes)):
        raise InputError(
            "Spark lost a partition during the fit, and the data frame gave other rows for it the "
            "second time. Fit on frame.checkpoint(), or on a table that is stored."
        )
    return table.take(np.argsort(found)[np.argsort(np.argsort(hashes))])
