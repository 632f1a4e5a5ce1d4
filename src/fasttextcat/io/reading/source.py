"""One input being read: the columns wanted of it, and how it reports trouble."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from fasttextcat.errors import InputError, worded
from fasttextcat.io.faults import BadRecord, excerpt, printable
from fasttextcat.io.json_lines import JsonLines
from fasttextcat.io.options import (
    STANDARD_STREAM,
    USUAL_LABELS,
    ReadOptions,
    as_names,
    as_typed,
    fold,
)
from fasttextcat.io.shards import partition_of

if TYPE_CHECKING:
    import pyarrow as pa
    from scipy.sparse import csr_matrix

    from fasttextcat.io.reading.stream import Stream

HEADER_SEARCH_ROWS = 100


class NoColumnError(InputError):
    """An input lacks the columns of some `roles`."""

    roles: Collection[str] = ()
    columns: Sequence[str] = ()
    advice = ""  # for want of a suggestion
    suggestion: Mapping[str, object] | None = None  # options that are likely to work

    def suggesting(self, options: Mapping[str, object]) -> NoColumnError:
        cause = str(self) if "columns" in options else str(self).removesuffix(self.advice)
        error = NoColumnError(f"{cause} This is likely to work: {as_typed(options)}")
        error.suggestion = options
        return error


class Wanted(NamedTuple):
    role: str  # text, label, id or keep, as the option that chooses it
    names: tuple[str, ...]  # any one of these will do
    required: bool = True


@dataclass
class Records:
    """A run of records, as an Arrow array for each wanted column that the input has."""

    size: int
    columns: dict[Wanted, pa.Array]
    errors: dict[int, str] = field(default_factory=dict)
    matrix: csr_matrix | None = None  # in place of texts
    lines: JsonLines | None = None  # in place of kept columns
    metadata: dict[bytes, bytes] | None = None  # of a Parquet file


VERDICT = Wanted("verdict", ("answer",), required=False)  # on the label, in Prodigy's exports
_PLAIN_TEXT = Wanted("text", ("text",))


def _wanted_columns(options: ReadOptions, usual_text: Sequence[str]) -> list[Wanted]:
    names = as_names(options.text or usual_text)
    wanted = [Wanted("text", (name,)) for name in names] or [_PLAIN_TEXT]
    wanted += [Wanted("text", (name,)) for name in options.value_columns]  # read as text at first
    wanted += [Wanted("label", (name,)) for name in options.label_columns]
    if options.label is None or options.label is True:
        wanted.append(Wanted("label", USUAL_LABELS, required=bool(options.label)))
    if options.id is None or options.id is True:
        wanted.append(Wanted("id", ("id",), required=bool(options.id)))
    elif options.id is not False:
        wanted.append(Wanted("id", (str(options.id),)))
    return wanted + [Wanted("keep", (name,)) for name in as_names(options.keep)]


def _fits(columns: Iterable[Wanted], names: Sequence[str]) -> dict[Wanted, list[int]]:
    folded = [fold(name) for name in names]
    found = {}
    for wanted in columns:
        loose = set(map(fold, wanted.names))
        exact = [i for i, name in enumerate(names) if name in wanted.names]
        if fits := exact or [i for i, name in enumerate(folded) if name in loose]:
            found[wanted] = fits
    return found


def _with_unnamed(names: Sequence[str]) -> list[str]:
    """Blank names after the last column go. Those before it, such as pandas' index, must differ."""
    blanks = [i for i, name in enumerate(names) if not name.strip()]
    width = max(set(range(len(names))) - set(blanks), default=-1) + 1
    return [f"Unnamed: {i}" if i in blanks[1:] else names[i] for i in range(width)]


class Source:
    """Unless the options name the text columns, those are `usual_text` or, failing all, `text`.

    Where `output_format` is the input's own, what is kept stays in that format's form.
    """

    def __init__(
        self, path: str, options: ReadOptions, usual_text: Sequence[str], output_format: str | None
    ) -> None:
        self.path = path
        self.name = "standard input" if path == STANDARD_STREAM else printable(path)
        self.options = options
        self.wanted = _wanted_columns(options, usual_text)
        self._usual_text = usual_text
        self._may_fall_back = bool(usual_text) and not options.text
        self.format, self.output_format = options.format, output_format
        self.lacks: list[InputError] = []  # kept fields that turned out to be in no record
        self.label_column = ""  # as the input names it
        self.n_before = 0  # the records of earlier inputs
        self.bytes_done = 0  # kept by the formats that have no stream
        self.remarks: list[str] = []  # notices, less the input's name
        self.has_siblings = False  # whether it is one of several folders
        self.decimal_marks = dict(options.decimal_marks or {})
        self._partition = partition_of(path)
        self._counts: Counter[str] = Counter()
        self._stream: Stream | None = None

    def with_options(self, options: ReadOptions) -> Source:
        """The same input, not yet read."""
        twin = Source(self.path, options, self._usual_text, self.output_format)
        twin.has_siblings = self.has_siblings
        return twin

    def choose_labels(self, names: list[str]) -> None:
        """Settles on the label columns that the input itself declares."""
        self.options = replace(self.options, label=names)
        self.wanted = _wanted_columns(self.options, self._usual_text)

    def want_only(self, role: str) -> None:
        self.wanted = [wanted for wanted in self.wanted if wanted.role == role]
        self._may_fall_back = False

    def role_of(self, name: str) -> str | None:
        return next((wanted.role for wanted in self.find([name])), None)

    def _role(self, wanted: Wanted) -> str:
        """As the option that chose it."""
        for role in ("category", "number") if wanted.role == "text" else ():
            if wanted.names[0] in as_names(getattr(self.options, role)):
                return role
        return wanted.role

    def partition_values(self) -> dict[Wanted, str | None]:
        """The wanted columns that the path gives, for an input that lacks them itself."""
        if not self._partition:
            return {}
        values = list(self._partition.values())
        found = _fits((w for w in self.wanted if self._role(w) != "text"), list(self._partition))
        return {wanted: values[fits[-1]] for wanted, fits in found.items()}

    def stream(self, *, binary: bool = False) -> Stream:
        """The input's `Stream`, opened on first use."""
        from fasttextcat.io.reading.stream import Stream

        if self._stream is None:
            self._stream = Stream(self.path, self.name, None if binary else self.options.encoding)
        return self._stream

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    @property
    def position(self) -> int:
        return max(self._stream.position if self._stream else 0, self.bytes_done)

    def count(self, what: str, number: int = 1) -> None:
        """Adds to a tally that ends as a notice."""
        if number:
            self._counts[what] += number

    @property
    def notices(self) -> list[str]:
        counts = [f"{self.name}: {what}: {number:,}." for what, number in self._counts.items()]
        counts += [worded(f"{self.name} {remark}.") for remark in self.remarks]
        return counts + [f"{error} It was kept as null." for error in self.lacks]

    def reject(self, place: str, problem: BadRecord) -> str:
        """Stops at a bad record or, if those are to be marked, gives the reason."""
        reason = worded(f"{self.name}, {place}: {problem}")
        if self.options.on_error == "stop":
            raise InputError(reason) from None
        self.count("bad records, marked")
        return reason

    def find(self, names: Sequence[str]) -> dict[Wanted, list[int]]:
        """For each wanted column, the positions of the names that fit it best."""
        found = _fits(self.wanted, names)
        if self._may_fall_back and not any(wanted.role == "text" for wanted in found):
            found |= _fits([_PLAIN_TEXT], names)
        return found

    def missing(self, found: Iterable[Wanted]) -> list[Wanted]:
        present = {*found, *self.partition_values()}
        return [w for w in self._wanted_with(present) if w.required and w not in present]

    def has_columns(self, names: Sequence[str]) -> bool:
        return not self.missing(self.find(names))

    def _wanted_with(self, found: Collection[Wanted]) -> list[Wanted]:
        if _PLAIN_TEXT in found and _PLAIN_TEXT not in self.wanted:
            return [_PLAIN_TEXT, *(wanted for wanted in self.wanted if wanted.role != "text")]
        return self.wanted

    def choose_text(self, names: Sequence[str]) -> None:
        """Settles on `usual_text` or on `text`, if either is among the names."""
        found = self.find(names)
        if any(wanted.role == "text" for wanted in found):
            self.wanted, self._may_fall_back = self._wanted_with(found), False

    def keep_every(self, names: Sequence[str]) -> None:
        """With `keep_all`, makes these the kept columns, beside any that are kept by a path."""
        if self.options.keep_all:
            paths = [name for name in as_names(self.options.keep) if "." in name]
            self.wanted = [wanted for wanted in self.wanted if wanted.role != "keep"]
            self.wanted += [Wanted("keep", (name,)) for name in as_names([*names, *paths])]

    def locate(
        self, names: Sequence[str], *, partly: bool = False, nested: Sequence[str] = ()
    ) -> dict[Wanted, int]:
        """The position of each wanted column among `names` and then the `nested` paths.

        Unless `partly`, these are all of the input's columns, so the required ones must be there.
        """
        if not partly and self.options.keep_all:
            kept = _with_unnamed(names)
            self.keep_every(kept)
            names = [*kept, *(name or " " for name in names[len(kept) :])]
        self.choose_text(names := [*names, *nested])
        found = self.find(names)
        if not partly and self.missing(found):
            raise self.no_column(self.missing(found), names)
        for wanted, fits in found.items():
            if len(fits) > 1 and (wanted.required or wanted.role != "id"):
                rivals = " and ".join(f"{names[i]!r} (column {i + 1})" for i in fits)
                raise InputError(
                    f"{self.name} has both {rivals}. "
                    f"Choose one with --{wanted.role}, or rename one if they are spelled alike."
                )
            if wanted.role == "label":
                self.label_column = fold(names[fits[0]])
        if self.label_column in USUAL_LABELS:
            found |= _fits([VERDICT], names)
        return {wanted: fits[0] for wanted, fits in found.items()}

    def no_column(
        self, missing: Sequence[Wanted], names: Sequence[str], advice: str = ""
    ) -> NoColumnError:
        shown = [excerpt(name, 30) for name in names if name.strip()]
        listing = ", ".join(shown[:20]) + ", ..." * (len(shown) > 20)
        roles = list(dict.fromkeys(map(self._role, missing)))
        flags = [f"--{role}" for role in roles if role in ("text", "label", "id")]
        how = f"; choose {'one' if len(missing) == 1 else 'them'} with {' and '.join(flags)}"
        absent = ", and no column ".join(" or ".join(map(repr, w.names)) for w in missing)
        error = NoColumnError(
            f"{self.name} has no column {absent}. "
            f"Its columns are {listing or 'unnamed'}{how * bool(flags)}.{advice}"
        )
        error.roles, error.columns, error.advice = roles, list(names), worded(advice)
        return error

    def no_header(self, rows: Sequence[Sequence[str]], advice: str = "") -> InputError:
        """The error for a table in which no row names the columns, about the likeliest one."""
        if not rows:
            return InputError(f"{self.name} is empty.")
        rows = [row for row in rows if not self.has_columns(row)] or [[]]  # others are records
        best = max(rows, key=lambda row: (len(self.find(row)), min(sum(map(bool, row)), 2)))
        advice = " If there is no header, name the columns with --columns." + advice
        return self.no_column(self.missing(self.find(best)), best, advice)

    def given_names(self, width: int) -> list[str]:
        """The column names of a table that has no header."""
        return list(self.options.columns or map(str, range(1, width + 1)))
