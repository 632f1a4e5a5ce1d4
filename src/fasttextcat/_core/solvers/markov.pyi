import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import Rows

def weigh(
    counts: Rows,
    links: NDArray[np.int32],
    weights: NDArray[np.float32],
    *,
    order: int,
    backoff: float,
    smoothing: float,
    uniform: float,
) -> None: ...
