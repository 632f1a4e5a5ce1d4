from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.sparse.rows import RowReader, Rows, RowSource

TFS: dict[str, int]
NORMS: dict[str | None, int]

@final
class Weigher:
    def __init__(
        self,
        tf: str,
        weights: NDArray[np.float32],
        norm: str | None,
        n_columns: int,
        expansions: Rows | None,
    ) -> None: ...

@final
class Weighed(RowSource):
    def __init__(self, weigher: Weigher, counts: RowSource) -> None: ...

# Only other kernels use this.
@final
class WeighingReader(RowReader):
    def __init__(self, n_subwords: int) -> None: ...
