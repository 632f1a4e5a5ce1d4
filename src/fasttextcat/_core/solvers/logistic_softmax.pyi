from typing import final

from fasttextcat._base.arrays import Codes, Doubles, Floats
from fasttextcat._core.solvers.logistic import Solver
from fasttextcat._core.sparse.rows import Rows

@final
class SoftmaxSolver(Solver):
    def __init__(
        self,
        rows: Rows,
        order: Codes,
        squared_norms: Doubles,
        classes: Codes,
        n_classes: int,
        costs: Doubles,
        weights: Floats,
        bias_feature: float,
    ) -> None: ...
