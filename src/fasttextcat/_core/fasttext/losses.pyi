from typing import final

from fasttextcat._base.arrays import Codes, Floats
from fasttextcat._core.scoring.scorers import Scorer

@final
class SoftmaxLoss(Scorer):
    def __init__(self, n_classes: int) -> None: ...

@final
class SigmoidLoss(Scorer):
    def __init__(self, n_classes: int) -> None: ...

@final
class TreeLoss(Scorer):
    def __init__(self, children: Codes, weights: Floats | None, best_only: bool) -> None: ...
