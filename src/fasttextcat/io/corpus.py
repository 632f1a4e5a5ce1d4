"""What the readers return."""

import operator
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from fasttextcat.errors import InputError
from fasttextcat.io.labels import column_labels
from fasttextcat.io.source import Records, Source

_STRINGS_AT_ONCE = 1024


class TextColumn(Sequence[str]):
    """A read-only sequence of str whose bytes stay in Arrow buffers."""

    def __init__(self, chunks: Sequence[Any]) -> None:
        import pyarrow as pa

        self._column = pa.chunked_array(chunks, pa.string())
        self._starts = [0, *accumulate(map(len, chunks))]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._column.__arrow_c_stream__(requested_schema)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        # NumPy's own choice would pad every text to the length of the longest.
        return np.array(list(self), dtype or object)

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[str]:
        for chunk in self._column.chunks:
            for start in range(0, len(chunk), _STRINGS_AT_ONCE):
                yield from chunk.slice(start, _STRINGS_AT_ONCE).to_pylist()

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> "TextColumn": ...
    def __getitem__(self, index: Any) -> "str | TextColumn":
        """One text by its position; several by a slice, by positions or by a mask."""
        if isinstance(index, slice) and index.step in (None, 1):
            rows = range(len(self))[index]
            return TextColumn(self._column.slice(rows.start, len(rows)).chunks if rows else [])
        if isinstance(index, slice | list) or np.ndim(index):
            return self._take(np.arange(len(self))[index])
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"There is no text {index} among {len(self)}.")
        chunk = bisect_right(self._starts, index := int(index) % len(self)) - 1
        return str(self._column.chunk(chunk)[index - self._starts[chunk]].as_py())

    def _take(self, rows: NDArray[np.intp]) -> "TextColumn":
        import pyarrow as pa

        from fasttextcat.io import arrow

        # Arrow joins the chunks first, and together they may pass 2 GB.
        wide = arrow.whole(arrow.cast(self._column, pa.large_string()))
        parts = np.split(rows, range(_STRINGS_AT_ONCE, len(rows), _STRINGS_AT_ONCE))
        taken = (arrow.call("take", wide, arrow.from_numpy(part)) for part in parts)
        return TextColumn([arrow.cast(part, arrow.STRING) for part in taken])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TextColumn | list | tuple):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __add__(self, other: Sequence[str]) -> Sequence[str]:
        if isinstance(other, TextColumn):
            return TextColumn(self._column.chunks + other._column.chunks)
        return [*self, *other] if isinstance(other, list) else NotImplemented

    def __radd__(self, other: list[str]) -> list[str]:
        return [*other, *self] if isinstance(other, list) else NotImplemented

    def __repr__(self) -> str:
        shown = ", ".join(f"{text!r:.60}" for text in self[:3])
        return f"<{len(self):,} texts: {shown}{', ...' * (len(self) > 3)}>"


@dataclass(repr=False)
class Corpus:
    """Whole files in memory, with clean labels."""

    texts: Any  # a TextColumn; for several columns, a dict of them; for svmlight, a CSR matrix
    labels: list[Any]  # None where unlabelled; lists if multi-label
    ids: list[Any]  # the id column, or else record numbers from 1
    kept: dict[str, list[Any]] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)  # the reason for each marked row
    notices: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} records{''.join(f'. {n[:-1]}' for n in self.notices)}>"


class Batch:
    """Consecutive records of one input.

    texts: as in `Corpus`. A missing text, or that of a marked record, is empty.
    kept: an Arrow array for each kept column, for `Writer.write`.
    errors: the reason for each marked row of the batch.
    start: how many records came before.
    bytes_done, bytes_total: progress through all inputs; the total is None for a pipe.
    """

    def __init__(
        self, records: Records, source: Source, start: int, done: int, total: int | None
    ) -> None:
        import pyarrow as pa

        self._records, self._source = records, source
        self.start, self.bytes_done, self.bytes_total = start, done, total
        self.errors = records.errors
        columns = {
            role: {
                wanted.names[0]: records.columns.get(wanted, pa.nulls(records.size))
                for wanted in source.wanted
                if wanted.role == role
            }
            for role in ("text", "keep")
        }
        self.kept: dict[str, Any] = columns["keep"]
        self.text_arrays = {name: self._strings(name, a) for name, a in columns["text"].items()}
        self.texts: Any = records.matrix
        if records.matrix is None:
            self.texts = as_texts({name: [array] for name, array in self.text_arrays.items()})

    def __len__(self) -> int:
        return self._records.size

    @cached_property
    def labels(self) -> list[Any]:
        """As written. Collect them from every batch, then pass them to `clean_labels`."""
        column = self._column("label")
        return [None] * len(self) if column is None else column_labels(column, self._source)

    @cached_property
    def ids(self) -> list[Any]:
        from fasttextcat.io.arrow import to_values

        column = self._column("id")
        numbers = range(self.start + 1, self.start + len(self) + 1)
        return list(numbers) if column is None else to_values(column)

    def split(self, size: int) -> Iterator["Batch"]:
        """The same records, uncopied, in batches of at most `size`."""
        if len(self) <= size:
            yield self
            return
        whole = self._records
        for first in range(0, len(self), size):
            rows = range(len(self))[first : first + size]
            part = Records(
                len(rows),
                {wanted: column.slice(first, size) for wanted, column in whole.columns.items()},
                {row - first: reason for row, reason in whole.errors.items() if row in rows},
                None if whole.matrix is None else whole.matrix[first : first + size],
            )
            yield Batch(part, self._source, self.start + first, self.bytes_done, self.bytes_total)

    def _column(self, role: str) -> Any:
        return next((a for want, a in self._records.columns.items() if want.role == role), None)

    def _strings(self, name: str, column: Any) -> Any:
        import pyarrow as pa

        from fasttextcat.io import arrow

        try:
            strings = arrow.cast(column, arrow.STRING)
        except pa.ArrowException:
            raise InputError(
                f"{self._source.name} has {column.type} values in {name!r}, not UTF-8 text. "
                "Choose another column with --text."
            ) from None
        return arrow.call("coalesce", strings, "") if strings.null_count else strings


def as_texts(chunks: dict[str, list[Any]]) -> TextColumn | dict[str, TextColumn]:
    columns = {name: TextColumn(arrays) for name, arrays in chunks.items()}
    return columns if len(columns) > 1 else next(iter(columns.values()))


def is_matrix(texts: Any) -> bool:
    """Whether a reader's `texts` are the rows of an svmlight file."""
    return hasattr(texts, "indptr")
