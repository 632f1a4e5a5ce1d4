from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.scoring.scorers import Scorer

@final
class SoftmaxLoss(Scorer):
    def __init__(self, n_classes: int) -> None: ...

@final
class SigmoidLoss(Scorer):
    def __init__(self, n_classes: int) -> None: ...

@final
class TreeLoss(Scorer):
    def __init__(
        self, children: NDArray[np.int32], weights: NDArray[np.float32] | None, best_only: bool
    ) -> None: ...
