"""`read` and `read_batches`."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from operator import attrgetter
from typing import Any

from fasttextcat.errors import InputError
from fasttextcat.io.corpus import Corpus, is_matrix, stack_matrices
from fasttextcat.io.labels import clean_labels
from fasttextcat.io.options import STANDARD_STREAM, Paths, ReadOptions, as_names, as_paths
from fasttextcat.io.reading.batch import Batch, text_columns
from fasttextcat.io.reading.source import Source
from fasttextcat.io.shards import files


class Batches(Iterator[Batch]):
    """An iterator over the batches of some inputs. No batch is empty.

    `usual_text` are a model's text columns. An input that has none of them is read by `text`.
    `output_format` says where kept values are bound, so that they can stay as the input has them.
    """

    def __init__(
        self,
        paths: Paths,
        options: ReadOptions,
        usual_text: Sequence[str] = (),
        output_format: str | None = None,
    ) -> None:
        self._sources = [Source(p, options, usual_text, output_format) for p in as_paths(paths)]
        if not self._sources:
            raise InputError("There are no files to read. Pass a path, or a list of paths.")
        self._sizes = [_size(source.path) for source in self._sources]
        self.bytes_total = None if None in self._sizes else sum(filter(None, self._sizes))
        self._empty: list[str] = []
        self._batches = self._read()

    def __next__(self) -> Batch:
        return next(self._batches)

    def close(self) -> None:
        self._batches.close()

    @property
    def notices(self) -> list[str]:
        """What a user should know of the inputs so far; complete after the last batch."""
        return [notice for source in self._sources for notice in source.notices] + self._empty

    def require_kept(self) -> None:
        """After the last batch, refuses a kept field that some input had in none of its records."""
        for source in self._sources:
            if source.lacks:
                raise source.lacks[0]

    def _read(self) -> Generator[Batch, None, None]:
        from fasttextcat.io.reading.formats import choice

        count = done = 0
        first = None
        for source, size in zip(self._sources, self._sizes, strict=True):
            count_before = count
            with closing(source):
                for records in filter(attrgetter("size"), choice.read(source)):
                    batch = Batch(records, source, count, done + source.position, self.bytes_total)
                    first = first or (is_matrix(batch.texts), set(batch.kept))
                    _check_alike(batch, source, *first)
                    yield batch
                    count += records.size
            done += size or source.position
            if count == count_before:
                self._empty.append(f"{source.name} has no records.")


def _check_alike(batch: Batch, source: Source, are_matrices: bool, kept: set[str]) -> None:
    if is_matrix(batch.texts) != are_matrices:
        cause = "svmlight files hold numbers, and the others hold texts"
    elif set(batch.kept) != kept:
        cause = f"not all have {min(kept ^ set(batch.kept))!r}. Name columns with --keep"
    else:
        return
    raise InputError(f"{source.name} cannot be read with the files before it: {cause}.")


def _size(path: str) -> int | None:
    if path == STANDARD_STREAM:
        return None
    if os.path.isdir(path):
        return sum(os.path.getsize(os.path.join(path, *parts)) for parts in files(path))
    size = os.path.getsize(path)  # a wrong path is reported before any work is done
    return size if os.path.isfile(path) else None


def read_batches(
    paths: Paths,
    text: str | list[str] | None = None,
    label: str | bool | None = None,
    **options: Any,
) -> Batches:
    """Streams files, folders or standard input ("-") in bounded memory. See `ReadOptions`."""
    return Batches(paths, ReadOptions(text, label, **options))


def read(
    paths: Paths,
    text: str | list[str] | None = None,
    label: str | bool | None = None,
    **options: Any,
) -> Corpus:
    """Reads files, folders or standard input ("-") as one corpus. See `ReadOptions`."""
    from fasttextcat.io.arrow import to_values

    corpus = Corpus(None, [], [], {name: [] for name in as_names(options.get("keep"))})
    chunks: dict[str, list[object]] = {name: [] for name in as_names(text) or ["text"]}
    matrices = []
    with closing(read_batches(paths, text, label, **options)) as batches:
        for batch in batches:
            for name, array in batch.text_arrays.items():
                chunks[name].append(array)
            if not batch.text_arrays:
                matrices.append(batch.texts)
            corpus.labels += batch.labels
            corpus.ids += batch.ids
            for name, column in batch.kept.items():
                corpus.kept.setdefault(name, []).extend(to_values(column))
            corpus.errors |= {batch.start + row: reason for row, reason in batch.errors.items()}
    batches.require_kept()
    corpus.texts = stack_matrices(matrices) if matrices else text_columns(chunks)
    corpus.notices = batches.notices
    if label or any(cell is not None for cell in corpus.labels):
        corpus.labels, notices, _ = clean_labels(corpus.labels)
        corpus.notices += notices
    return corpus
