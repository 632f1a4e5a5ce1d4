import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Solver:
    def solve(
        self, tol: float, max_epochs: int, seed: int
    ) -> tuple[NDArray[np.float32], bool, int]: ...
