"""One input being read: the columns wanted of it, and how it reports trouble."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from fasttextcat.errors import InputError
from fasttextcat.io.faults import BadRecord, excerpt, printable
from fasttextcat.io.json_lines import JsonLines
from fasttextcat.io.options import STANDARD_STREAM, ReadOptions, as_names, fold

if TYPE_CHECKING:
    import pyarrow as pa
    from scipy.sparse import csr_matrix

    from fasttextcat.io.reading.stream import Stream

HEADER_SEARCH_ROWS = 100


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


_PLAIN_TEXT = Wanted("text", ("text",))


def _wanted_columns(options: ReadOptions, usual_text: Sequence[str]) -> list[Wanted]:
    names = as_names(options.text or usual_text)
    wanted = [Wanted("text", (name,)) for name in names] or [_PLAIN_TEXT]
    for role, choice, usual in (
        ("label", options.label, ("label", "labels")),
        ("id", options.id, ("id",)),
    ):
        if choice is None or choice is True:
            wanted.append(Wanted(role, usual, required=bool(choice)))
        elif choice is not False:
            wanted.append(Wanted(role, (str(choice),)))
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
        self._may_fall_back = bool(usual_text) and not options.text
        self.format, self.output_format = options.format, output_format
        self.lacks: list[InputError] = []  # kept fields that turned out to be in no record
        self.label_column = ""  # as the input names it
        self.bytes_done = 0  # kept by the formats that have no stream
        self._counts: Counter[str] = Counter()
        self._stream: Stream | None = None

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
        return counts + [f"{error} It was kept as null." for error in self.lacks]

    def reject(self, place: str, problem: BadRecord) -> str:
        """Stops at a bad record or, if those are to be marked, gives the reason."""
        reason = f"{self.name}, {place}: {problem}"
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
        present = set(found)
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
            raise self.no_column(self.missing(found)[0], names)
        for wanted, fits in found.items():
            if len(fits) > 1 and (wanted.required or wanted.role != "id"):
                rivals = " and ".join(f"{names[i]!r} (column {i + 1})" for i in fits)
                raise InputError(
                    f"{self.name} has both {rivals}. "
                    f"Choose one with --{wanted.role}, or rename one if they are spelled alike."
                )
            if wanted.role == "label":
                self.label_column = fold(names[fits[0]])
        return {wanted: fits[0] for wanted, fits in found.items()}

    def no_column(self, wanted: Wanted, names: Sequence[str], advice: str = "") -> InputError:
        shown = [excerpt(name, 30) for name in names if name.strip()]
        listing = ", ".join(shown[:20]) + ", ..." * (len(shown) > 20)
        how = "" if wanted.role == "keep" else f"; choose one with --{wanted.role}"
        return InputError(
            f"{self.name} has no column {' or '.join(map(repr, wanted.names))}. "
            f"Its columns are {listing or 'unnamed'}{how}.{advice}"
        )

    def no_header(self, rows: Sequence[Sequence[str]], advice: str = "") -> InputError:
        """The error for a table in which no row names the columns, about the likeliest one."""
        if not rows:
            return InputError(f"{self.name} is empty.")
        best = max(rows, key=lambda row: (len(self.find(row)), min(sum(map(bool, row)), 2)))
        advice = " If there is no header, name the columns with --columns." + advice
        return self.no_column(self.missing(self.find(best))[0], best, advice)

    def given_names(self, width: int) -> list[str]:
        """The column names of a table that has no header."""
        return list(self.options.columns or map(str, range(1, width + 1)))
