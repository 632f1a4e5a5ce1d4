"""The way from some inputs to one output: read, answer, write."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.streaming import Overlap
from fasttextcat.io import Batch, writer_to
from fasttextcat.io.options import ReadOptions, as_names, format_and_codec
from fasttextcat.jobs.inputs import batches_of
from fasttextcat.jobs.summary import Counts, Tally, score_bins
from fasttextcat.pipeline.columns import Answerer

_ANSWERS_PER_BATCH = 50_000  # the answers to very short texts are larger than the texts


class Output(NamedTuple):
    path: str
    format: str
    opening: AbstractContextManager[BinaryIO]


class _Prepared(NamedTuple):
    write: Callable[[], None]
    n_kept: int
    score_bins: NDArray[np.intp]


@dataclass(frozen=True)
class Transfer:
    answerer: Answerer
    reading: ReadOptions
    remembered: Mapping[str, Any]
    tally: Tally

    def run(self, paths: Sequence[str], output: Output, overlap: Overlap) -> None:
        answerer, counts = self.answerer, Counts()
        batches = batches_of(answerer.pipeline, paths, self.reading, self.remembered, output.format)
        self.tally.bytes_total = self.tally.bytes_total or batches.bytes_total
        first = list(islice(batches, 1)) if self.reading.keep_all else []
        whole = next(iter(first), batches.blank)
        keep = as_names(self.reading.keep) if whole is None else list(whole.kept)
        metadata = None if whole is None else whole.metadata
        size = max(1, _ANSWERS_PER_BATCH // answerer.n_per_text)
        codec = format_and_codec(output.path)[1]

        def parts() -> Iterator[Batch]:
            """An input with no records still gives the output its columns' types."""
            batch = None
            for batch in chain(first, batches):
                yield from batch.split(size)
            if batch is None and batches.blank is not None and answerer.pipeline.reads_texts:
                yield batches.blank

        def prepare(batch: Batch) -> _Prepared:
            columns, chosen, scores = answerer(batch.texts, rounds=output.format != "parquet")
            write = writer.prepare(batch.lines or batch.kept, columns, batch.errors, chosen)
            is_bad = np.zeros(len(batch), bool)
            is_bad[list(batch.errors)] = True
            n_kept = len(batch) if chosen is None else int(np.count_nonzero(chosen | is_bad))
            return _Prepared(write, n_kept, score_bins(scores[~is_bad, :1].ravel()))

        def finish(batch: Batch, prepared: _Prepared) -> None:
            prepared.write()
            self.tally.advance(len(batch), batch.bytes_done - counts.n_bytes)
            counts.n_read += len(batch)
            counts.n_kept += prepared.n_kept
            counts.n_bytes = batch.bytes_done
            np.add.at(counts.scores, prepared.score_bins, 1)

        with (
            output.opening as file,
            writer_to(file, output.format, codec, keep, answerer.fields, metadata) as writer,
        ):
            overlap(parts(), prepare, finish)
        self.tally.add(output.path, counts, batches.notices + writer.notices)
