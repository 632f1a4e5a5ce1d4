"""`fasttextcat compare`."""

import sys

import click

import fasttextcat
from fasttextcat.cli import options
from fasttextcat.cli.examples import read_training
from fasttextcat.cli.models import learner_names, make_model
from fasttextcat.cli.output import show, show_json, tell
from fasttextcat.metrics.outcomes import MEASURES


@click.command()
@options.data_argument
@click.option(
    "--learner",
    "learners",
    metavar="NAME",
    multiple=True,
    help=f"Compare only these, however slow: default, {', '.join(learner_names())}. Repeatable.",
)
@click.option(
    "--scoring",
    type=click.Choice(list(MEASURES)),
    help="The measure (default: accuracy, or micro_f1 for multi-label data).",
)
@options.folds_option
@options.group_option
@options.json_option
@options.reading_options(values=True)
@options.jobs_option
def compare(
    data: tuple[str, ...],
    learners: tuple[str, ...],
    scoring: str | None,
    folds: int,
    group: str | None,
    as_json: bool,
    reading: options.Reading,
) -> None:
    """Cross-validate the learners: quality, fit time, scoring speed and model size."""
    models = {name: make_model(None if name == "default" else name) for name in learners}
    records = read_training(data, reading, group=group)
    comparison = fasttextcat.compare(
        records.texts,
        records.labels,
        models or None,
        folds,
        scoring=scoring,
        groups=records.groups,
        on_start=(lambda name: tell(f"Measuring {name}")) if sys.stderr.isatty() else None,
    )
    if as_json:
        show_json(comparison.to_dict())
    else:
        show(comparison)
