"""The files that paths, folders and patterns stand for."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import unquote

from fasttextcat.errors import InputError, worded
from fasttextcat.io.faults import printable
from fasttextcat.io.options import STANDARD_STREAM, input_format

RECEIPTS = ".fasttextcat"  # the folder that marks a folder of outputs

_SYSTEM_FILES = {"__macosx", "desktop.ini", "thumbs.db", "_success"}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_SPLIT = re.compile(r"(?<![a-z])(train|test|valid|validation|dev)(?![a-z])")


class Shard(NamedTuple):
    path: str
    name: str  # the path below its folder, or below the fixed part of its pattern; with slashes


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FILES


def partition_of(path: str) -> dict[str, str | None]:
    """The columns that folders such as `label=billing/` give the records below them."""
    pairs = (folder.partition("=") for folder in PurePath(path).parent.parts)
    return {unquote(k): None if v == _NO_VALUE else unquote(v) for k, sign, v in pairs if sign}


def parts_of(path: str, format: str | None, notices: list[str]) -> list[str]:
    """The files of a folder that holds one table in parts. Any other input stands for itself."""
    if path == STANDARD_STREAM or not os.path.isdir(path):
        return [path]
    shards = _below(path, path, format, found := list[str]())
    if not format and len(shards) < sum(len(p) > 1 for p in _data_files(path)) / 2:
        return [path]  # a table of notes beside the class folders
    names = (shard.name.lower() for shard in shards if "=" not in shard.name)
    splits = {split for name in names for split in _SPLIT.findall(name)}
    if "train" in splits and len(splits) > 1:
        raise InputError(
            f"{printable(path)} holds the splits {sorted(splits)}, which should not be read as "
            "one corpus. Name the files to read."
        )
    notices += found
    return [path] if os.path.isdir(shards[0].path) else [shard.path for shard in shards]


def files(folder: str, parents: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The path of each file below `folder`, in parts, in an order that every system shares."""
    with os.scandir(os.path.join(folder, *parents)) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if is_hidden(entry.name):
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


def expand_patterns(inputs: Sequence[str]) -> list[str]:
    """The paths that a POSIX shell would give: a pattern with no match stays as it is."""
    return [path for given in inputs for path in _matches(given)[1] or [given]]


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
        listed = _data_files(path)
        for folder in {parts[:n] for parts in listed for n in range(1, len(parts))}:
            if os.path.isdir(os.path.join(inner := os.path.join(path, *folder), RECEIPTS)):
                listed = [parts for parts in listed if parts[: len(folder)] != folder]
                notices.append(f"{printable(inner)} holds the outputs of predict, and was skipped.")
        chosen = [parts for parts in listed if format or input_format(parts[-1])[0]]
        if not chosen and listed and all(len(p) == 1 and input_format(p[0])[1] for p in listed):
            raise InputError(
                f"{printable(path)} holds compressed files whose names give no format, such as "
                f"{listed[0][0]!r}. Pass --format 'jsonl', 'csv' or 'lines' for shards of many "
                "records, or 'folder' if each is one text."
            )
        paths = [os.path.join(path, *parts) for parts in chosen] or paths
        if 0 < len(chosen) < len(listed):
            example = "/".join(min(set(listed) - set(chosen)))
            notice = (
                f"{printable(path)}: files whose names give no format, such as {example!r}, "
                f"skipped: {len(listed) - len(chosen):,}. With --format, all are read."
            )
            notices.append(worded(notice))
    names = (PurePath(os.path.relpath(one, root or ".")).as_posix() for one in paths)
    own_name = os.path.basename(os.path.abspath(path))
    return [Shard(one, own_name if n == "." else n) for one, n in zip(paths, names, strict=True)]


def _data_files(folder: str) -> list[tuple[str, ...]]:
    """Spark and Hadoop keep their own records under names such as _metadata and _temporary."""
    return [parts for parts in files(folder) if all(p[0] != "_" or "=" in p for p in parts)]


def _is_inside(path: str, folder: str) -> bool:
    return Path(folder).resolve() in Path(path).resolve().parents
