"""The files that paths, folders and patterns stand for."""

import glob
import os
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PurePath
from typing import NamedTuple

from fasttextcat.errors import InputError
from fasttextcat.io.faults import printable
from fasttextcat.io.options import STANDARD_STREAM, format_and_codec

_SYSTEM_FILES = {"__macosx", "desktop.ini", "thumbs.db"}


class Shard(NamedTuple):
    path: str
    name: str  # the path below its folder, or below the fixed part of its pattern; with slashes


def files(folder: str, parents: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The path of each file below `folder`, in parts, in an order that every system shares."""
    with os.scandir(os.path.join(folder, *parents)) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_FILES:
            continue
        if entry.is_dir():
            yield from files(folder, (*parents, entry.name))
        else:
            yield (*parents, entry.name)


def find_shards(
    inputs: Sequence[str], format: str | None, outside: str | None = None
) -> tuple[list[Shard], list[str]]:
    """The shards in order, and notices. No folder or pattern leads into the folder `outside`.

    A folder with no file of a known format is one input, whose files are its texts.
    """
    shards: list[Shard] = []
    notices: list[str] = []
    for given in inputs:
        root, paths = _matches(given)
        found = [shard for path in paths for shard in _below(path, root, format, notices)]
        if outside and _is_inside(outside, root):
            found = [shard for shard in found if not _is_inside(shard.path, outside)]
        if not found:
            raise InputError(f"No file matches {printable(given)}.")
        shards += found
    return shards, notices


def _matches(given: str) -> tuple[str, list[str]]:
    """The folder from which names count, and the paths."""
    if given == STANDARD_STREAM or os.path.exists(given) or glob.escape(given) == given:
        return given if os.path.isdir(given) else os.path.dirname(given), [given]
    fixed = takewhile(lambda part: glob.escape(part) == part, PurePath(given).parts)
    paths = sorted(map(os.path.normpath, glob.glob(given, recursive=True)))
    matched = set(map(PurePath, paths))  # `**` gives a folder, and then all that is in it
    return str(PurePath(*fixed)), [p for p in paths if matched.isdisjoint(PurePath(p).parents)]


def _below(path: str, root: str, format: str | None, notices: list[str]) -> list[Shard]:
    paths = [path]
    if path != STANDARD_STREAM and os.path.isdir(path) and format != "folder":
        # Spark and Hadoop keep their own records under names such as _SUCCESS and _temporary.
        listed = [parts for parts in files(path) if all(p[0] != "_" or "=" in p for p in parts)]
        chosen = [parts for parts in listed if format or format_and_codec(parts[-1])[0]]
        paths = [os.path.join(path, *parts) for parts in chosen] or paths
        if 0 < len(chosen) < len(listed):
            example = "/".join(min(set(listed) - set(chosen)))
            notices.append(
                f"{printable(path)}: files whose names give no format, such as {example!r}, "
                f"skipped: {len(listed) - len(chosen):,}. With --format, all are read."
            )
    names = (PurePath(os.path.relpath(one, root or ".")).as_posix() for one in paths)
    own_name = os.path.basename(os.path.abspath(path))
    return [Shard(one, own_name if n == "." else n) for one, n in zip(paths, names, strict=True)]


def _is_inside(path: str, folder: str) -> bool:
    return Path(folder).resolve() in Path(path).resolve().parents
