from fasttextcat._base.arrays import Floats, Offsets
from fasttextcat._core.sparse.rows import Rows

def newton_step(
    columns: Rows,
    terms: Offsets,
    penalties: Floats,
    weights: Floats,
    slopes: Floats,
    stiffness: Floats,
    seed: int,
) -> Floats: ...
