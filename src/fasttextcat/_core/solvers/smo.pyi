from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Codes, Doubles, Floats
from fasttextcat._core.solvers.kernel_rows import RowCache

@final
class Problem:
    n_steps: int
    def __init__(
        self,
        cache: RowCache,
        documents: Codes,
        costs: Doubles,
        diagonal: Floats,
        duals: Doubles,
        residuals: NDArray[np.floating],
    ) -> None: ...
    def violations(self, tol: float) -> Floats: ...
    def descend_within(self, chosen: Codes, tol: float, max_steps: int) -> None: ...
    def solve(self, tol: float, shrinking: bool, max_steps: int) -> tuple[Doubles, float, bool]: ...

def start(cache: RowCache, costs: Doubles, diagonal: Floats) -> Problem: ...
