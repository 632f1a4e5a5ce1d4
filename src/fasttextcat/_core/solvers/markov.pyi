from fasttextcat._base.arrays import Codes, Floats
from fasttextcat._core.sparse.rows import Rows

def weigh(
    counts: Rows,
    links: Codes,
    weights: Floats,
    *,
    order: int,
    backoff: float,
    smoothing: float,
    uniform: float,
) -> None: ...
