from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.search.inverted import InvertedIndex
from fasttextcat._core.sparse.rows import Rows

@final
class Search:
    def __init__(self, index: InvertedIndex, metric: str, sizes: NDArray[np.float32]) -> None: ...
    def run(
        self,
        queries: Rows,
        query_sizes: NDArray[np.float64],
        found: NDArray[np.int32],
        scores: NDArray[np.float32],
    ) -> None: ...

def tally(
    voters: NDArray[np.int32],
    strengths: NDArray[np.float64],
    labels: Rows,
    weights: NDArray[np.float64],
    priors: NDArray[np.float32],
    shares: NDArray[np.float32],
) -> None: ...
