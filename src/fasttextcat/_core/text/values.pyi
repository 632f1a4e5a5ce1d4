from typing import final

from fasttextcat._base.arrays import Bytes, Codes
from fasttextcat._core.sparse.rows import RowSource

@final
class WithValues(RowSource):
    def __init__(
        self, words: RowSource, places: Codes, firsts: Codes, weight: float, evidence: Bytes | None
    ) -> None: ...
