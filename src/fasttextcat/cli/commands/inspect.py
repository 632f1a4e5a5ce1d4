"""`fasttextcat inspect`."""

import os
from typing import TYPE_CHECKING

import click

from fasttextcat._base.arrays import Labels
from fasttextcat._base.display import visible
from fasttextcat.cli.options import jobs_option, json_option, model_argument
from fasttextcat.cli.output import file_size, show, show_json
from fasttextcat.evaluation.description import (
    CLASSES_SHOWN,
    describe,
    facts_of,
    settings_by_part,
    terms_by_class,
)
from fasttextcat.jobs.inputs import known_labels, load_model
from fasttextcat.pipeline.model import pipeline_of

if TYPE_CHECKING:
    from rich.table import Table


@click.command()
@model_argument
@click.option(
    "--top",
    type=click.IntRange(0),
    default=10,
    metavar="K",
    help="How many terms to list for each class (default: 10).",
)
@click.option(
    "--label", "labels", metavar="LABEL", multiple=True, help="Show only this class. Repeatable."
)
@json_option
@jobs_option
def inspect(model_path: str, top: int, labels: tuple[str, ...], as_json: bool) -> None:
    """Show a model's parameters, size and strongest terms."""
    model, size = load_model(model_path), os.path.getsize(model_path)
    chosen = known_labels(model, labels, "--label")
    if not chosen:
        chosen = pipeline_of(model).classes.tolist()[: None if as_json else CLASSES_SHOWN]
    description = describe(model, top, chosen)
    if as_json:
        show_json({"file_bytes": size} | description.to_dict())
        return
    file = {"Model": f"{model_path} ({file_size(size)})"}
    show(_listing(file | facts_of(description) | settings_by_part(description)))
    if top:
        terms = terms_by_class(description)
        show("\nStrongest terms")
        show(_listing(terms))
        if not labels and len(terms) < len(description.classes):
            show(f"The first {len(terms)} classes. For others, use --label or --json.")


def _listing(rows: dict[Labels, str]) -> "Table":
    from rich.table import Table

    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", overflow="fold", max_width=40)
    table.add_column(overflow="fold")
    for name, value in rows.items():
        table.add_row(visible(name), visible(value))
    return table
