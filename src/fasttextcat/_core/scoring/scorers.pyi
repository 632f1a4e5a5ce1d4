from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fasttextcat._core.sparse.rows import RowSource

_Floats = NDArray[np.float32]

@disjoint_base
class Scorer:
    n_outputs: int
    def __init__(self, bias: _Floats) -> None: ...
    def score(
        self,
        source: RowSource,
        scores: _Floats | None,
        outputs: NDArray[np.int32] | None,
        scale_shift: _Floats | None = None,
    ) -> None: ...

@final
class DenseScorer(Scorer):
    def __init__(self, weights: _Floats, bias: _Floats) -> None: ...

@final
class QuantisedScorer(Scorer):
    def __init__(self, weights: NDArray[np.int8], bias: _Floats) -> None: ...
