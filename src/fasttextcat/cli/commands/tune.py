"""`fasttextcat tune`."""

import re
import sys

import click

import fasttextcat
from fasttextcat.classifier import TextClassifier, trainer_for
from fasttextcat.cli import options
from fasttextcat.cli.examples import Examples, read_training
from fasttextcat.cli.models import make_model, model_options, param_paths, parse_value
from fasttextcat.cli.output import show, show_json, tell
from fasttextcat.cli.saving import check_output, save_model
from fasttextcat.errors import InputError
from fasttextcat.learners.base.learner import Grid
from fasttextcat.model_selection.cross_validation import SCORINGS
from fasttextcat.model_selection.grids import default_grid
from fasttextcat.model_selection.tuning import Scoring

_VALUE = re.compile(r"\([^)]*\)|\[[^]]*\]|[^,\s]+")


@click.command()
@options.data_argument
@click.option("-o", "--output", metavar="MODEL", help="Save the best model, fitted on all texts.")
@click.option(
    "--grid",
    metavar="NAME=A,B,...",
    multiple=True,
    help="Values to try, such as C=0.5,1,2 or 'ngram_range=(1,1),(1,2)'. Repeatable.",
)
@model_options
@click.option(
    "--scoring",
    type=click.Choice(SCORINGS),
    help="The measure (default: accuracy, or break_even for multi-label data).",
)
@click.option(
    "--time-budget",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Stop the search in time to finish the final fit within this time.",
)
@options.folds_option
@options.group_option
@options.json_option
@options.reading_options(values=True)
@options.jobs_option
def tune(
    data: tuple[str, ...],
    output: str | None,
    grid: tuple[str, ...],
    learner: str | None,
    params: tuple[str, ...],
    scoring: Scoring | None,
    time_budget: float | None,
    folds: int,
    group: str | None,
    as_json: bool,
    reading: options.Reading,
) -> None:
    """Choose parameters by cross-validation.

    Without --grid it tries the learner's main parameter, with and without word pairs.
    """
    model = make_model(learner, params)
    values = dict(_axis(model, axis) for axis in grid)
    if len(values) < len(grid):
        raise click.UsageError("--grid names a parameter twice. List all its values at once.")
    if output is not None:
        check_output(output, data)
    records = read_training(data, reading, trainer_for(model).learner, group=group)
    tuned = fasttextcat.tune(
        records.texts,
        records.labels,
        values or _default_grid(model, params, records),
        model,
        folds,
        scoring=scoring,
        time_budget=time_budget,
        groups=records.groups,
        progress=sys.stderr.isatty(),
    )
    saved = None if output is None else save_model(tuned.model, output, reading)
    if as_json:
        show_json(tuned.to_dict())
    else:
        show(tuned)
    if saved:
        tell(saved)


def _axis(model: TextClassifier, axis: str) -> tuple[str, list[object]]:
    name, _, listed = axis.partition("=")
    try:
        if not (values := _VALUE.findall(listed)):
            raise InputError(f"{axis!r} is not NAME=VALUES, such as C=0.5,1,2.")
        return param_paths(model, name)[0], list(map(parse_value, values))
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--grid") from None


def _default_grid(model: TextClassifier, params: tuple[str, ...], records: Examples) -> Grid:
    """What --set has fixed is not searched."""
    fixed = [path for one in params for path in param_paths(model, one.partition("=")[0])]
    trainer = trainer_for(model)
    targets = trainer.targets(records.labels, trainer.vectorizer.tokenize(records.texts))
    return {
        name: values for name, values in default_grid(model, targets).items() if name not in fixed
    }
