"""The parameters of a read, and what file names say about formats."""

import os
import shlex
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, TypedDict, get_args

from fasttextcat._base.parameters import check_choice
from fasttextcat.errors import InputError, is_command_running

FilePath = str | os.PathLike[str]
Paths = FilePath | Sequence[FilePath]
WriteFormat = Literal["csv", "tsv", "jsonl", "parquet", "excel"]
ReadFormat = Literal[WriteFormat, "fasttext", "lines", "svmlight", "arff", "folder"]
LabelCase = Literal["auto", "keep", "merge"]

USUAL_LABELS = ("label", "labels")
STANDARD_STREAM = "-"
KEPT_PREFIX = "input_"  # for a kept field that has the name of an answer
WRITE_FORMATS: tuple[str, ...] = get_args(WriteFormat)
READ_FORMATS: tuple[str, ...] = get_args(ReadFormat)
LABEL_CASES: tuple[str, ...] = get_args(LabelCase)
NO_LABEL_SEPARATOR = "none"
LAYOUT_OPTIONS = ("format", "encoding", "separator", "quote", "columns", "sheet")
REMEMBERED_OPTIONS = ("label", "label_separator", "label_case", *LAYOUT_OPTIONS)  # by a model

_UNPACKED_ONLY = (".bz2", ".xz", ".zip")
_CODECS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_EXTENSIONS = {
    "csv": ".csv",
    "tsv": ".tsv .tab",
    "jsonl": ".jsonl .ndjson .json",
    "parquet": ".parquet .pq",
    "excel": ".xlsx .xlsm .xlsb .xls .ods",
    "svmlight": ".svmlight .svm .libsvm",
    "arff": ".arff",
}


class ReadKeywords(TypedDict, total=False):
    """The further options of `read`, for editors and type checkers."""

    id: str | bool | None
    keep: str | Sequence[str]
    keep_all: bool
    category: str | Sequence[str]
    number: str | Sequence[str]
    decimal_marks: Mapping[str, str | None] | None
    format: ReadFormat | None
    encoding: str
    separator: str | None
    quote: str | None
    columns: Sequence[str] | None
    header: bool
    label_separator: str | None
    label_case: LabelCase
    sheet: str | None
    n_features: int | None
    on_error: Literal["stop", "mark"]
    batch_bytes: int


@dataclass(frozen=True)
class ReadOptions:
    """The checked options of a read, with their defaults. `read` describes them."""

    text: str | Sequence[str] | None = None
    label: str | Sequence[str] | bool | None = None
    id: str | bool | None = None
    keep: str | Sequence[str] = ()
    keep_all: bool = False
    format: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    quote: str | None = None
    columns: Sequence[str] | None = None
    header: bool = True
    label_separator: str | None = None
    sheet: str | None = None
    n_features: int | None = None
    on_error: str = "stop"
    batch_bytes: int = 4 << 20
    label_case: LabelCase = "auto"
    category: str | Sequence[str] = ()
    number: str | Sequence[str] = ()
    decimal_marks: Mapping[str, str | None] | None = None

    def __post_init__(self) -> None:
        check_choice("--format", self.format or "csv", READ_FORMATS)
        check_choice("--on-error", self.on_error, ("stop", "mark"))
        check_choice("--label-case", self.label_case, LABEL_CASES)
        if self.batch_bytes < 1:
            raise InputError(f"batch_bytes must be positive, not {self.batch_bytes}.")
        others = [*as_names(self.text), *self.label_columns, *as_names(self.category)]
        others += as_names(self.number) + list(USUAL_LABELS) * (self.label is True)
        if twice := [name for name in self.value_columns if others.count(name) > 1]:
            raise InputError(f"The column {twice[0]!r} is named twice. Give it one use.")
        if isinstance(self.columns, str):
            raise InputError(f"columns must be a list of names, not {self.columns!r}.")
        try:
            "text".encode(self.encoding)
        except LookupError:
            raise InputError(
                f"There is no encoding {self.encoding!r}. Common ones are utf-8, cp1252 and utf-16."
            ) from None

    @property
    def has_header(self) -> bool:
        return self.header and not self.columns

    @property
    def value_columns(self) -> list[str]:
        return as_names([*as_names(self.category), *as_names(self.number)])

    @property
    def label_columns(self) -> list[str]:
        """Those that were asked for by name."""
        label = self.label
        if label is None or isinstance(label, bool):
            return []
        return as_names(str(label) if isinstance(label, int) else label)


def as_names(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names or ())))


def as_paths(paths: Paths) -> list[str]:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [os.fspath(path) for path in several]


def format_and_codec(path: str) -> tuple[str | None, str | None]:
    """What a name such as `news.csv.gz` promises."""
    name = PurePath(path.lower())
    codec = _CODECS.get(name.suffix)
    suffix = PurePath(name.stem).suffix if codec else name.suffix
    return next((f for f, known in _EXTENSIONS.items() if suffix in known.split()), None), codec


def input_format(path: str) -> tuple[str | None, bool]:
    """The format that an input's name promises, and whether the name says that it is packed."""
    stem, suffix = os.path.splitext(path)
    is_unpacked_only = suffix.lower() in _UNPACKED_ONLY
    format, codec = format_and_codec(stem if is_unpacked_only else path)
    return format, is_unpacked_only or bool(codec)


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip")


def as_arguments(options: Mapping[str, object]) -> list[str]:
    """Options of a read, as the words of a command."""
    words = []
    for name, value in options.items():
        values = list(map(str, value)) if isinstance(value, list) else [str(value)]
        for one in [",".join(values)] if name == "columns" else values:
            words += [f"--{name.replace('_', '-')}", one]
    return words


def command_line(words: Sequence[str]) -> str:
    """The words, quoted for this system's shell."""
    from subprocess import list2cmdline

    return list2cmdline(words) if os.name == "nt" else shlex.join(words)


def as_typed(options: Mapping[str, object]) -> str:
    """Options of a read, as the caller would type them."""
    if is_command_running():
        return command_line(as_arguments(options))
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def fold(name: str) -> str:
    """A column's name without the differences that people overlook."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").casefold().split())
