from typing import Any

import numpy as np
from numpy.typing import NDArray

ENTRY: np.dtype[Any]
NODE: np.dtype[Any]

def grow(
    entries: NDArray[np.uint8],
    labels: NDArray[np.int32],
    weights: NDArray[np.float64],
    n_classes: int,
    xlogx_table: NDArray[np.float64] | None,
    *,
    min_leaf: float,
    max_depth: int,
) -> tuple[NDArray[Any], NDArray[np.int32]]: ...
