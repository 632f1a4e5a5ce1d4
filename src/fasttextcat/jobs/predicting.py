"""`predict_files`."""

import errno
import json
import os
import traceback
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Unpack

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Label, MinProbability
from fasttextcat._base.streaming import Overlap, overlap, side_by_side
from fasttextcat._data.labels import ancestors
from fasttextcat._storage.atomic import WriteBehind
from fasttextcat.errors import InputError
from fasttextcat.io import ReadOptions, open_output, protect_inputs
from fasttextcat.io import output_format as format_of
from fasttextcat.io.faults import printable
from fasttextcat.io.options import (
    STANDARD_STREAM,
    FilePath,
    Paths,
    ReadKeywords,
    WriteFormat,
    as_names,
    as_paths,
)
from fasttextcat.io.shards import find_shards
from fasttextcat.jobs import planning
from fasttextcat.jobs.inputs import known_labels, load_model, remembered_by
from fasttextcat.jobs.receipts import fingerprint
from fasttextcat.jobs.summary import DamagedShardsError, JobSummary, OnProgress, Tally
from fasttextcat.jobs.transfer import Output, Transfer
from fasttextcat.pipeline.columns import Answerer
from fasttextcat.pipeline.model import Model, pipeline_of

_EVERY_SHARDS_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


class JobKeywords(ReadKeywords, total=False):
    """The options of `read` that `predict_files` takes."""

    text: str | Sequence[str] | None


def predict_files(
    model: Model | FilePath,
    inputs: Paths,
    output: FilePath | None = None,
    *,
    score: Label | Sequence[Label] = (),
    min_score: float | None = None,
    only: Label | Sequence[Label] = (),
    top: int | None = None,
    min_probability: MinProbability | None = None,
    shard: tuple[int, int] | None = None,
    overwrite: bool = False,
    output_format: WriteFormat | None = None,
    n_jobs: int | None = None,
    on_progress: OnProgress | None = None,
    **reading: Unpack[JobKeywords],
) -> JobSummary:
    r"""Write a model's answer for each record of some files, as `fasttextcat predict` does.

    Parameters
    ----------
    model : fitted model, or the path of a saved one
    inputs : path or list of paths
        Files, patterns such as ``"crawl/**/*.jsonl.zst"``, folders of shards, or ``"-"`` for
        standard input.
    output : path, optional
        A file, which gets all the records in order. Or a folder: one that exists, a str that ends
        with a slash, or a new `Path` with no extension. Each input then gets an output of its own,
        and those that an earlier call finished are skipped. By default, standard output.
    score : label or list of labels, optional
        Adds each one's probability, as the field ``score_LABEL``.
    min_score : float, optional
        Writes only the records whose first score is at least this.
    only : label or list of labels, optional
        Writes only the records that get one of these labels.
    top : int, optional
        Gives this many labels, likeliest first.
    min_probability : float or dict, optional
        Gives no label that is less likely. By default, the model's own.
    shard : (int, int), optional
        ``(i, n)`` takes part `i` of `n` of the files, counted from 0.
    overwrite : bool, default=False
        Whether to replace those outputs in a folder that another model, other options or a
        changed input made.
    output_format : "csv", "tsv", "jsonl", "parquet" or "excel", optional
        By default, a file's extension says; in a folder, each output has its input's format.
    n_jobs : int, optional
        The number of threads. By default, one for each CPU.
    on_progress : callable, optional
        Called after each batch with the records read, the bytes read, and the bytes in all (None
        for a pipe). Calls come from any thread, one at a time.
    **reading : JobKeywords
        The options of `read`, such as `text`, `keep`, `keep_all` and `on_error`.

    Returns
    -------
    JobSummary

    Raises
    ------
    InputError
        If an input or an option cannot be used.
    DamagedShardsError
        With a folder as the output, if some shards could not be read. The others are done first.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> rules = ftc.Rules({"billing": ["invoice"], "shipping": ["parcel"]})
    >>> with open("new.csv", "w") as file:
    ...     print("id,text\n7,wrong invoice\n8,lost parcel", file=file)
    >>> summary = ftc.predict_files(rules, "new.csv", "billing.csv", keep="id", only="billing")
    >>> summary.n_read, summary.n_kept
    (2, 1)
    """
    tally = Tally(on_progress)
    model_paths = [os.fspath(model)] if isinstance(model, str | os.PathLike) else []
    loaded = load_model(model) if isinstance(model, str | os.PathLike) else model
    wanted = known_labels(loaded, _listed(only), "--only", _parents(loaded))
    scored = known_labels(loaded, _listed(score), "--score")
    answerer = Answerer(loaded, top, min_probability, wanted, scored, min_score)
    tally.summary.scored = scored
    transfer = Transfer(answerer, _reading_options(reading), remembered_by(loaded), tally)
    target = STANDARD_STREAM if output is None else os.fspath(output)
    folder = target if output is not None and planning.is_folder(output) else None
    shards, tally.summary.notices = find_shards(as_paths(inputs), transfer.reading.format, folder)
    share = planning.share_of(shards, shard)
    with threads.thread_limit(n_jobs):
        if folder:
            outputs = planning.outputs_of(shards, transfer.reading.format, output_format)
            planning.check_outputs(folder, outputs, model_paths)
            job = {"model": fingerprint(model), "options": _described(transfer, output_format)}
            tasks = planning.tasks_of({one: outputs[one] for one in share}, folder, job)
            _fill_folder(transfer, tasks, overwrite)
        else:
            format, _ = format_of(target, output_format)
            protect_inputs(target, [*model_paths, *(one.path for one in shards)])
            if not (paths := [one.path for one in share]):
                raise InputError(f"This --shard gets none of the {len(shards):,} input file(s).")
            transfer.run(paths, Output(target, format, open_output(target)), overlap)
    summary = tally.close()
    if summary.failures:
        first = summary.failures[min(summary.failures)]
        error = DamagedShardsError(f"Shards with no output: {len(summary.failures):,}. {first}")
        error.summary = summary
        raise error
    return summary


def _listed(labels: Label | Sequence[Label]) -> list[Label]:
    return np.atleast_1d(np.array(labels, object)).tolist()


def _parents(model: Model) -> list[str]:
    """The inner nodes of a hierarchy, at which an unsure answer may stop."""
    pipeline = pipeline_of(model)
    if not (separator := pipeline.separator):
        return []
    return sorted({node for label in pipeline.classes for node in ancestors(label, separator)})


def _reading_options(given: JobKeywords) -> ReadOptions:
    """No labels are read, and a named id is one more kept column."""
    options = ReadOptions(**given)
    named_id = [options.id] if isinstance(options.id, str) else []
    return replace(options, label=False, id=False, keep=named_id + as_names(options.keep))


def _described(transfer: Transfer, output_format: str | None) -> object:
    """All that decides an output's records, as it will come back from JSON."""
    given = asdict(transfer.reading) | transfer.answerer.options | {"output_format": output_format}
    usual = asdict(ReadOptions()) | {"batch_bytes": transfer.reading.batch_bytes}
    # Leaving out the usual values lets a later release add options.
    chosen = {name: value for name, value in given.items() if value != usual.get(name)}
    return json.loads(json.dumps(chosen | {"text": as_names(transfer.reading.text)}))


def _fill_folder(transfer: Transfer, tasks: list[planning.Task], overwrite: bool) -> None:
    tally, left = transfer.tally, planning.unfinished(tasks, overwrite)
    tally.summary.skipped = sorted(str(task.receipt.output) for task in set(tasks) - set(left))
    tally.bytes_total = sum(task.receipt.input_size for task in left)
    written = WriteBehind()

    def run(task: planning.Task, overlap: Overlap) -> None:
        output = Output(str(task.receipt.output), task.format, task.receipt.writing())
        try:
            transfer.run([task.path], output, overlap)
            written.add(output.path, task.receipt.output.stat().st_size)
        except (InputError, OSError) as error:
            if isinstance(error, OSError) and error.errno in _EVERY_SHARDS_TROUBLE:
                raise
            traceback.clear_frames(error.__traceback__)  # which hold the shard's last batches
            name, why = printable(task.path), str(error)
            if isinstance(error, OSError) and error.strerror:
                why = f"{error.filename or name}: {error.strerror}."
            if task.receipt.output.exists():
                why += f" {printable(output.path)} is still the output of an earlier run."
            tally.summary.failures[task.path] = why if why.startswith(name) else f"{name}: {why}"

    # The largest go first, so that threads seldom have to share one at the end.
    side_by_side(run, sorted(left, key=lambda task: -task.receipt.input_size))
