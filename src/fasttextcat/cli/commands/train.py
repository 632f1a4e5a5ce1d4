"""`fasttextcat train`."""

from collections import Counter
from itertools import chain

import click

from fasttextcat._base.arrays import Labels
from fasttextcat.classifier import TextClassifier, fit_tokenized, trainer_for
from fasttextcat.cli.examples import read_training
from fasttextcat.cli.models import bare_learner, make_model, model_options
from fasttextcat.cli.options import Reading, data_argument, jobs_option, reading_options
from fasttextcat.cli.output import say
from fasttextcat.cli.progress import working
from fasttextcat.cli.saving import check_output, save_model
from fasttextcat.evaluation.rendering.wording import counted
from fasttextcat.io.corpus import is_matrix
from fasttextcat.learners.base.learner import Learner
from fasttextcat.pipeline.fitted import FittedPipeline
from fasttextcat.pipeline.model import pipeline_of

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
    classifier = make_model(learner, params)
    check_output(output, [*data, *unlabelled])
    trainer = trainer_for(classifier)
    records = read_training(
        data, reading, trainer.learner, unlabelled=unlabelled, vectorizer=trainer.vectorizer
    )
    inputs, labels = records.texts, records.labels
    model: TextClassifier | Learner
    with working("Training"):
        if is_matrix(inputs):
            model = bare_learner(classifier).fit(inputs, labels)
        else:
            model = fit_tokenized(classifier, trainer, inputs, trainer.targets(labels, len(inputs)))
        saved = save_model(model, output, reading)
    _summarise(pipeline_of(model), labels)
    say(saved)


def _summarise(pipeline: FittedPipeline, labels: list[Labels]) -> None:
    learner, noun = pipeline.scorer, "text" if pipeline.reads_texts else "row"
    labelled = [label for label in labels if label is not None]
    amount = counted(len(labelled), noun)
    if len(labelled) < len(labels):
        amount += f" and {counted(len(labels) - len(labelled), f'unlabelled {noun}')}"
    say(f"Trained {type(learner).__name__} on {amount}, with {learner.n_features_in_:,} features.")
    sizes = Counter(chain.from_iterable(labelled) if pipeline.multilabel else labelled)
    largest = [f"{label!s:.40} ({size:,})" for label, size in sizes.most_common(_CLASSES_SHOWN)]
    kind = ", multi-label" if pipeline.multilabel else ""
    listing = ", ".join(largest) + ", ..." * (len(sizes) > _CLASSES_SHOWN)
    say(f"{counted(len(sizes), 'class')}{kind}: {listing}")
