from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import RowReader, Rows, RowSource
from fasttextcat._core.text.texts import Texts

def fingerprints(sequences: Texts) -> NDArray[np.uint64]: ...

@final
class Narrowed(RowSource):
    def __init__(
        self, rows: Rows, chosen: NDArray[np.int64], columns: NDArray[np.int32], n_columns: int
    ) -> None: ...

def top_two(scores: NDArray[np.float32]) -> NDArray[np.float32]: ...
def unlike(
    rows: Rows, ranked: NDArray[np.int64], n_wanted: int, limit: float, scratch: NDArray[np.float32]
) -> NDArray[np.int64]: ...

# Only other kernels use this.
@final
class NarrowingReader(RowReader): ...
