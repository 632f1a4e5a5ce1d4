from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Floats
from fasttextcat._core.sparse.rows import Rows

@final
class InvertedIndex:
    postings: Rows
    n_documents: int
    padded_size: int
    def __init__(self, postings: Rows) -> None: ...
    def padded(self, values: NDArray[np.number]) -> Floats: ...
