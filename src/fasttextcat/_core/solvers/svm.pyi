from fasttextcat._base.arrays import Codes, Doubles, Floats
from fasttextcat._core.sparse.rows import Rows

def solve(
    rows: Rows,
    order: Codes,
    squared_norms: Doubles,
    costs: Floats,
    weights: Floats,
    *,
    squared: bool,
    bias_feature: float,
    tol: float,
    max_passes: int,
    seed: int,
) -> tuple[Floats, list[int], Floats, int]: ...
