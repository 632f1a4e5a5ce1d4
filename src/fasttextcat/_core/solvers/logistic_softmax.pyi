from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.solvers.logistic import Solver
from fasttextcat._core.sparse.rows import Rows

@final
class SoftmaxSolver(Solver):
    def __init__(
        self,
        rows: Rows,
        order: NDArray[np.int32],
        squared_norms: NDArray[np.float64],
        classes: NDArray[np.int32],
        n_classes: int,
        costs: NDArray[np.float64],
        weights: NDArray[np.float32],
        bias_feature: float,
    ) -> None: ...
