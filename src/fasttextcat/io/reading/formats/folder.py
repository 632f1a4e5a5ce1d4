"""A folder per class, with one text a file. Deeper folders give labels such as `home/garden`."""

import os
from collections.abc import Iterator
from contextlib import closing

import fasttextcat.io.arrow as arrow
from fasttextcat.errors import InputError
from fasttextcat.io.faults import BadRecord, decoded, printable
from fasttextcat.io.options import input_format
from fasttextcat.io.reading.blocks import whole_record
from fasttextcat.io.reading.source import Records, Source
from fasttextcat.io.reading.stream import Stream
from fasttextcat.io.shards import files

_BATCH_FILES = 4096
_UNLABELLED_FOLDERS = ("unsup", "unlabelled", "unlabeled")


def _documents(source: Source) -> Iterator[tuple[str, ...]]:
    has_classes = any(len(parts) > 1 for parts in files(source.path))
    for parts in files(source.path):
        if len(parts) == 1 and has_classes and source.options.label is not False:
            source.count("files outside the class folders, skipped")
            continue
        format = input_format(parts[-1])[0]
        if format and source.options.format != "folder":
            raise InputError(
                f"{source.name} holds {format} files, such as {parts[-1]!r}. Pass those files to "
                "read their records, or --format 'folder' to read each as one text."
            )
        yield parts


def _label(source: Source, name: str) -> str | None:
    """Of several folders that hold their texts themselves, each is a class."""
    label = name.rpartition("/")[0]
    if not label and source.has_siblings:
        label = _as_text(os.path.basename(os.path.abspath(source.path)))
    if label in _UNLABELLED_FOLDERS and source.options.label is not False:
        source.count(f"files in {label!r}, read as unlabelled")
        return None
    return label or None


def _as_text(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def read(source: Source) -> Iterator[Records]:
    positions = source.locate(["text", "label", "id"])
    rows: list[tuple[str, str | None, str]] = []
    errors: dict[int, str] = {}
    size = 0

    def records() -> Records:
        columns = {w: arrow.from_strings([row[i] for row in rows]) for w, i in positions.items()}
        return Records(len(rows), columns, errors)

    for parts in _documents(source):
        name = _as_text("/".join(parts))
        path = os.path.join(source.path, *parts)
        with closing(Stream(path, printable(path), source.options.encoding)) as stream:
            data = whole_record(stream)
        try:
            text = decoded(data)
        except BadRecord as problem:
            errors[len(rows)], text = source.reject(printable(name), problem), ""
        rows.append((text, _label(source, name), name))
        source.bytes_done += stream.position
        size += len(data)
        if size >= source.options.batch_bytes or len(rows) == _BATCH_FILES:
            yield records()
            rows, errors, size = [], {}, 0
    if rows:
        yield records()
