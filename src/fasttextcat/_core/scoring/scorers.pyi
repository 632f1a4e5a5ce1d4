import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import RowSource

_Floats = NDArray[np.float32]

class Scorer:
    n_outputs: int
    def score(
        self,
        source: RowSource,
        scores: _Floats | None,
        outputs: NDArray[np.int32] | None,
        scale_shift: _Floats | None = None,
    ) -> None: ...

class DenseScorer(Scorer):
    def __init__(self, weights: _Floats, bias: _Floats) -> None: ...

class QuantisedScorer(Scorer):
    def __init__(self, weights: NDArray[np.int8], bias: _Floats) -> None: ...
