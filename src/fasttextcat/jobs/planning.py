"""Which shards a machine takes, and where the output of each goes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from fasttextcat._base.parameters import check_choice
from fasttextcat.errors import InputError
from fasttextcat.io.faults import printable
from fasttextcat.io.options import (
    STANDARD_STREAM,
    WRITE_FORMATS,
    FilePath,
    format_and_codec,
    input_format,
)
from fasttextcat.io.shards import Shard
from fasttextcat.jobs.receipts import Receipt

Outputs = Mapping[Shard, tuple[str, str]]  # the name and the format of each


class Task(NamedTuple):
    path: str
    format: str  # of the output
    receipt: Receipt


def is_folder(output: FilePath) -> bool:
    if not isinstance(output, str):  # a Path has lost any slash at its end
        return os.path.isdir(output) or not (os.path.exists(output) or PurePath(output).suffix)
    return output != STANDARD_STREAM and (output.endswith(("/", os.sep)) or os.path.isdir(output))


def share_of(shards: list[Shard], part: tuple[int, int] | None) -> list[Shard]:
    """Every Nth by name, so that machines agree wherever each has the folder mounted."""
    if part is None:
        return shards
    if not (isinstance(part, tuple | list) and len(part) == 2):
        raise InputError(f"shard must be a pair of numbers, such as (0, 16), not {part!r}.")
    index, count = part
    if not 0 <= index < count:
        raise InputError(f"--shard counts from 0, so {index}/{count} is not one of the parts.")
    if any(shard.path == STANDARD_STREAM for shard in shards):
        raise InputError("--shard divides files, so it cannot take standard input.")
    return sorted(shards, key=lambda shard: shard.name)[index::count]


def outputs_of(shards: list[Shard], read_as: str | None, write_as: str | None) -> Outputs:
    check_choice("The output format", write_as or "csv", WRITE_FORMATS)
    return {shard: _output_of(shard, read_as, write_as) for shard in shards}


def _output_of(shard: Shard, read_as: str | None, write_as: str | None) -> tuple[str, str]:
    """The name and the format of a shard's output: its own, if that can be written."""
    (named, is_packed), codec = input_format(shard.name), format_and_codec(shard.name)[1]
    own = None if os.path.isdir(shard.path) else read_as or named
    format = write_as or (own if own and own in WRITE_FORMATS else "jsonl")
    stem, packing = os.path.splitext(shard.name) if is_packed else (shard.name, "")
    is_text = format not in ("parquet", "excel")
    is_writable = format != "excel" or stem.lower().endswith(".xlsx")
    if format != own or not is_writable:
        stem = os.path.splitext(stem)[0] if named else stem
        stem += ".xlsx" if format == "excel" else f".{format}"
    return stem + packing * (is_text and bool(codec)), format


def check_outputs(folder: str, outputs: Outputs, protected: Sequence[str]) -> None:
    """Over all shards, also those of other machines: no output is an input, or another's."""
    inputs = {os.path.realpath(path) for path in [*protected, *(shard.path for shard in outputs)]}
    taken: dict[str, str] = {}
    for shard, (name, _) in outputs.items():
        output = os.path.join(folder, name)
        if shard.path == STANDARD_STREAM:
            raise InputError("Standard input has no name for its output. Name a file with -o.")
        if os.path.realpath(output) in inputs:
            raise InputError(f"{printable(output)} is also an input. Choose another output folder.")
        if taken.setdefault(name, shard.path) != shard.path:
            raise InputError(
                f"{printable(taken[name])} and {printable(shard.path)} would both be written to "
                f"{printable(output)}. Pass the folder that holds both and keep their formats, or "
                "run them apart."
            )


def tasks_of(outputs: Outputs, folder: str, job: Mapping[str, object]) -> list[Task]:
    return [
        Task(shard.path, format, Receipt(folder, name, shard.path, job))
        for shard, (name, format) in outputs.items()
    ]


def unfinished(tasks: list[Task], overwrite: bool) -> list[Task]:
    """Refuses, before any work, to replace an output that is not this job's."""
    objections = {task: task.receipt.objection() for task in tasks if task.receipt.output.exists()}
    stale = [f"{printable(str(t.receipt.output))} {why}" for t, why in objections.items() if why]
    if stale and not overwrite:
        others = f" Outputs in the way: {len(stale):,}." * (len(stale) > 1)
        raise InputError(f"{stale[0]}.{others} Pass --overwrite, or choose another output folder.")
    return [task for task in tasks if task not in objections or objections[task]]
