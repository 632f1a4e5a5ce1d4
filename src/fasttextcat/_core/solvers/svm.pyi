from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import Rows

def solve(
    rows: Rows,
    order: NDArray[np.int32],
    squared_norms: NDArray[np.float64],
    costs: NDArray[np.float32],
    weights: NDArray[np.float32],
    *,
    squared: bool,
    bias_feature: float,
    tol: float,
    max_passes: int,
    seed: int,
) -> tuple[NDArray[np.float32], list[int], NDArray[np.float32], int]: ...

# Only other kernels use this.
@final
class Solver: ...
