"""`fasttextcat predict`."""

import sys
from itertools import chain, islice

import click

from fasttextcat._base.streaming import overlap
from fasttextcat._data.labels import ancestors
from fasttextcat.cli.loading import batches_for, known_labels, load_model
from fasttextcat.cli.options import Reading, jobs_option, model_argument, reading_options
from fasttextcat.cli.output import notify
from fasttextcat.cli.progress import progress
from fasttextcat.io import WRITE_FORMATS, Batch, open_writer, output_format
from fasttextcat.io.options import STANDARD_STREAM
from fasttextcat.pipeline.columns import AnswerColumns, Answerer
from fasttextcat.pipeline.fitted import FittedPipeline
from fasttextcat.pipeline.model import pipeline_of

_ANSWERS_PER_BATCH = 50_000  # the answers to very short texts are larger than the texts


@click.command()
@model_argument
@click.argument("data", nargs=-1)
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    default=STANDARD_STREAM,
    help="A .csv, .tsv, .jsonl, .parquet or .xlsx file (default: JSON Lines on standard output).",
)
@click.option(
    "--output-format",
    "format_name",
    type=click.Choice(WRITE_FORMATS),
    help="The format, if OUT does not say.",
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
    help="Give no label that is less likely than this.",
)
@reading_options(label=False, id=True, keep=True)
@jobs_option
def predict(
    model_path: str,
    data: tuple[str, ...],
    output: str,
    format_name: str | None,
    only: tuple[str, ...],
    top: int | None,
    min_probability: float | None,
    reading: Reading,
) -> None:
    """Label texts: one record out for each record in, in order.

    DATA is one or more files or folders; by default, standard input.
    """
    model, paths = load_model(model_path), data or (STANDARD_STREAM,)
    wanted = known_labels(model, only, "--only", _parents(pipeline_of(model))) if only else ()
    format, _ = output_format(output, format_name)
    answerer = Answerer(model, top, min_probability, wanted, rounds=format != "parquet")
    keep = [name for name in (reading["id"], *reading.get("keep", ())) if name]
    is_typed = STANDARD_STREAM in paths and sys.stdin.isatty()
    batches = batches_for(model, paths, reading | {"id": False, "keep": keep})
    first = list(islice(batches, 1)) if "keep_all" in reading else []
    keep = list(first[0].kept) if first else keep
    is_watched = is_typed or (output == STANDARD_STREAM and sys.stdout.isatty())
    with (
        open_writer(
            output, answerer.fields, keep=keep, inputs=[model_path, *paths], format=format
        ) as writer,
        progress("Predicting", not is_watched) as advance,
    ):

        def write(batch: Batch, answers: AnswerColumns) -> None:
            writer.write(batch.kept, answers.columns, errors=batch.errors, only=answers.chosen)
            advance(batch)

        size = max(1, _ANSWERS_PER_BATCH // min(top or 1, len(pipeline_of(model).classes)))
        parts = (part for batch in chain(first, batches) for part in batch.split(size))
        overlap(parts, lambda batch: answerer(batch.texts), write)
    notify(batches.notices)
    if only and not keep:
        notify(["To see which records these are, add --keep with a column such as the text's."])


def _parents(pipeline: FittedPipeline) -> list[str]:
    """The inner nodes of a hierarchy, at which an unsure answer may stop."""
    if not (separator := pipeline.separator):
        return []
    return sorted({node for label in pipeline.classes for node in ancestors(label, separator)})
