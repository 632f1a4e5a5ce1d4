"""Data and folds for the commands that need all the texts at hand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import click

from fasttextcat.cli.options import Command, Reading
from fasttextcat.cli.output import notify_of_reading
from fasttextcat.cli.progress import working
from fasttextcat.errors import InputError
from fasttextcat.io import read
from fasttextcat.io.corpus import is_matrix


@dataclass(frozen=True)
class Examples:
    texts: Any
    labels: list[Any]
    ids: list[Any]
    groups: list[Any] | None


def fold_options(command: Command) -> Command:
    """The arguments `folds` and `group`."""
    folds = click.option(
        "--folds",
        "--cv",
        type=click.IntRange(2),
        default=5,
        metavar="N",
        help="Folds (default: 5).",
    )
    same = "Records with the same value here, such as an author, share a fold."
    return folds(click.option("--group", metavar="COLUMN", help=same)(command))


def read_whole(
    paths: Sequence[str], reading: Reading, group: str | None = None, keep_unlabelled: bool = False
) -> Examples:
    """The good records, after printing the notices. If labels are read, only those with one."""
    with working("Reading"):
        corpus = read(list(paths), **reading, keep=[group] if group else [])
    notify_of_reading(corpus.errors, corpus.notices)
    if is_matrix(corpus.texts):
        raise InputError("This command needs texts, and svmlight files hold numbers.")
    rows = [row for row in range(len(corpus)) if row not in corpus.errors]
    if reading["label"] and not keep_unlabelled:
        rows = [row for row in rows if corpus.labels[row] is not None]
    if not rows:
        raise InputError(
            f"No record has a {'label' if reading['label'] and len(corpus) else 'text'}."
        )

    def kept(column: Any) -> Any:
        if isinstance(column, dict):
            return {name: kept(field) for name, field in column.items()}
        if len(rows) == len(corpus):
            return column
        return [column[row] for row in rows] if isinstance(column, list) else column[rows]

    groups = (
        [x if x is None else str(x) or None for x in kept(corpus.kept[group])] if group else None
    )
    return Examples(kept(corpus.texts), kept(corpus.labels), kept(corpus.ids), groups)
