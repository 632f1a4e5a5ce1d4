import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import Rows

_Floats = NDArray[np.float32]

def newton_step(
    columns: Rows,
    terms: NDArray[np.int64],
    penalties: _Floats,
    weights: _Floats,
    slopes: _Floats,
    stiffness: _Floats,
    seed: int,
) -> _Floats: ...
