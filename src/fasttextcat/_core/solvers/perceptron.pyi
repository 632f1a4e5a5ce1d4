import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import Rows

def train(
    rows: Rows,
    order: NDArray[np.int32],
    squared_norms: NDArray[np.float64],
    examples: NDArray[np.float32],
    weights: NDArray[np.float32],
    bias: NDArray[np.float32],
    *,
    rate: float,
    bias_rate: float,
    margin: float,
    n_passes: int,
    seed: int,
) -> int: ...
def average(
    rows: Rows,
    order: NDArray[np.int32],
    examples: NDArray[np.float32],
    weights: NDArray[np.float32],
    bias: NDArray[np.float32],
    rate: float,
    bias_rate: float,
) -> None: ...
