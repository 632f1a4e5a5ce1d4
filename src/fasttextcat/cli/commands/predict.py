"""`fasttextcat predict`."""

import math
import re
import sys
from typing import Any

import click

from fasttextcat._base.progress import progress
from fasttextcat.cli.loading import for_keyboard
from fasttextcat.cli.options import Reading, jobs_option, model_argument, reading_options
from fasttextcat.cli.output import file_size, notify, tell
from fasttextcat.errors import InputError
from fasttextcat.io import WRITE_FORMATS
from fasttextcat.io.options import STANDARD_STREAM
from fasttextcat.jobs.planning import is_folder
from fasttextcat.jobs.predicting import predict_files
from fasttextcat.jobs.summary import DamagedShardsError, JobSummary

_PERCENTS = (1, 10, 25, 50, 75, 90, 95, 99)


def _part(context: click.Context, option: click.Parameter, given: str | None) -> object:
    if given is None:
        return None
    numbers = re.fullmatch(r"(\d{1,9})/(\d{1,9})", given)
    if not numbers or int(numbers[1]) >= int(numbers[2]):
        raise click.BadParameter(f"{given!r} is not I/N with I from 0 to N - 1, such as 0/16.")
    return int(numbers[1]), int(numbers[2])


@click.command()
@model_argument
@click.argument("data", nargs=-1)
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    default=STANDARD_STREAM,
    help="A .csv, .tsv, .jsonl, .parquet or .xlsx file, or FOLDER/ for one output for each input "
    "(default: JSON Lines on standard output).",
)
@click.option(
    "--output-format",
    type=click.Choice(WRITE_FORMATS),
    help="The output's format (default: by the extension of OUT).",
)
@click.option(
    "--only",
    metavar="LABEL",
    multiple=True,
    help="Write only the records that get this label. Repeatable.",
)
@click.option("--top", type=click.IntRange(1), metavar="K", help="Give the K likeliest labels.")
@click.option(
    "--min-probability",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Give no label below this probability (default: the threshold saved with the model).",
)
@click.option(
    "--score",
    metavar="LABEL",
    multiple=True,
    help="Add this label's probability, as score_LABEL. Repeatable.",
)
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Write only the records whose first --score is at least this.",
)
@click.option(
    "--shard",
    metavar="I/N",
    callback=_part,
    help="Do only every Nth file, starting at file I (from 0), to share a job among N machines.",
)
@click.option(
    "--overwrite",
    is_flag=True,
    help="With -o FOLDER/, replace outputs that were made with another model, other options or "
    "an input that has since changed.",
)
@reading_options(label=False, id=True, keep=True)
@jobs_option
def predict(
    model_path: str,
    data: tuple[str, ...],
    output: str,
    only: tuple[str, ...],
    score: tuple[str, ...],
    reading: Reading,
    **options: Any,
) -> None:
    """Label texts: one record out for each record in, in order.

    DATA is one or more files, quoted patterns or folders; by default, standard input. With a
    folder as OUT, a second run does only the files that the first did not finish.
    """
    paths = data or (STANDARD_STREAM,)
    is_typed = STANDARD_STREAM in paths and sys.stdin.isatty()
    is_watched = is_typed or (output == STANDARD_STREAM and sys.stdout.isatty())
    options |= for_keyboard(paths, reading) | {"only": only, "score": score}
    try:
        with progress("Predicting", not is_watched) as advance:
            summary = predict_files(model_path, paths, output, on_progress=advance, **options)
    except DamagedShardsError as error:
        summary = error.summary
    notify(summary.notices)
    if (only or options["min_score"]) and not any(map(reading.get, ("id", "keep", "keep_all"))):
        notify(["The output holds only the answers. To see the records, add --keep-all or --keep."])
    if score or is_folder(output):
        _summarise(summary, is_folder(output))
    for _, reason in sorted(summary.failures.items()):
        tell(f"Error: {reason}")
    if summary.failures:
        raise InputError(
            f"Shards with no output, because of the errors above: {len(summary.failures):,}. "
            "The others are done."
        )


def _summarise(summary: JobSummary, has_shards: bool) -> None:
    if has_shards:
        tell(f"Shards: {len(summary.written):,} written, {len(summary.skipped):,} already done.")
    tell(
        f"Records: {summary.n_read:,} read, {summary.n_kept:,} kept, in {summary.seconds:,.1f} s "
        f"({summary.n_read / summary.seconds:,.0f} records/s, "
        f"{file_size(round(summary.n_bytes / summary.seconds))}/s)."
    )
    for label in summary.scored[:1] if summary.score_counts.any() else ():
        cuts = (f"{percent}% {_as_cut(summary.percentile(percent))}" for percent in _PERCENTS)
        tell(f"Percentiles of score_{label}: {', '.join(cuts)}.")


def _as_cut(score: float) -> str:
    """Rounded down, with four digits of its distance from 0 or from 1."""
    places = 3 - math.floor(math.log10(min(score, 1 - score) or 1))
    return f"{math.floor(score * 10**places) / 10**places:.{places}f}"
