"""`fasttextcat evaluate`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module

import click

import fasttextcat
from fasttextcat._base.progress import working
from fasttextcat._data.texts import TextInput, stack_texts
from fasttextcat.cli import options
from fasttextcat.cli.examples import Examples, read_examples
from fasttextcat.cli.exit_status import FAILED
from fasttextcat.cli.loading import for_keyboard
from fasttextcat.cli.output import show, show_json, tell
from fasttextcat.cli.saving import check_output
from fasttextcat.errors import InputError, needs_extra
from fasttextcat.evaluation.report import Report
from fasttextcat.evaluation.sample import Unlabelled
from fasttextcat.io import ReadOptions, clean_labels
from fasttextcat.io.options import STANDARD_STREAM
from fasttextcat.jobs.inputs import batches_of, load_model, remembered_by
from fasttextcat.pipeline.columns import model_input
from fasttextcat.pipeline.model import Model, pipeline_of


@click.command()
@options.model_argument
@options.data_argument
@options.json_option
@click.option(
    "--report",
    "page",
    metavar="OUT.html",
    help="Also write a page with plots (needs the plot extra).",
)
@click.option("--against", metavar="OLD_MODEL", help="Compare with this model, on the same texts.")
@click.option(
    "--fail-if-worse",
    is_flag=True,
    help="With --against, exit with status 1 if MODEL is clearly worse, overall or in a class.",
)
@click.option(
    "--min-probability",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Measure the answers at this threshold (default: the model's own).",
)
@click.option(
    "--unlabelled",
    "--unlabeled",
    type=click.Choice(["auto", "count", "skip"]),
    default="auto",
    help="Whether texts with no label count. By default they do only in multi-label data.",
)
@click.option(
    "--hierarchy", metavar="SEPARATOR", help="Add hierarchical F1, for labels that are paths."
)
@options.reading_options(id=True)
@options.jobs_option
def evaluate(
    model_path: str,
    data: tuple[str, ...],
    as_json: bool,
    page: str | None,
    against: str | None,
    fail_if_worse: bool,
    min_probability: float | None,
    unlabelled: Unlabelled,
    hierarchy: str | None,
    reading: options.Reading,
) -> None:
    """Measure a model on labelled texts that it was not trained on."""
    if fail_if_worse and against is None:
        raise click.UsageError("--fail-if-worse needs --against, to name the old model.")
    paths = [model_path] if against is None else [model_path, against]
    models = list(map(load_model, paths))
    if page is not None:
        check_output(page, [*paths, *data])
        with needs_extra("plot", "--report"):
            import_module("jinja2"), import_module("matplotlib")

    def measure(path: str, model: Model, test: Examples) -> Report:
        report = fasttextcat.evaluate(
            model,
            model_input(pipeline_of(model), test.texts),
            test.labels,
            min_probability=min_probability,
            unlabelled=unlabelled,
            separator=hierarchy,
            ids=test.ids,
        )
        report.model_name, report.data_name = f"{path} ({report.model_name})", _name_of(data)
        return report

    tests = _read_for_each(models, data, reading)
    with working("Measuring"):
        report, *old = map(measure, paths, models, tests)
        change = report.against(old[0]) if old else None
        if page is not None:
            (change or report).save_html(page)
    if as_json:
        origin = {"model": model_path, "data": data, "date": report.date}
        compared = {"against": {"model": against} | change.to_dict()} if change else {}
        show_json(origin | compared | report.to_dict())
    else:
        show(report)
        if change:  # last, where a terminal leaves it in view
            show("")
            show(change)
    if page is not None:
        tell(f"Saved {page}.")
    if fail_if_worse and change and change.is_worse:
        tell(f"Failed: {change.verdict}")
        raise click.exceptions.Exit(FAILED)


def _read_for_each(
    models: Sequence[Model], data: Sequence[str], reading: options.Reading
) -> list[Examples]:
    """The same records for each model: with its own columns, and its spelling of the labels."""
    new, *others = models
    reading, remembered = for_keyboard(data, reading), remembered_by(new)

    def read(model: Model) -> Examples:
        pipeline = pipeline_of(model)

        def gather(parts: Iterator[TextInput]) -> TextInput:
            """The texts stay in the readers' buffers, since ranking them takes a second pass."""
            return stack_texts([model_input(pipeline, part) for part in parts])

        batches = batches_of(pipeline, data, ReadOptions(**reading), remembered)
        return read_examples(batches, gather=gather, known=pipeline.classes.tolist())

    tests = [test := read(new)]
    for old in others:
        texts = test.texts
        if _columns_of(old) != _columns_of(new):
            if not all(os.path.isfile(path) or os.path.isdir(path) for path in data):
                raise InputError(
                    "The two models read different columns, so the data is read twice, which a "
                    "pipe does not allow. Save it to a file first."
                )
            again = read(old)
            if again.skipped != test.skipped:
                record = 1 + min({*again.skipped} ^ {*test.skipped})
                raise InputError(
                    f"Only one of the two models can read record {record:,}, and a comparison "
                    "needs the same records. Mend or remove it."
                )
            texts = again.texts
        case = (remembered | reading).get("label_case", "auto")
        labels = clean_labels(test.labels, pipeline_of(old).classes.tolist(), label_case=case)[0]
        tests.append(replace(test, texts=texts, labels=labels))
    return tests


def _columns_of(model: Model) -> object:
    pipeline = pipeline_of(model)
    if not pipeline.reads_texts:
        return pipeline.scorer.n_features_in_
    features = pipeline.features
    values = features.values_
    return features.fields_, features.reads_fields_apart, list(values.terms), values.decimal_marks


def _name_of(data: Sequence[str]) -> str:
    names = ["standard input" if path == STANDARD_STREAM else path for path in data]
    return ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)
