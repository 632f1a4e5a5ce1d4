from typing import final

from fasttextcat._base.arrays import Codes, Doubles, Floats
from fasttextcat._core.solvers.logistic import Solver
from fasttextcat._core.sparse.rows import Rows

@final
class BinarySolver(Solver):
    def __init__(
        self,
        rows: Rows,
        order: Codes,
        squared_norms: Doubles,
        costs: Floats,
        weights: Floats,
        duals: Floats,
        bias_feature: float,
    ) -> None: ...
