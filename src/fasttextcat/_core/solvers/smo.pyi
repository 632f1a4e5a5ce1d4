from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.solvers.kernel_rows import RowCache

@final
class Problem:
    n_steps: int
    def __init__(
        self,
        cache: RowCache,
        documents: NDArray[np.int32],
        costs: NDArray[np.float64],
        diagonal: NDArray[np.float32],
        duals: NDArray[np.float64],
        residuals: NDArray[np.floating],
    ) -> None: ...
    def violations(self, tol: float) -> NDArray[np.float32]: ...
    def descend_within(self, chosen: NDArray[np.int32], tol: float, max_steps: int) -> None: ...
    def solve(
        self, tol: float, shrinking: bool, max_steps: int
    ) -> tuple[NDArray[np.float64], float, bool]: ...

def start(
    cache: RowCache, costs: NDArray[np.float64], diagonal: NDArray[np.float32]
) -> Problem: ...
