"""`fasttextcat compare`."""

import sys

import click

import fasttextcat
from fasttextcat.classifier import trainer_for
from fasttextcat.cli import options
from fasttextcat.cli.examples import read_training
from fasttextcat.cli.models import learner_names, make_model
from fasttextcat.cli.output import show, show_json
from fasttextcat.metrics.outcomes import MEASURES, Measure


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
@click.option(
    "--unlabelled",
    "--unlabeled",
    metavar="FILE",
    multiple=True,
    callback=options.expanded,
    help="More texts, with no labels, for learners such as em. Repeatable.",
)
@options.folds_option
@options.group_option
@options.json_option
@options.reading_options(values=True)
@options.jobs_option
def compare(
    data: tuple[str, ...],
    learners: tuple[str, ...],
    scoring: Measure | None,
    unlabelled: tuple[str, ...],
    folds: int,
    group: str | None,
    as_json: bool,
    reading: options.Reading,
) -> None:
    """Cross-validate the learners: quality, fit time, scoring speed and model size.

    Learners such as em also learn from the records that have no label. All learners are measured
    on the same labelled records.
    """
    models = {name: make_model(None if name == "default" else name) for name in learners}
    named = [trainer_for(model).learner for model in models.values()]
    # The unlabelled records are read if any learner uses them, as some of the default ones do.
    reader = max(named, key=lambda learner: learner.traits.unlabelled, default=fasttextcat.EM())
    records = read_training(data, reading, reader, group=group, unlabelled=unlabelled)
    comparison = fasttextcat.compare(
        records.texts,
        records.labels,
        models or None,
        folds,
        scoring=scoring,
        groups=records.groups,
        progress=sys.stderr.isatty(),
    )
    if as_json:
        show_json(comparison.to_dict())
    else:
        show(comparison)
