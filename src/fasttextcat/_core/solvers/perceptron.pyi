from fasttextcat._base.arrays import Codes, Doubles, Floats
from fasttextcat._core.sparse.rows import Rows

def train(
    rows: Rows,
    order: Codes,
    squared_norms: Doubles,
    examples: Floats,
    weights: Floats,
    bias: Floats,
    *,
    rate: float,
    bias_rate: float,
    margin: float,
    n_passes: int,
    seed: int,
) -> int: ...
def average(
    rows: Rows,
    order: Codes,
    examples: Floats,
    weights: Floats,
    bias: Floats,
    rate: float,
    bias_rate: float,
) -> None: ...
