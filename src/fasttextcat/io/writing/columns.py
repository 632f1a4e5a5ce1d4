"""The forms in which a writer takes a column."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa


class Coded(NamedTuple):
    """A column for a writer, given as positions in a list of values.

    Attributes
    ----------
    values : array-like
        The distinct values, such as `model.classes_`.
    codes : ndarray of int
        Each row's position in `values`. A negative one is null. 2-D codes give a list a row.
    """

    values: object
    codes: NDArray[np.integer]


class Ragged(NamedTuple):
    """A column of lists for a writer, given as one run of items.

    Attributes
    ----------
    items : column
        The items of all rows.
    offsets : ndarray of int
        Row i has `items[offsets[i]:offsets[i + 1]]`.
    present : ndarray of bool, or None
        False for the rows that are null.
    """

    items: object
    offsets: NDArray[np.integer]
    present: NDArray[np.bool_] | None = None


def as_arrow(column: object) -> pa.Array:
    import pyarrow as pa

    import fasttextcat.io.arrow as arrow

    if isinstance(column, pa.Array):
        return column
    if hasattr(column, "__arrow_c_stream__"):
        return arrow.whole(pa.chunked_array(column))
    if isinstance(column, Ragged):
        return arrow.from_lists(as_arrow(column.items), column.offsets, column.present)
    cells = column.codes if isinstance(column, Coded) else column
    if isinstance(cells, np.ndarray) and cells.ndim == 2:
        flat = Coded(column.values, cells.ravel()) if isinstance(column, Coded) else cells.ravel()
        return as_arrow(Ragged(flat, np.arange(len(cells) + 1) * cells.shape[1]))
    if isinstance(column, Coded):
        values = as_arrow(column.values)
        values = arrow.cast(values, arrow.STRING) if values.type == pa.null() else values
        indices = arrow.from_numpy(column.codes.astype(np.int32), column.codes >= 0)
        return pa.DictionaryArray.from_arrays(indices, values)
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return arrow.from_numpy(column, ~np.isnan(column) if column.dtype.kind == "f" else None)
    return arrow.from_values(_python_values(column))


def _python_values(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return value
    is_plain = set(map(type, value)) <= {str, int, float, bool, type(None)}
    return list(value) if is_plain else [_python_values(item) for item in value]
