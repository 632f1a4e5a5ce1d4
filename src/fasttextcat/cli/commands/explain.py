"""`fasttextcat explain`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

import click

from fasttextcat._base.arrays import Json
from fasttextcat._base.display import counted, visible
from fasttextcat._data.texts import TextInput
from fasttextcat.classifier import TextClassifier
from fasttextcat.cli import options
from fasttextcat.cli.loading import batches_for
from fasttextcat.cli.output import notify, show, show_json
from fasttextcat.decisions.answers import Prediction
from fasttextcat.decisions.explanation import Explanation, TermContribution
from fasttextcat.errors import InputError
from fasttextcat.io.options import STANDARD_STREAM
from fasttextcat.jobs.inputs import known_labels, load_model
from fasttextcat.pipeline.columns import model_input
from fasttextcat.pipeline.model import pipeline_of

if TYPE_CHECKING:
    from rich.text import Text

_CHARACTERS_SHOWN = 2000
_FOR, _AGAINST = "green", "red"


@click.command()
@options.model_argument
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option(
    "--data",
    metavar="FILE",
    multiple=True,
    callback=options.expanded,
    help="Explain the records of this file.",
)
@click.option("--label", metavar="LABEL", help="The class to explain (default: the predicted one).")
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="K",
    help="Terms and neighbours to list (default: 10, and all in JSON).",
)
@options.json_option
@options.reading_options(label=False, id=True)
@options.jobs_option
def explain(
    model_path: str,
    texts: tuple[str, ...],
    data: tuple[str, ...],
    label: str | None,
    top: int | None,
    as_json: bool,
    reading: options.Reading,
) -> None:
    """Show which words gave a text its label.

    With no TEXT and no --data, the texts come from standard input.
    """
    if texts and data:
        raise click.UsageError("Give either TEXT or --data, not both.")
    model = load_model(model_path)
    if not isinstance(model, TextClassifier):
        kind = type(model).__name__ if pipeline_of(model).reads_texts else "bare learner"
        raise InputError(
            f"{model_path} holds a {kind}, which cannot explain its answers. `fasttextcat inspect` "
            f"lists its strongest terms."
        )
    wanted = None if label is None else known_labels(model, [label], "--label")[0]
    records: Iterable[tuple[object, TextInput]] = ((None, text) for text in texts)
    if texts in ((), (STANDARD_STREAM,)):
        records = _records(model, data or [STANDARD_STREAM], reading)
    if files := [text for text in texts if os.path.isfile(text)]:
        raise click.UsageError(
            f"{files[0]!r} is also a file's name. To explain its records, pass it with --data; "
            "to explain the name itself, put a space after it."
        )
    for number, (name, text) in enumerate(records):
        prediction, explanation = model.classify(text), model.explain(text, wanted)
        if as_json:
            identity = {} if name is None else {"id": name}
            show_json(identity | _as_dict(prediction, explanation, top), indent=None)
            continue
        if number:
            show("")
        _show(name, explanation.text or "", prediction, explanation, top or 10)


def _records(
    model: TextClassifier, paths: Sequence[str], reading: options.Reading
) -> Iterator[tuple[object, TextInput]]:
    batches = batches_for(model, paths, reading)
    for batch in batches:
        texts = model.vectorizer_.batch(model_input(model.pipeline_, batch.texts)).to_list()
        for row, record in enumerate(zip(batch.ids, texts, strict=True)):
            if row in batch.errors:
                notify([f"Skipped {batch.errors[row]}"])
            else:
                yield record
    notify(batches.notices)


def _as_dict(prediction: Prediction, explanation: Explanation, top: int | None) -> Json:
    terms, rest = explanation.terms[:top], explanation.terms[top:] if top else []
    return {name: getattr(explanation, name) for name in ("label", "score", "bias")} | {
        "terms": [term._asdict() for term in terms],
        "other_terms": sum(term.contribution for term in rest),
        "neighbours": [neighbour._asdict() for neighbour in explanation.neighbours[:top]],
        "prediction": prediction._asdict(),
    }


def _show(
    name: object, text: str, prediction: Prediction, explanation: Explanation, top: int
) -> None:
    from rich.table import Table
    from rich.text import Text

    terms, rest = explanation.terms[:top], explanation.terms[top:]
    heading = ("" if name is None else f"[{name}] ") + _verdict(prediction)
    show(Text(visible(heading), "bold"))
    show(_highlighted(text, terms))
    table = Table.grid(padding=(0, 2), pad_edge=True)
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for term, contribution, spans in terms:
        times = f" (x{len(spans)})" if len(spans) > 1 else ""
        amount = Text(f"{contribution:+.3f}", _FOR if contribution > 0 else _AGAINST)
        table.add_row(amount, visible(term) + times)
    if rest:
        others = sum(term.contribution for term in rest)
        table.add_row(f"{others:+.3f}", f"({counted(len(rest), 'other term')})", style="dim")
    table.add_row(f"{explanation.bias:+.3f}", "(bias)", style="dim")
    total = f"= the score for {visible(explanation.label)}"
    table.add_row(f"{explanation.score:+.3f}", total, style="bold")
    show(table)
    if explanation.neighbours:
        show("Nearest training texts, counted from 0:")
    for row, label, similarity in explanation.neighbours[:top]:
        show(f"  {similarity:6.3f}  text {row}: {visible(label)}")


def _verdict(prediction: Prediction) -> str:
    label, probability, reason = prediction
    if reason or label == []:
        return f"No label: {reason or 'none is likely enough'}"
    pairs = zip(label, probability, strict=True) if isinstance(label, list) else [prediction[:2]]
    return ", ".join(f"{one} (probability {likelihood:.3f})" for one, likelihood in pairs)


def _highlighted(text: str, terms: list[TermContribution]) -> "Text":
    """The start of the text, with each listed term in its colour; the strongest lies on top."""
    from rich.text import Text

    styles = [""] * min(len(text), _CHARACTERS_SHOWN)
    for _, contribution, spans in reversed(terms):
        for start, end in spans:
            style = f"underline {_FOR if contribution > 0 else _AGAINST}"
            styles[start:end] = [style] * len(styles[start:end])
    shown = Text()
    for style, run in groupby(zip(styles, text, strict=False), itemgetter(0)):
        words = "".join(character for _, character in run).replace("\r\n", "\n")
        shown.append(visible(words, keep="\n\t"), style)
    return shown + " ..." * (len(text) > len(styles))
