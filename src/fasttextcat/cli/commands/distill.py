"""`fasttextcat distill`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click
import numpy as np

import fasttextcat
from fasttextcat._base.arrays import Labels
from fasttextcat._base.progress import progress
from fasttextcat._data.texts import (
    TextInput,
    as_field_texts,
    as_strings,
    has_fields,
    stack_texts,
    take_rows,
)
from fasttextcat.cli import options
from fasttextcat.cli.examples import Examples, read_examples, require_texts
from fasttextcat.cli.models import make_model, model_options
from fasttextcat.cli.output import notify, say
from fasttextcat.cli.saving import check_output, save_model
from fasttextcat.cli.teaching import read_classes, say_what_was_gained, teacher_notes
from fasttextcat.distillation.distilling import MAX_UNLABELLED
from fasttextcat.errors import InputError
from fasttextcat.io import Batches, ReadOptions, read_batches
from fasttextcat.io.options import as_names
from fasttextcat.io.reading.source import NoColumnError
from fasttextcat.io.spellings import known_spelling

_SPARE = 3  # times the budget is kept of the pool, since blank and repeated texts are dropped


@click.command()
@click.argument("labelled", nargs=-1, callback=options.expanded)
@click.option(
    "--unlabelled",
    "--unlabeled",
    metavar="POOL",
    multiple=True,
    callback=options.expanded,
    help="A file or folder of texts with no labels. Repeatable.",
)
@click.option(
    "--pool-text",
    metavar="COLUMN",
    help="The pool's text column, if it is neither that of LABELLED nor text.",
)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option(
    "--classes",
    metavar="A,B,...|FILE",
    multiple=True,
    help="The classes' names. Or a file: a name a line, or a table with the columns label and "
    "description.",
)
@click.option(
    "--teacher",
    metavar="NAME",
    help="A sentence-transformers model or folder (default: a small one for the texts' language).",
)
@click.option(
    "--max-unlabelled",
    type=click.IntRange(1),
    default=MAX_UNLABELLED,
    metavar="N",
    help=f"Sample a larger pool down to this many texts (default: {MAX_UNLABELLED:,}).",
)
@model_options
@options.reading_options()
@options.jobs_option
def distill(
    labelled: tuple[str, ...],
    unlabelled: tuple[str, ...],
    pool_text: str | None,
    output: str,
    classes: tuple[str, ...],
    teacher: str | None,
    max_unlabelled: int,
    learner: str | None,
    params: tuple[str, ...],
    reading: options.Reading,
) -> None:
    """Learn a model from a few labels or class names, with a teacher.

    A sentence encoder helps to label the pool, and an ordinary model learns from that. LABELLED
    may have records with no label too. Without it, give --classes.
    """
    student = make_model(learner, params)
    if not (labelled or (unlabelled and classes)):
        raise click.UsageError("Give a file of labelled texts, or --classes and --unlabelled.")
    check_output(output, [*labelled, *unlabelled, *classes])
    described = read_classes(classes)
    parts: list[TextInput] = []
    labels: list[Labels] = []
    if labelled:
        try:
            require_texts(data := read_examples(read_batches(labelled, **reading)))
        except NoColumnError as error:
            if "label" not in error.roles:
                raise
            raise InputError(f"{error} Texts with no labels go after --unlabelled.") from None
        parts, labels = [data.texts], data.labels
    if unlabelled:
        parts.append(_sample(unlabelled, reading, pool_text, _SPARE * max_unlabelled))
    texts = stack_texts(parts)
    known = list({x for y in labels for x in (y if isinstance(y, list) else [y])} - {None})
    if not (known or described):
        raise InputError(
            "No record has a label. Choose its column with --label, or give --classes."
        )
    named: dict[Labels, str] = {
        known_spelling(name, known): text for name, text in described.items()
    }
    labels += [None] * (len(texts) - len(labels))
    with teacher_notes():
        model = fasttextcat.distill(
            texts, labels, named, teacher, model=student, max_unlabelled=max_unlabelled
        )
    say_what_was_gained(model)
    say(save_model(model, output, reading))


def _sample(
    paths: Sequence[str], reading: options.Reading, column: str | None, size: int
) -> TextInput:
    """A fair sample of the texts, with no more than it and one batch in memory."""
    rng, keys, n_read = np.random.default_rng(0), np.empty(0), 0
    kept: TextInput = None
    fields = as_names(reading.get("text"))
    if column and len(fields) > 1:
        raise InputError("With several --text columns, the pool needs the same ones.")
    text = column or (fields if len(fields) > 1 else None)
    reading = reading | {"label": False, "text": text}
    batches = Batches(paths, ReadOptions(**reading), fields)
    with progress("Reading") as advance, _naming_the_pool_option():
        for batch in batches:
            require_texts(Examples(batch.texts))
            keys = np.r_[keys, rng.random(len(batch))]
            rows = np.sort(np.argsort(keys)[:size])
            n_old, keys = len(keys) - len(batch), keys[rows]
            new = _copied(take_rows(stack_texts([batch.texts]), rows[rows >= n_old] - n_old))
            old = [] if kept is None else [take_rows(kept, rows[rows < n_old])]
            kept, n_read = stack_texts([*old, new]), n_read + len(batch)
            advance(n_read, batch.bytes_done, batch.bytes_total)
    if kept is None:
        raise InputError(" ".join(batches.notices))
    notify(batches.notices)
    if n_read > size // _SPARE:
        notify([f"At most {size // _SPARE:,} of the {n_read:,} unlabelled texts are used."])
    return kept


@contextmanager
def _naming_the_pool_option() -> Iterator[None]:
    try:
        yield
    except NoColumnError as error:
        cause = str(error).partition("; choose")[0]
        raise InputError(f"{cause}. Name the pool's text column with --pool-text.") from None


def _copied(texts: TextInput) -> TextInput:
    """Lets go of the batch that the texts lie in."""
    if has_fields(texts):
        return {name: as_strings(part) for name, part in as_field_texts(texts).parts.items()}
    return as_strings(texts)
