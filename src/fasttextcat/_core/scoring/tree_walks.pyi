import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import RowSource

def prune(
    terms: NDArray[np.int32], high: NDArray[np.int32], errors: NDArray[np.float64]
) -> NDArray[np.bool_]: ...
def smooth(
    terms: NDArray[np.int32], high: NDArray[np.int32], table: NDArray[np.float32], strength: float
) -> NDArray[np.float32]: ...
def find_leaves(
    source: RowSource,
    roots: NDArray[np.int32],
    terms: NDArray[np.int32],
    thresholds: NDArray[np.float32],
    high: NDArray[np.int32],
    n_tested: int,
) -> NDArray[np.int32]: ...
