"""`fasttextcat evaluate`."""

from collections.abc import Iterator
from importlib import import_module

import click

import fasttextcat
from fasttextcat._base.progress import working
from fasttextcat._data.texts import TextInput, stack_texts
from fasttextcat.cli import options
from fasttextcat.cli.examples import read_examples
from fasttextcat.cli.loading import batches_for
from fasttextcat.cli.output import show, show_json, tell
from fasttextcat.cli.saving import check_output
from fasttextcat.errors import needs_extra
from fasttextcat.evaluation.sample import Unlabelled
from fasttextcat.jobs.inputs import load_model
from fasttextcat.pipeline.columns import model_input
from fasttextcat.pipeline.model import pipeline_of


@click.command()
@options.model_argument
@options.data_argument
@options.json_option
@click.option("--report", "page", metavar="OUT.html", help="Also write a page with plots.")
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
    min_probability: float | None,
    unlabelled: Unlabelled,
    hierarchy: str | None,
    reading: options.Reading,
) -> None:
    """Measure a model on labelled texts that it was not trained on."""
    model = load_model(model_path)
    if page is not None:
        check_output(page, [model_path, *data])
        with needs_extra("plot", "--report"):
            import_module("jinja2"), import_module("matplotlib")
    batches = batches_for(model, data, reading if as_json else reading | {"id": False})
    pipeline = pipeline_of(model)

    def gather(parts: Iterator[TextInput]) -> TextInput:
        """The texts stay in the readers' buffers, since ranking them takes a second pass."""
        return stack_texts([model_input(pipeline, part) for part in parts])

    test = read_examples(batches, gather=gather, known=pipeline.classes.tolist())
    inputs = model_input(pipeline, test.texts)
    with working("Measuring"):
        report = fasttextcat.evaluate(
            model,
            inputs,
            test.labels,
            min_probability=min_probability,
            unlabelled=unlabelled,
            separator=hierarchy,
        )
        if page is not None:
            report.save_html(page)
    if as_json:
        figures = report.to_dict()
        for mistake in figures["mistakes"]:
            mistake["id"] = test.ids[mistake["row"]]
        show_json(figures)
    else:
        show(report)
    if page is not None:
        tell(f"Saved {page}.")
