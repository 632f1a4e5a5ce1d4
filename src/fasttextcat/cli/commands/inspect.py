"""`fasttextcat inspect`."""

import os
from collections import defaultdict
from typing import TYPE_CHECKING

import click

from fasttextcat._base.arrays import Labels
from fasttextcat.cli.options import jobs_option, json_option, model_argument
from fasttextcat.cli.output import file_size, show, show_json
from fasttextcat.evaluation.description import Description, describe
from fasttextcat.evaluation.rendering.wording import counted, held_out_summary, visible
from fasttextcat.jobs.inputs import known_labels, load_model
from fasttextcat.pipeline.model import pipeline_of

if TYPE_CHECKING:
    from rich.table import Table

_CLASSES_SHOWN = 50


@click.command()
@model_argument
@click.option(
    "--top", type=click.IntRange(0), default=10, metavar="K", help="Terms a class (default: 10)."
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
        chosen = pipeline_of(model).classes.tolist()[: None if as_json else _CLASSES_SHOWN]
    description = describe(model, top, chosen)
    if as_json:
        show_json({"file_bytes": size} | description.to_dict())
        return
    kind = ", multi-label" if description.multilabel else ""
    facts = {
        "Model": f"{model_path} ({file_size(size)})",
        "Classes": f"{len(description.classes):,}{kind}",
        "Features": f"{description.n_features:,}",
    }
    if description.n_texts is not None:
        facts["Trained on"] = counted(description.n_texts, "text")
    if description.held_out_score is not None:
        facts["Held out"] = held_out_summary(description.held_out_score, description.multilabel)
    show(_listing(facts | _params(description)))
    if top:
        terms = description.strongest_terms
        show("\nStrongest terms")
        show(_listing({k: ", ".join(str(one.term) for one in v) for k, v in terms.items()}))
        if not labels and len(terms) < len(description.classes):
            show(f"The first {len(terms)} classes. For others, use --label or --json.")


def _params(description: Description) -> dict[str, str]:
    """A line for each part of the model, with values as `--set` takes them."""
    parts: dict[str, list[str]] = defaultdict(list)
    parts["Learner"].append(description.learner)
    own = "Learner" if description.n_texts is None else "Classifier"
    for path, value in description.settings.items():
        part, _, name = path.partition("__")
        if part not in ("learner", "vectorizer") or own == "Learner":
            part, name = own, path
        shown = value if isinstance(value, str) else "".join(repr(value).split())
        shown = shown if len(shown) <= 60 else f"{shown[:60]}..."
        parts[part.capitalize()].append(f"{name.replace('__', '.')}={shown}")
    return {part: " ".join(params) for part, params in parts.items()}


def _listing(rows: dict[Labels, str]) -> "Table":
    from rich.table import Table

    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", overflow="fold", max_width=40)
    table.add_column(overflow="fold")
    for name, value in rows.items():
        table.add_row(visible(name), visible(value))
    return table
