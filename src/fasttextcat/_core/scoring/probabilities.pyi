from typing import final

from fasttextcat._base.arrays import Codes, Doubles, Floats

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
        self, scores: Floats, probabilities: Doubles, classes: Codes | None = None
    ) -> None: ...

def fill_logistic(log_odds: Floats, probabilities: Doubles, one_vs_rest: bool) -> None: ...
