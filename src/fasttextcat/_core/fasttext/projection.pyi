from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Projection:
    def __init__(self, weights: NDArray[np.float32]) -> None: ...
    def fill(self, rows: NDArray[np.float32], results: NDArray[np.float32]) -> None: ...
