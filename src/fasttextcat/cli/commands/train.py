"""`fasttextcat train`."""

from collections import Counter
from itertools import chain
from typing import Any

import click

from fasttextcat.cli.models import bare_learner, make_model, model_options
from fasttextcat.cli.options import Reading, data_argument, jobs_option, reading_options
from fasttextcat.cli.output import say
from fasttextcat.cli.progress import working
from fasttextcat.cli.saving import check_output, save_model
from fasttextcat.cli.streamed_files import training_data
from fasttextcat.evaluation.rendering.wording import counted
from fasttextcat.io.corpus import is_matrix

_CLASSES_SHOWN = 6


@click.command()
@data_argument
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@model_options
@click.option(
    "--unlabelled",
    "--unlabeled",
    metavar="FILE",
    multiple=True,
    help="More texts, with no labels, for a learner such as em. Repeatable.",
)
@reading_options()
@jobs_option
def train(
    data: tuple[str, ...],
    output: str,
    learner: str | None,
    params: tuple[str, ...],
    unlabelled: tuple[str, ...],
    reading: Reading,
) -> None:
    """Learn a model from labelled texts.

    DATA is one or more files, a folder with a folder for each class, or - for standard input.
    """
    model: Any = make_model(learner, params)
    check_output(output, [*data, *unlabelled])
    inputs, labels = training_data(model, data, reading, unlabelled)
    if is_matrix(inputs):
        model = bare_learner(model)
    with working("Training"):
        saved = save_model(model.fit(inputs, labels), output, reading)
    _summarise(model, labels, "row" if is_matrix(inputs) else "text")
    say(saved)


def _summarise(model: Any, labels: list[Any], noun: str) -> None:
    learner = getattr(model, "learner_", model)
    labelled = [label for label in labels if label is not None]
    amount = counted(len(labelled), noun)
    if len(labelled) < len(labels):
        amount += f" and {counted(len(labels) - len(labelled), f'unlabelled {noun}')}"
    say(f"Trained {type(learner).__name__} on {amount}, with {learner.n_features_in_:,} features.")
    sizes = Counter(chain.from_iterable(labelled) if model.multilabel_ else labelled)
    largest = [f"{label!s:.40} ({size:,})" for label, size in sizes.most_common(_CLASSES_SHOWN)]
    kind = ", multi-label" if model.multilabel_ else ""
    listing = ", ".join(largest) + ", ..." * (len(sizes) > _CLASSES_SHOWN)
    say(f"{counted(len(sizes), 'class')}{kind}: {listing}")
