from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import Rows

class InvertedIndex:
    postings: Rows
    n_documents: int
    padded_size: int
    def __init__(self, postings: Rows) -> None: ...
    def padded(self, values: NDArray[Any]) -> NDArray[np.float32]: ...
