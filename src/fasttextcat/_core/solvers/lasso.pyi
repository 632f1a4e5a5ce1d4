from fasttextcat._base.arrays import Doubles, Floats, Offsets
from fasttextcat._core.sparse.rows import Rows

def newton_step(
    columns: Rows,
    terms: Offsets,
    outputs: Offsets,
    penalties: Floats,
    weights: Floats,
    slopes: Doubles,
    masses: Doubles,
    shares: Doubles | None,
    dampings: Floats,
    seed: int,
) -> Floats: ...
