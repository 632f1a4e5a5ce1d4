from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Codes, Floats
from fasttextcat._core.search.inverted import InvertedIndex
from fasttextcat._core.sparse.rows import Rows

KERNELS: tuple[str, ...]

@final
class Kernel:
    index: InvertedIndex
    name: str
    kind: int
    gamma: float
    coef0: float
    degree: int
    def __init__(
        self,
        index: InvertedIndex,
        sizes: NDArray[np.floating],
        name: str,
        gamma: float,
        coef0: float,
        degree: int,
    ) -> None: ...
    def diagonal(self) -> Floats: ...
    def score(self, queries: Rows, own_sizes: Floats, duals: Rows, scores: Floats) -> None: ...

@final
class RowCache:
    n_computed: int
    def __init__(self, kernel: Kernel, rows: Rows, n_bytes: int, n_threads: int) -> None: ...
    def missing(self, wanted: Codes) -> Codes: ...
    def preload(self, wanted: Codes) -> None: ...
