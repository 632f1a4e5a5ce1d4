import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Bytes, Codes, Doubles

ENTRY: np.dtype[np.void]
NODE: np.dtype[np.void]

def grow(
    entries: Bytes,
    labels: Codes,
    weights: Doubles,
    n_classes: int,
    xlogx_table: Doubles | None,
    *,
    min_leaf: float,
    max_depth: int,
) -> tuple[NDArray[np.void], Codes]: ...
