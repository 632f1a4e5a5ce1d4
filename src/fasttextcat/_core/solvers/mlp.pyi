from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import Rows

def rectified(outputs: NDArray[np.float32]) -> Rows: ...

@final
class Trainer:
    def __init__(
        self,
        rows: Rows,
        positives: Rows,
        importance: NDArray[np.float32],
        tables: list[NDArray[np.float32]],
        sizes: list[int],
        *,
        softmax: bool,
        scale: float,
        rates: list[float],
        dropout: float,
        seed: int,
    ) -> None: ...
    def run(self, order: NDArray[np.int32], training: bool) -> float: ...
