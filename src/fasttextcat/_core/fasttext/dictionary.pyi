import numpy as np
from numpy.typing import NDArray

def read_entries(
    content: NDArray[np.uint8], counts: NDArray[np.int64], kinds: NDArray[np.uint8]
) -> tuple[NDArray[np.uint8], int] | None: ...
