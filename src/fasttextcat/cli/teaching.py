"""What the commands with a teacher share: `--classes`, and the account of what was gained."""

import csv
import json
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fasttextcat._base.display import counted
from fasttextcat.classifier import TextClassifier
from fasttextcat.cli.output import notify, say
from fasttextcat.distillation.distilling import ALONE
from fasttextcat.errors import InputError, TeacherWarning
from fasttextcat.evaluation.rendering.wording import held_out_summary
from fasttextcat.io import read
from fasttextcat.io.faults import printable
from fasttextcat.io.options import format_and_codec
from fasttextcat.io.reading.source import NoColumnError


def listed(values: Sequence[str]) -> list[str]:
    """The items of options that are lists with commas."""
    items = (item.strip() for row in csv.reader(values, skipinitialspace=True) for item in row)
    return list(filter(None, items))


def read_classes(values: Sequence[str]) -> dict[str, str]:
    """Each class that `--classes` names, itself or in a file, with its description or ""."""
    classes: dict[str, str] = {}
    for value in values:
        is_named_as_file = value.lower().endswith(".txt") or format_and_codec(value)[0]
        is_file = os.path.isfile(value) or (is_named_as_file and "," not in value)
        classes |= _read_file(value) if is_file else dict.fromkeys(listed([value]), "")
    return classes


def _read_file(path: str) -> dict[str, str]:
    name = printable(path)
    if path.lower().endswith(".json"):
        try:
            found = json.loads(Path(path).read_bytes())
        except ValueError as error:
            raise InputError(f"{name} is not JSON: {error}.") from None
        texts = list(found.values()) if isinstance(found, dict) else found
        if not (isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
            raise InputError(f"{name} must hold a list of names, or an object of descriptions.")
        return found if isinstance(found, dict) else dict.fromkeys(found, "")
    if format_and_codec(path)[0] is None:
        lines = read(path, label=False, format="lines").texts
        return dict.fromkeys(filter(None, map(str.strip, lines)), "")
    try:
        table = read(path, "description", True, label_separator="none")
    except NoColumnError as error:
        raise InputError(
            f"A table of classes needs the columns label and description, but {name} has "
            f"{', '.join(map(printable, error.columns))}. "
            "For names alone, use a .txt file with one on each line."
        ) from None
    pairs = zip(table.labels, table.texts, strict=True)
    return {str(label): text.strip() for label, text in pairs if label is not None}


@contextmanager
def teacher_notes() -> Iterator[None]:
    """Prints the block's warnings as notes."""
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # which would fill a log
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TeacherWarning)
        yield
    notify(str(warning.message) for warning in caught)


def say_what_was_gained(model: TextClassifier) -> None:
    outcome = model.distillation_
    assert outcome is not None
    say(
        f"Trained on {counted(outcome.n_labelled, 'labelled text')} in "
        f"{counted(len(model.classes_), 'class')}"
        + f", and on {counted(outcome.n_unlabelled, 'text')} that {outcome.teacher} helped to label"
        * (outcome.recipe != ALONE)
        + "."
    )
    if (score := model.rule_.score) is None:
        return
    say(f"Held-out {held_out_summary(score, model.multilabel_)}.")
    taught = [value for name, value in outcome.scores.items() if name != ALONE]
    if taught and (alone := outcome.scores.get(ALONE)) is not None:
        gain = 100 * (max(taught) - alone)
        say(
            f"The labels alone score {alone:.3f} on those texts, so the teacher "
            f"{'lost' if gain < 0 else 'gained'} {abs(gain):.1f} points."
        )
