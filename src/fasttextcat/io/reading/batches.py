"""`read` and `read_batches`."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

from fasttextcat._data.cells import Values, stack_values
from fasttextcat.errors import InputError
from fasttextcat.io.corpus import Corpus, is_matrix, stack_matrices
from fasttextcat.io.labels import clean_labels
from fasttextcat.io.options import STANDARD_STREAM, Paths, ReadOptions, as_names, as_paths
from fasttextcat.io.reading.batch import Batch, text_columns
from fasttextcat.io.reading.source import NoColumnError, Records, Source
from fasttextcat.io.shards import files, parts_of


class Batches(Iterator[Batch]):
    """An iterator over the batches of some inputs. No batch is empty.

    `usual_text` are a model's text columns. An input that has none of them is read by `text`.
    `output_format` says where kept values are bound, so that they can stay as the input has them.
    `remembered` are the options with which a model's training data was read.
    """

    blank: Batch | None = None  # has the columns of the last input that had no records

    def __init__(
        self,
        paths: Paths,
        options: ReadOptions,
        usual_text: Sequence[str] = (),
        output_format: str | None = None,
        remembered: Mapping[str, Any] | None = None,
    ) -> None:
        self._notices: list[str] = []
        self._remembered = remembered
        parts = [
            p for path in as_paths(paths) for p in parts_of(path, options.format, self._notices)
        ]
        self._sources = [Source(path, options, usual_text, output_format) for path in parts]
        folders = [source for source in self._sources if os.path.isdir(source.path)]
        for source in folders:
            source.has_siblings = len(folders) > 1
        if not self._sources:
            raise InputError("There are no files to read. Pass a path, or a list of paths.")
        self._sizes = [_size(source.path) for source in self._sources]
        self.bytes_total = None if None in self._sizes else sum(filter(None, self._sizes))
        self._batches = self._read()

    def __next__(self) -> Batch:
        return next(self._batches)

    def close(self) -> None:
        self._batches.close()

    @property
    def notices(self) -> list[str]:
        """What a user should know of the inputs so far; complete after the last batch."""
        return [notice for source in self._sources for notice in source.notices] + self._notices

    def require_kept(self) -> None:
        """After the last batch, refuses a kept field that some input had in none of its records."""
        for source in self._sources:
            if source.lacks:
                raise source.lacks[0]

    def _read(self) -> Generator[Batch, None, None]:
        from fasttextcat.io.reading.trials import suited

        count = done = 0
        first = None
        for place, size in enumerate(self._sizes):
            source = self._sources[place]
            if self._remembered:
                source = self._sources[place] = suited(source, self._remembered)
            source.n_before = count
            with closing(source):
                records = Records(0, {})
                for records in _records(source):
                    if not records.size:
                        continue
                    batch = Batch(records, source, count, done + source.position, self.bytes_total)
                    first = first or (is_matrix(batch.texts), set(batch.kept))
                    _check_alike(batch, source, *first)
                    yield batch
                    count += records.size
            done += size or source.position
            if count == source.n_before:
                self._notices.append(f"{source.name} has no records.")
                self.blank = Batch(records, source, count, done, self.bytes_total)


def _records(source: Source) -> Iterator[Records]:
    from fasttextcat.io.reading.formats import choice
    from fasttextcat.io.reading.trials import advised

    try:
        yield from choice.read(source)
    except NoColumnError as error:
        raise advised(error, source) from None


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
    label: str | list[str] | bool | None = None,
    **options: Any,
) -> Batches:
    """Streams files, folders or standard input ("-") in bounded memory. See `ReadOptions`."""
    return Batches(paths, ReadOptions(text, label, **options))


def read(
    paths: Paths,
    text: str | list[str] | None = None,
    label: str | list[str] | bool | None = None,
    **options: Any,
) -> Corpus:
    """Reads files, folders or standard input ("-") as one corpus. See `ReadOptions`."""
    from fasttextcat.io.arrow import to_values

    corpus = Corpus(None, [], [], {name: [] for name in as_names(options.get("keep"))})
    chunks: dict[str, list[object]] = {name: [] for name in as_names(text) or ["text"]}
    matrices, values = [], dict[str, list[Values]]()
    with closing(read_batches(paths, text, label, **options)) as batches:
        for batch in batches:
            for name, array in batch.text_arrays.items():
                chunks[name].append(array)
            for name, column in batch.values.items():
                values.setdefault(name, []).append(column)
            if not batch.text_arrays:
                matrices.append(batch.texts)
            corpus.labels += batch.labels
            corpus.ids += batch.ids
            for name, column in batch.kept.items():
                corpus.kept.setdefault(name, []).extend(to_values(column))
            corpus.errors |= {batch.start + row: reason for row, reason in batch.errors.items()}
    batches.require_kept()
    stacked = {name: stack_values(parts) for name, parts in values.items()}
    corpus.texts = stack_matrices(matrices) if matrices else text_columns(chunks, stacked)
    corpus.notices = batches.notices
    if label or any(cell is not None for cell in corpus.labels):
        corpus.labels, notices, _ = clean_labels(
            corpus.labels,
            label_case=options.get("label_case", "auto"),
            label_separator=options.get("label_separator"),
        )
        corpus.notices += notices
    return corpus
