from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.solvers.logistic import Solver
from fasttextcat._core.sparse.rows import Rows

@final
class BinarySolver(Solver):
    def __init__(
        self,
        rows: Rows,
        order: NDArray[np.int32],
        squared_norms: NDArray[np.float64],
        costs: NDArray[np.float32],
        weights: NDArray[np.float32],
        duals: NDArray[np.float32],
        bias_feature: float,
    ) -> None: ...
