from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Softmax:
    def __init__(
        self,
        slopes: list[float],
        jumps: list[float],
        correction: list[float],
        knee: float,
        ramp: tuple[float, float],
        smoothing: float,
    ) -> None: ...
    def fill(
        self,
        scores: NDArray[np.float32],
        probabilities: NDArray[np.float64],
        classes: NDArray[np.int32] | None = None,
    ) -> None: ...

def fill_logistic(
    log_odds: NDArray[np.float32], probabilities: NDArray[np.float64], one_vs_rest: bool
) -> None: ...
