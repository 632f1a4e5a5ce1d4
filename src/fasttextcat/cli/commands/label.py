"""`fasttextcat label`."""

import os
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import click

from fasttextcat._base.display import counted
from fasttextcat._base.progress import working
from fasttextcat._data.texts import as_strings
from fasttextcat.classifier import TextClassifier
from fasttextcat.cli.examples import read_examples, require_texts
from fasttextcat.cli.keyboard import keyboard
from fasttextcat.cli.models import make_model, model_options
from fasttextcat.cli.options import Reading, expanded, jobs_option, reading_options
from fasttextcat.cli.output import notify, say
from fasttextcat.cli.saving import check_output, save_model
from fasttextcat.cli.teaching import listed, read_classes, say_what_was_gained, teacher_notes
from fasttextcat.errors import InputError, NotFittedError
from fasttextcat.io import protect_inputs, read_batches
from fasttextcat.io.options import LABEL_CASES, STANDARD_STREAM, LabelCase, as_names
from fasttextcat.jobs.receipts import fingerprint
from fasttextcat.labeling.journal import Journal
from fasttextcat.labeling.session import Session
from fasttextcat.labeling.strategies import STRATEGIES, Strategy
from fasttextcat.labeling.taught import TaughtSession


@click.command()
@click.argument("pool", nargs=-1, required=True, callback=expanded)
@click.option(
    "-o",
    "--output",
    metavar="LABELS",
    required=True,
    help="The .jsonl, .csv or .tsv file of answers. If it exists, its labels are the start.",
)
@click.option(
    "--classes",
    metavar="A,B,...|FILE",
    multiple=True,
    help="The classes, in the keys' order, or a file of them as for distill.",
)
@click.option(
    "--teacher",
    metavar="NAME",
    help="A sentence-transformers model, or auto. It suggests labels from the classes' names, and "
    "helps to train the model.",
)
@click.option("--multi-label", "--multilabel", is_flag=True, help="Any number of labels a text.")
@click.option(
    "--label-separator", metavar="TEXT", help="What divides a cell of LABELS into several."
)
@click.option(
    "--label-case",
    type=click.Choice(LABEL_CASES),
    default="auto",
    help="Whether labels in LABELS that differ only in case are one.",
)
@click.option("--keywords", metavar="A,B,...", multiple=True, help="Words to find the first texts.")
@click.option("--strategy", type=click.Choice(STRATEGIES), default="margin", show_default=True)
@click.option("--relevant", metavar="CLASS", help="The class that relevance sampling looks for.")
@click.option("--model", "model_path", metavar="MODEL", help="Also save a model when you quit.")
@click.option("--overwrite", is_flag=True, help="Replace a MODEL that came from elsewhere.")
@model_options
@reading_options(label=False, id=True)
@jobs_option
def label(
    pool: tuple[str, ...],
    output: str,
    classes: tuple[str, ...],
    teacher: str | None,
    multi_label: bool,
    label_separator: str | None,
    label_case: LabelCase,
    keywords: tuple[str, ...],
    strategy: Strategy,
    relevant: str | None,
    model_path: str | None,
    overwrite: bool,
    learner: str | None,
    params: tuple[str, ...],
    reading: Reading,
) -> None:
    """Label the texts that teach a model most, one key a text.

    Enter accepts the model's suggestion. Each answer is on disk before the next text appears.
    LABELS goes straight to train.
    """
    from rich.console import Console

    from fasttextcat.cli.label_screen import SETTLED, LabelScreen

    model, described = make_model(learner, params), read_classes(classes)
    protect_inputs(output, [*pool, *classes])
    if model_path is not None:
        check_output(model_path, [*pool, *classes])
        if os.path.realpath(model_path) == os.path.realpath(output):
            raise InputError(f"{output} is for the labels. Choose another file for --model.")
        if not overwrite:
            _protect_model(model_path, output)
    if STANDARD_STREAM in pool or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(
            "label needs a terminal, and reads its texts from files, not from standard input. "
            "In code, use ActiveLearner."
        )
    require_texts(data := read_examples(read_batches(pool, **reading), known=None))
    with ExitStack() as closer:
        columns = as_names(reading.get("text"))
        text_column = columns[0] if len(columns) == 1 else None
        answers = Journal(
            output, text_column=text_column, label_separator=label_separator, label_case=label_case
        )
        closer.callback(answers.close)
        skips = closer.enter_context(closing(Journal(f"{output}.skipped", "jsonl")))
        notify(answers.notices)
        start = Session if teacher is None else partial(TaughtSession, teacher, described)
        with working("Preparing"):
            session = start(
                as_strings(data.texts),
                data.ids,
                answers,
                skips,
                list(described),
                multi_label,
                learner=model,
                strategy=strategy,
                keywords=listed(keywords) or None,
            )
            if relevant is not None:
                session.learner.relevant = session.class_named(relevant)
        with keyboard() as keys:
            LabelScreen(session, Console(markup=False, emoji=False, highlight=False), keys).run()
    n_labelled = counted(session.n_labelled, "labelled text")
    say(f"{output} holds {n_labelled}." if session.n_labelled else "No text was labelled.")
    if session.has_settled:
        say(SETTLED)
    if model_path is None and teacher is not None:
        say("To distil a model from the labels and the pool, run this again with --model FILE.")
    if model_path is not None and (session.n_labelled or teacher is not None):
        fitted = _fitted(session, model, model_path)
        if not overwrite:
            _protect_model(model_path, output)  # again, since hours may have passed
        saved = save_model(fitted, model_path, reading)
        if os.path.isfile(model_path):
            _receipt(output).write_text(fingerprint(model_path), "ascii")
        say(saved)


def _fitted(session: Session, model: TextClassifier, path: str) -> TextClassifier:
    if isinstance(session, TaughtSession) and len(session.classes) > 1:
        with teacher_notes():
            fitted = session.distilled(model)
        say_what_was_gained(fitted)
        if fitted.held_out_score_ is not None and session.learner.strategy != "random":
            say("The texts that you were asked about are harder than most, so this is a low guess.")
        return fitted
    try:
        return session.learner.model
    except NotFittedError:
        message = f"{path} needs labels of two classes. Run the command again to go on."
        raise InputError(message) from None


def _protect_model(path: str, labels: str) -> None:
    receipt = _receipt(labels)
    written = receipt.read_bytes() if receipt.is_file() else None
    if os.path.isfile(path) and fingerprint(path).encode() != written:
        raise InputError(
            f"{path} exists, and was not made from {labels}. Choose another file for --model, or "
            "pass --overwrite."
        )


def _receipt(labels: str) -> Path:
    """The file with the fingerprint of the last model that this labelling saved."""
    return Path(f"{labels}.receipt")
