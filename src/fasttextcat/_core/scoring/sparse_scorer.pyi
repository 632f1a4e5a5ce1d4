from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.scoring.scorers import Scorer
from fasttextcat._core.sparse.rows import Rows

_Floats = NDArray[np.float32]

def round_to_bytes(rows: Rows) -> Rows: ...

@final
class SparseScorer(Scorer):
    def __init__(
        self, weights: Rows, by_term: _Floats | None, by_output: _Floats | None, bias: _Floats
    ) -> None: ...
