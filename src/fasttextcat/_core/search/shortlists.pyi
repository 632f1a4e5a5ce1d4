import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import Rows

def top_of_scores(
    scores: NDArray[np.float32], outputs: NDArray[np.int32], best: NDArray[np.float32]
) -> None: ...
def largest_values(rows: Rows, k: int) -> Rows: ...
def compact(
    rows: Rows, picked: NDArray[np.int32], numbers: NDArray[np.int32]
) -> tuple[Rows, NDArray[np.int32]]: ...
def prune(
    weights: NDArray[np.float32],
    terms: NDArray[np.int32],
    sizes: NDArray[np.float32],
    least: float,
    bias: NDArray[np.float32],
) -> Rows: ...
