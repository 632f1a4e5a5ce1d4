"""Users' Spark data frames and their columns."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from fasttextcat._data.texts import TextInput
from fasttextcat.errors import InputError, needs_extra

if TYPE_CHECKING:
    from pyspark.sql import Column

Frame = Any  # a pyspark.sql.DataFrame
TextNames = str | Sequence[str]

_TEXT_TYPES = ("string", "char", "varchar", "void", "array<string>")


def check_arguments(model: object, kind: type, frame: Frame) -> None:
    with needs_extra("spark", "Running on Spark"):
        from pyspark.sql import DataFrame
    if not isinstance(model, kind):
        raise InputError(f"Expected a TextClassifier first, not a {type(model).__name__}.")
    if not (isinstance(frame, DataFrame) or is_connect(frame)):  # unrelated classes in Spark 3.5
        found = f"{type(frame).__module__}.{type(frame).__name__}"
        raise InputError(f"Expected a Spark DataFrame, not a {found}.")


def is_connect(frame: Frame) -> bool:
    """Whether the frame is one of Spark Connect, which has neither RDDs nor broadcasts."""
    return type(frame).__module__.startswith("pyspark.sql.connect.dataframe")


def column(frame: Frame, name: str, option: str) -> "Column":
    """The column of this name, in any case as Spark has it. A dot is part of the name."""
    found = [own for own in frame.columns if own.lower() == str(name).lower()]
    if len(found) != 1:
        raise InputError(
            f"The data frame has {len(found) or 'no'} columns named {name!r}. "
            f"Its columns are {frame.columns}; choose one with {option}=."
        )
    return frame["`" + found[0].replace("`", "``") + "`"]


def text_columns(frame: Frame, text: TextNames, values: Collection[str] = ()) -> list["Column"]:
    """Those among them that hold `values`, categories or numbers, may have any type."""
    names = [text] if isinstance(text, str) else list(text)
    if not names:
        raise InputError("text names no column. Give a name, or a list of names.")
    columns = [column(frame, name, "text") for name in names]
    for name, (_, kind) in zip(names, frame.select(*columns).dtypes, strict=True):
        if not (kind.startswith(_TEXT_TYPES) or name in values):
            raise InputError(f"The column {name!r} holds {kind}, not texts. Cast it to string.")
    return columns


def as_text_column(text: TextNames, arrays: Sequence[TextInput]) -> TextInput:
    """The arrays of `text_columns`, as a model takes them."""
    return arrays[0] if isinstance(text, str) else dict(zip(text, arrays, strict=False))


def task_threads() -> int:
    """The cores that Spark has given the running task."""
    from pyspark import TaskContext

    context = TaskContext.get()
    return 1 if context is None else max(1, int(context.cpus()))
