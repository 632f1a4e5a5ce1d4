"""`read` and `read_batches`."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, Unpack

from fasttextcat._data.cells import Values, stack_values
from fasttextcat.errors import InputError
from fasttextcat.io.corpus import Corpus, is_matrix, stack_matrices
from fasttextcat.io.labels import clean_labels
from fasttextcat.io.options import (
    STANDARD_STREAM,
    Paths,
    ReadKeywords,
    ReadOptions,
    as_names,
    as_paths,
)
from fasttextcat.io.reading.batch import Batch, text_columns
from fasttextcat.io.reading.source import NoColumnError, Records, Source
from fasttextcat.io.shards import files, parts_of


class Batches(Iterator[Batch]):
    """An iterator over the batches of some inputs, from `read_batches`. No batch is empty.

    Attributes
    ----------
    bytes_total : int or None
        The size of all inputs, or None for a pipe.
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
        # `usual_text` are a model's text columns. An input that has none of them is read by `text`.
        # `output_format` says where kept values are bound, so they can stay as the input has them.
        # `remembered` are the options with which a model's training data was read.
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
        """Stop reading, and close the input that is open."""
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
    text: str | Sequence[str] | None = None,
    label: str | Sequence[str] | bool | None = None,
    **options: Unpack[ReadKeywords],
) -> Batches:
    r"""Stream files, folders or standard input, in memory that does not grow with them.

    From an uncompressed pipe, a batch holds the records that have arrived.

    Parameters
    ----------
    paths : path or list of paths
        As for `read`.
    text : str or list of str, optional
        The text column, or several. By default, `text`.
    label : str, list of str or bool, optional
        As for `read`. The labels come as they are written; `clean_labels` cleans them.
    **options : ReadKeywords
        The other options of `read`.

    Returns
    -------
    Batches

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> with open("notes.txt", "w") as file:
    ...     print("lost parcel", "wrong invoice", sep="\n", file=file)
    >>> [list(batch.texts) for batch in ftc.read_batches("notes.txt")]
    [['lost parcel', 'wrong invoice']]
    """
    return Batches(paths, ReadOptions(text, label, **options))


def read(
    paths: Paths,
    text: str | Sequence[str] | None = None,
    label: str | Sequence[str] | bool | None = None,
    **options: Unpack[ReadKeywords],
) -> Corpus:
    r"""Read files, folders or standard input as one corpus.

    Parameters
    ----------
    paths : path or list of paths
        Or "-" for standard input. gzip, zstd, bzip2, xz and a `.zip` of one file are unpacked on
        the way.
    text : str or list of str, optional
        The text column, or several. By default, `text`. In JSON Lines and Parquet, a name with dots
        such as `metadata.body` reaches a nested field.
    label : str, list of str or bool, optional
        The label column, or a list of columns of 0 and 1, each for its own label. By default,
        `label` or `labels` if there is one. True requires one of those, and False reads no labels.
    **options : ReadKeywords
        Any of those below.

    Other Parameters
    ----------------
    id : str or bool
        The column of identifiers. By default, `id` if there is one. False reads none.
    keep : str or list of str
        More columns, to be carried through as they are written.
    keep_all : bool, default=False
        Whether to keep every column. In JSON Lines those are the fields of the first batch, and a
        later new field is an error. `predict_files` to JSON Lines has no such limit.
    category : str or list of str
        Columns of categories. `texts` is then a table that has them beside the text.
    number : str or list of str
        Columns of numbers, likewise.
    decimal_marks : dict of str to str
        For a column of numbers, the decimal mark by which a cell such as 1,234 is read if the
        column's other cells do not tell.
    format : str
        "csv", "tsv", "jsonl", "parquet", "excel", "fasttext", "lines", "svmlight", "arff" or
        "folder". By default the extension decides, or else the first lines.
    encoding : str, default="utf-8"
        Any of Python's text encodings. It is never guessed. Excel's "CSV" is often "cp1252", and
        its "Unicode Text" is "utf-16".
    separator : str
        The character between fields, or "tab". By default, the comma, semicolon, tab or bar that
        the header has.
    quote : str
        The character around fields, or "none". By default, the double quote.
    columns : list of str
        Names for the columns of a table that has no header.
    header : bool, default=True
        False numbers the columns of such a table instead, from "1".
    label_separator : str
        What divides a cell into several labels, or "none" if each cell is one label.
    label_case : {"auto", "keep", "merge"}, default="auto"
        Whether labels that differ only in case are kept apart or merged. "auto" merges what looks
        like a slip, and stops at short, common twins such as "US" and "us".
    sheet : str
        The name of a workbook's sheet. By default, the one that has the columns.
    n_features : int
        The width of an svmlight matrix; later columns are left out. By default, the highest index
        plus 1.
    on_error : {"stop", "mark"}, default="stop"
        "stop" raises at a bad record. "mark" gives it a row with an empty text and a reason in
        `errors`. Its id and kept fields stay, if they can be told apart.
    batch_bytes : int
        About how much input makes a batch. By default, 4 MiB.

    Returns
    -------
    Corpus

    Raises
    ------
    InputError
        For a bad record or a missing column, with the file, the line and the remedy.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> with open("tickets.csv", "w") as file:
    ...     print("queue,body\nbilling,wrong invoice\nshipping,lost parcel", file=file)
    >>> corpus = ftc.read("tickets.csv", text="body", label="queue")
    >>> list(corpus.texts), corpus.labels
    (['wrong invoice', 'lost parcel'], ['billing', 'shipping'])
    """
    from fasttextcat.io.arrow import to_values

    corpus = Corpus(None, [], (), {name: [] for name in as_names(options.get("keep"))})
    chunks: dict[str, list[object]] = {name: [] for name in as_names(text) or ["text"]}
    matrices, values, id_runs = [], dict[str, list[Values]](), []
    with closing(read_batches(paths, text, label, **options)) as batches:
        for batch in batches:
            for name, array in batch.text_arrays.items():
                chunks[name].append(array)
            for name, column in batch.values.items():
                values.setdefault(name, []).append(column)
            if not batch.text_arrays:
                matrices.append(batch.texts)
            corpus.labels += batch.labels
            id_runs.append(batch._id_run())
            for name, column in batch.kept.items():
                corpus.kept.setdefault(name, []).extend(to_values(column))
            corpus.errors |= {batch.start + row: reason for row, reason in batch.errors.items()}
    batches.require_kept()
    stacked = {name: stack_values(parts) for name, parts in values.items()}
    corpus.texts = stack_matrices(matrices) if matrices else text_columns(chunks, stacked)
    corpus.notices, corpus.id_runs = batches.notices, tuple(id_runs)
    if label or any(cell is not None for cell in corpus.labels):
        corpus.labels, notices, _ = clean_labels(
            corpus.labels,
            label_case=options.get("label_case", "auto"),
            label_separator=options.get("label_separator"),
        )
        corpus.notices += notices
    return corpus
