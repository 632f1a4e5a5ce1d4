"""The arguments and options that several commands share."""

import csv
from collections.abc import Callable
from functools import wraps

import click

from fasttextcat._base import threads
from fasttextcat._base.estimator import Params
from fasttextcat.io import READ_FORMATS
from fasttextcat.io.options import LABEL_CASES
from fasttextcat.io.shards import expand_patterns

Command = Callable[..., None]
Reading = Params  # keyword arguments for `read` and `read_batches`

# Named as the fields of `ReadOptions`.
_READING: dict[str, Params] = {
    "text": {
        "metavar": "COLUMN",
        "multiple": True,
        "help": "The column of texts (default: 'text', or the one that a saved model remembers). "
        "Repeat it to use several.",
    },
    "category": {
        "metavar": "COLUMN",
        "multiple": True,
        "help": "Also learn from this column of categories, or of true and false. Repeatable.",
    },
    "number": {
        "metavar": "COLUMN",
        "multiple": True,
        "help": "Also learn from this column of numbers. Repeatable.",
    },
    "label": {
        "metavar": "COLUMN",
        "multiple": True,
        "help": "The column of labels (default: 'label' or 'labels', or the one that a saved model "
        "remembers). Repeat it if each label has its own column of 0 and 1.",
    },
    "label_separator": {
        "metavar": "TEXT",
        "help": "The mark between several labels in one cell, such as ';'. With 'none', each cell "
        "is one label.",
    },
    "label_case": {
        "type": click.Choice(LABEL_CASES),
        "help": "Whether labels that differ only in case stay apart or merge.",
    },
    "id": {"metavar": "COLUMN", "help": "The column that identifies a record."},
    "keep": {
        "metavar": "COLUMN",
        "multiple": True,
        "help": "Copy this column to the output. Repeatable.",
    },
    "keep_all": {"is_flag": True, "help": "Copy all the columns to the output."},
    "format": {
        "type": click.Choice(READ_FORMATS, case_sensitive=False),
        "metavar": "FORMAT",
        "help": f"The input's format (default: by its extension): {', '.join(READ_FORMATS)}.",
    },
    "encoding": {"metavar": "NAME", "help": "The input's encoding (default: utf-8)."},
    "separator": {"metavar": "CHAR", "help": "The character between fields, or 'tab'."},
    "quote": {"metavar": "CHAR", "help": "The character that quotes fields, or 'none'."},
    "columns": {"metavar": "A,B,...", "help": "Names for the columns of a table with no header."},
    "sheet": {"metavar": "NAME", "help": "Which sheet of an Excel workbook to read."},
    "on_error": {
        "type": click.Choice(["stop", "mark"]),
        "help": "At a record that cannot be read, 'stop' (the default), or 'mark' it and go on.",
    },
}


def expanded(_: click.Context, __: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    """For arguments that name input files. Windows's shells leave patterns to the program."""
    return tuple(expand_patterns(paths))


model_argument = click.argument("model_path", metavar="MODEL")
data_argument = click.argument("data", nargs=-1, required=True, callback=expanded)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
group_option = click.option(
    "--group",
    metavar="COLUMN",
    help="A column such as the author or thread. Records with the same value are held out "
    "together, so the model is measured on groups that it has not seen.",
)
folds_option = click.option(
    "--folds",
    "--cv",
    type=click.IntRange(2),
    default=5,
    metavar="N",
    help="The number of cross-validation folds (default: 5).",
)


def reading_options(
    *, label: bool = True, id: bool = False, keep: bool = False, values: bool = False
) -> Callable[[Command], Command]:
    """The readers' options. The command gets them together, as its argument `reading`."""
    offered = {"id": id, "keep": keep, "keep_all": keep, "category": values, "number": values}
    offered |= dict.fromkeys(["label", "label_separator", "label_case"], label)
    names = [name for name in _READING if offered.get(name, True)]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**arguments: object) -> None:
            given: Reading = {name: value for name in names if (value := arguments.pop(name))}
            if "label" in given:
                given["label"] = list(given["label"])
            if "columns" in given:
                given["columns"] = next(csv.reader([given["columns"]], skipinitialspace=True))
            command(reading={"label": label, "id": None if id else False} | given, **arguments)

        decorated: Command = gathered
        for name in reversed(names):
            decorated = click.option(f"--{name.replace('_', '-')}", **_READING[name])(decorated)
        return decorated

    return decorate


def jobs_option(command: Command) -> Command:
    """`--jobs`, which limits every thread pool. The command takes no argument for it."""

    @click.option("-j", "--jobs", type=int, metavar="N", help="Threads (default: one per CPU).")
    @wraps(command)
    def limited(jobs: int | None, **arguments: object) -> None:
        import pyarrow as pa
        from threadpoolctl import threadpool_limits

        if jobs is not None and not 0 < abs(jobs) <= 1024:
            raise click.BadParameter(f"{jobs} is not from 1 to 1024.", param_hint="--jobs")
        # BLAS sums in an order that depends on its threads, and gets only small jobs here.
        with threads.thread_limit(jobs), threadpool_limits(1):
            pa.set_cpu_count(threads.thread_count())
            pa.set_io_thread_count(threads.thread_count())
            command(**arguments)

    return limited
