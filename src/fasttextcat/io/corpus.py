"""A corpus in memory, as `read` returns it."""

from __future__ import annotations

import operator
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    import pyarrow as pa
    from scipy.sparse import csr_matrix

_STRINGS_AT_ONCE = 1024


class TextColumn(Sequence[str]):
    """A read-only sequence of str whose bytes stay in Arrow buffers.

    Index it with a position, a slice, a list of positions or a mask. `pyarrow.chunked_array(texts)`
    shares its buffers.
    """

    def __init__(self, chunks: Sequence[pa.Array]) -> None:
        import pyarrow as pa

        self._column = pa.chunked_array(chunks, pa.string())
        self._starts = [0, *accumulate(map(len, chunks))]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._column.__arrow_c_stream__(requested_schema)

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[np.object_]:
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
    def __getitem__(
        self, index: slice | list[int] | NDArray[np.integer | np.bool_]
    ) -> TextColumn: ...
    def __getitem__(self, index: Any) -> str | TextColumn:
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

    def _take(self, rows: NDArray[np.intp]) -> TextColumn:
        import pyarrow as pa

        import fasttextcat.io.arrow as arrow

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
    """Whole files in memory, with clean labels, as `read` returns them.

    Attributes
    ----------
    texts : TextColumn, dict or csr_matrix
        A read-only sequence of str. For several columns, a dict of them, which `fit` takes. For
        svmlight, a SciPy CSR matrix. A missing text is empty.
    labels : list
        None for an unlabelled record. A list of lists if the corpus is multi-label.
    id_runs : tuple of sequences
        `ids`, in the batches in which they were read.
    kept : dict of str to list
        The values of each column named in `keep`.
    errors : dict of int to str
        With `on_error="mark"`, the reason for each bad row, by position.
    notices : list of str
        Sentences about what was merged, skipped or replaced. The library does not print them.
    """

    texts: Any  # a TextColumn; for several columns, a dict of them; for svmlight, a CSR matrix
    labels: list[Any]  # None where unlabelled; lists if multi-label
    id_runs: tuple[Sequence[Any], ...] = field(default=(), compare=False)
    kept: dict[str, list[Any]] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)  # the reason for each marked row
    notices: list[str] = field(default_factory=list)

    @cached_property
    def ids(self) -> list[Any]:
        """The id column, or else record numbers from 1. Few callers need them, so they wait."""
        return list(chain.from_iterable(self.id_runs))

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} records{''.join(f'. {n[:-1]}' for n in self.notices)}>"


def is_matrix(texts: object) -> bool:
    """Whether a reader's `texts` are the rows of an svmlight file."""
    return hasattr(texts, "indptr")


def stack_matrices(matrices: list[csr_matrix]) -> csr_matrix:
    from scipy import sparse

    width = max(matrix.shape[1] for matrix in matrices)
    for matrix in matrices:
        matrix.resize(matrix.shape[0], width)
    return sparse.vstack(matrices, format="csr")
