"""A corpus's texts as the records of a web crawl, in each format and as many shards."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from harness.cache import cached_file
from harness.data import Corpus

SHARD_BYTES = 2_000_000
_ROWS_AT_ONCE = 20_000  # a row group


@dataclass(frozen=True)
class Crawl:
    """The corpus again and again, each time in a new order, until there are `size` bytes."""

    corpus: Corpus
    size: int

    def __str__(self) -> str:
        return f"{self.size / 1e6:,.0f} MB of {self.corpus.name}"

    @property
    def key(self) -> str:
        return f"{self.corpus.key}-crawl-{self.size}"

    @cached_property
    def texts(self) -> list[str]:
        pool = np.array(self.corpus.texts + self.corpus.test_texts, object)
        sizes, rng = np.array([len(text.encode()) for text in pool]), np.random.default_rng(0)
        rounds = range(self.size // sizes.sum() + 1)
        order = np.concatenate([rng.permutation(len(pool)) for _ in rounds])
        return pool[order[: np.searchsorted(np.cumsum(sizes[order]), self.size) + 1]].tolist()

    def file(self, extension: str) -> Path:
        """jsonl, jsonl.zst, csv or parquet. CSV has the nested fields as columns."""
        write = {"csv": self._write_csv, "parquet": self._write_parquet}
        return cached_file(f"{self.key}.{extension}", write.get(extension, self._write_jsonl))

    def shards(self) -> Path:
        def write(folder: Path) -> None:
            folder.mkdir()
            with self.file("jsonl").open("rb") as whole:
                for number, lines in enumerate(iter(lambda: whole.readlines(SHARD_BYTES), [])):
                    (folder / f"{number:05}.jsonl").write_bytes(b"".join(lines))

        return cached_file(f"{self.key}-shards", write)

    def _records(self) -> Iterator[dict]:
        for number, text in enumerate(self.texts):
            about = {"url": f"https://example.com/{number}", "language_score": number % 997 / 997}
            yield {"id": f"doc-{number:09}", "text": text, "metadata": about}

    def _tables(self) -> Iterator[pa.Table]:
        records = self._records()
        return map(pa.Table.from_pylist, iter(lambda: list(islice(records, _ROWS_AT_ONCE)), []))

    def _write_jsonl(self, path: Path) -> None:
        with pa.output_stream(path, buffer_size=1 << 20) as file:  # which packs by the extension
            for record in self._records():
                file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")

    def _write_csv(self, path: Path) -> None:
        with csv.CSVWriter(path, next(self._tables()).flatten().schema) as writer:
            for table in self._tables():
                writer.write_table(table.flatten())

    def _write_parquet(self, path: Path) -> None:
        with parquet.ParquetWriter(path, next(self._tables()).schema) as writer:
            for table in self._tables():
                writer.write_table(table)
