from typing import final

import numpy as np
from numpy.typing import NDArray

ENTRY: np.dtype[np.void]
NODE: np.dtype[np.void]

def grow(
    entries: NDArray[np.uint8],
    labels: NDArray[np.int32],
    weights: NDArray[np.float64],
    n_classes: int,
    xlogx_table: NDArray[np.float64] | None,
    *,
    min_leaf: float,
    max_depth: int,
) -> tuple[NDArray[np.void], NDArray[np.int32]]: ...

# Only other kernels use this.
@final
class Grower: ...
