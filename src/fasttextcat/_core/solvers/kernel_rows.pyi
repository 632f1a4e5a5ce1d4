from typing import final

import numpy as np
from numpy.typing import NDArray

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
    def diagonal(self) -> NDArray[np.float32]: ...
    def score(
        self,
        queries: Rows,
        own_sizes: NDArray[np.float32],
        duals: Rows,
        scores: NDArray[np.float32],
    ) -> None: ...

@final
class RowCache:
    n_computed: int
    def __init__(self, kernel: Kernel, rows: Rows, n_bytes: int, n_threads: int) -> None: ...
    def missing(self, wanted: NDArray[np.int32]) -> NDArray[np.int32]: ...
    def preload(self, wanted: NDArray[np.int32]) -> None: ...
