"""Names for the array types that pass between the parts."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Codes = NDArray[np.int32]  # positions in a list of classes, terms or rows
Mask = NDArray[np.bool_]

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]  # positions that may pass 2**31
Hashes = NDArray[np.uint64]

Matrix = Any  # a SciPy sparse matrix, a 2-D array, or anything that converts to one
Labels = Any  # one label, or one list of labels, per row
Label = str | int | float  # a bool is an int
SampleWeight = ArrayLike | Iterable[float] | None
ClassWeight = Mapping[Any, float] | Literal["balanced", "auto"] | float | None
MinProbability = float | Mapping[Any, float]  # for all classes, or for those that it names
Json = dict[str, Any]
