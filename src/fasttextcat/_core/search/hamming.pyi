from typing import final

import numpy as np
from numpy.typing import NDArray

def pack(bits: NDArray[np.bool_]) -> NDArray[np.uint64]: ...

@final
class Book:
    def __init__(self, bits: NDArray[np.bool_]) -> None: ...
    def nearest(
        self,
        queries: NDArray[np.uint64],
        margins: NDArray[np.float32] | None,
        answers: NDArray[np.int32],
    ) -> None: ...
    def min_distance(self) -> int: ...
