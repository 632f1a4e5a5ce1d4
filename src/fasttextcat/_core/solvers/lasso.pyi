import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import Rows

def newton_step(
    columns: Rows,
    terms: NDArray[np.int64],
    outputs: NDArray[np.int64],
    penalties: NDArray[np.float32],
    weights: NDArray[np.float32],
    slopes: NDArray[np.float64],
    masses: NDArray[np.float64],
    shares: NDArray[np.float64] | None,
    dampings: NDArray[np.float32],
    seed: int,
) -> NDArray[np.float32]: ...
