from typing import final

from fasttextcat._base.arrays import Floats
from fasttextcat._core.sparse.rows import Rows, RowSource

TFS: dict[str, int]
NORMS: dict[str | None, int]

@final
class Weigher:
    def __init__(
        self, tf: str, weights: Floats, norm: str | None, n_columns: int, expansions: Rows | None
    ) -> None: ...

@final
class Weighed(RowSource):
    def __init__(self, weigher: Weigher, counts: RowSource) -> None: ...
