from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fasttextcat._base.arrays import Codes, Floats
from fasttextcat._core.sparse.rows import RowSource

@disjoint_base
class Scorer:
    n_outputs: int
    def __init__(self, bias: Floats) -> None: ...
    def score(
        self,
        source: RowSource,
        scores: Floats | None,
        outputs: Codes | None,
        scale_shift: Floats | None = None,
    ) -> None: ...

@final
class DenseScorer(Scorer):
    def __init__(self, weights: Floats, bias: Floats) -> None: ...

@final
class QuantisedScorer(Scorer):
    def __init__(self, weights: NDArray[np.int8], bias: Floats) -> None: ...
