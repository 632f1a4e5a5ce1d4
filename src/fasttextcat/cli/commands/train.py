"""`fasttextcat train`."""

import math
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain

import click

from fasttextcat._base.arrays import Labels
from fasttextcat._base.display import counted
from fasttextcat._base.progress import working
from fasttextcat._data.targets import Targets
from fasttextcat.classifier import TextClassifier, fit_tokenized, trainer_for
from fasttextcat.cli.examples import read_training
from fasttextcat.cli.models import bare_learner, make_model, model_options
from fasttextcat.cli.options import (
    Reading,
    data_argument,
    group_option,
    jobs_option,
    reading_options,
)
from fasttextcat.cli.output import say
from fasttextcat.cli.saving import check_output, save_model
from fasttextcat.decisions.answers import least_probabilities
from fasttextcat.decisions.record import NEVER
from fasttextcat.errors import InputError
from fasttextcat.evaluation.rendering.wording import held_out_summary
from fasttextcat.features.copies import conflicting_copies
from fasttextcat.features.corpus import AnyTokenized
from fasttextcat.io.corpus import is_matrix
from fasttextcat.jobs.inputs import labels_among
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
@group_option
@click.option(
    "--cost",
    "costs",
    metavar="LABEL=COST",
    multiple=True,
    help="How much worse it is to miss this class than another, such as fraud=20. The model "
    "then answers it more readily. Repeatable.",
)
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="P",
    help="Answer only when sure enough that this share of the answers is right, such as 0.95. "
    "The threshold is saved with the model.",
)
@click.option(
    "--per-class", is_flag=True, help="Meet --precision in every class, not just overall."
)
@reading_options(values=True)
@jobs_option
def train(
    data: tuple[str, ...],
    output: str,
    learner: str | None,
    params: tuple[str, ...],
    unlabelled: tuple[str, ...],
    group: str | None,
    costs: tuple[str, ...],
    precision: float | None,
    per_class: bool,
    reading: Reading,
) -> None:
    """Learn a model from labelled texts.

    DATA is one or more files, a folder with a folder for each class, or - for standard input.
    """
    classifier, named_costs = make_model(learner, params), dict(map(_named_cost, costs))
    if len(named_costs) < len(costs):
        raise click.UsageError("--cost names a label twice. Give each label one cost.")
    if per_class and precision is None:
        raise click.UsageError("--per-class needs --precision.")
    check_output(output, [*data, *unlabelled])
    trainer = trainer_for(classifier)
    records = read_training(
        data,
        reading,
        trainer.learner,
        group=group,
        unlabelled=unlabelled,
        vectorizer=trainer.vectorizer,
    )
    inputs, labels = records.texts, records.labels
    model: TextClassifier | Learner
    with working("Training"):
        if is_matrix(inputs):
            if costs or precision:
                raise InputError(
                    "--cost and --precision need texts, and svmlight files hold numbers."
                )
            model, findings = bare_learner(classifier).fit(inputs, labels), []
        else:
            targets = trainer.targets(labels, inputs, groups=records.groups)
            if costs:
                known = labels_among(targets.classes.tolist(), list(named_costs), "--cost")
                classifier.costs = dict(zip(known, named_costs.values(), strict=True))
            model = fit_tokenized(classifier, trainer_for(classifier), inputs, targets)
            findings = [_held_out(model), _conflicts(inputs, targets)]
    _summarise(pipeline_of(model), labels)
    for finding in filter(None, findings):
        say(finding)
    if precision is not None:
        say(_set_threshold(classifier, precision, per_class))
    say(save_model(model, output, reading))


def _named_cost(given: str) -> tuple[str, float]:
    label, sign, cost = given.rpartition("=")
    with suppress(ValueError):
        if sign and 0 <= float(cost) < math.inf:
            return label.strip(), float(cost)
    raise click.BadParameter(
        f"{given!r} is not a label and a cost, such as fraud=20.", param_hint="--cost"
    )


def _held_out(model: TextClassifier) -> str:
    if (score := model.rule_.score) is None:
        return "There are too few distinct texts to hold some out and measure the model."
    cause = " The costs trade some of that for fewer costly misses." if model.costs else ""
    return f"Held-out {held_out_summary(score, model.multilabel_)}.{cause}"


def _conflicts(corpus: AnyTokenized, targets: Targets) -> str | None:
    if not (found := conflicting_copies(corpus, targets)):
        return None
    return (
        f"Found copies with conflicting labels: {counted(len(found), 'text')} in "
        f"{counted(sum(map(len, found)), 'record')}. `fasttextcat audit` lists them."
    )


def _set_threshold(model: TextClassifier, precision: float, per_class: bool) -> str:
    try:
        model.min_probability = least = model.threshold_for_precision(
            precision, per_class=per_class
        )
    except InputError as error:
        raise InputError(f"{error} No model was saved.") from None
    share = model.rule_.record.share_kept(least_probabilities(least, model.classes_))
    kept = (
        f"keeps about {share:.0%} of its labels"
        if model.multilabel_
        else f"answers about {share:.0%} of texts"
    )
    if not isinstance(least, Mapping):
        return (
            f"For a precision of {precision:g}, the threshold is a probability of {least:.4f}. "
            f"The model then {kept}."
        )
    never = [_short(label) for label, needed in least.items() if needed == NEVER]
    said = f"With a threshold for a precision of {precision:g} in each class, the model {kept}."
    if never:
        said += f" It never answers {counted(len(never), 'class')} "
        said += "for which the held-out texts cannot show that precision: "
        said += _listed(never)
    return said


def _short(label: object) -> str:
    return name if len(name := str(label)) <= 40 else f"{name[:37]}..."


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_CLASSES_SHOWN]) + ", ..." * (len(items) > _CLASSES_SHOWN)


def _summarise(pipeline: FittedPipeline, labels: list[Labels]) -> None:
    learner, noun = pipeline.scorer, "text" if pipeline.reads_texts else "row"
    labelled = [label for label in labels if label is not None]
    amount = counted(len(labelled), noun)
    if len(labelled) < len(labels):
        amount += f" and {counted(len(labels) - len(labelled), f'unlabelled {noun}')}"
    say(f"Trained {type(learner).__name__} on {amount}, with {learner.n_features_in_:,} features.")
    sizes = Counter(chain.from_iterable(labelled) if pipeline.multilabel else labelled)
    largest = [
        f"{_short(label)} ({size:,})" for label, size in sizes.most_common(_CLASSES_SHOWN + 1)
    ]
    kind = ", multi-label" if pipeline.multilabel else ""
    say(f"{counted(len(sizes), 'class')}{kind}: {_listed(largest)}")
