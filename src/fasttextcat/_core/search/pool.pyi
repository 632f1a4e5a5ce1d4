from typing import final

from fasttextcat._base.arrays import Codes, Floats, Offsets
from fasttextcat._core.sparse.rows import Rows, RowSource

@final
class Narrowed(RowSource):
    def __init__(self, rows: Rows, chosen: Offsets, columns: Codes, n_columns: int) -> None: ...

def top_two(scores: Floats) -> Floats: ...
def unlike(
    rows: Rows, ranked: Offsets, n_wanted: int, limit: float, scratch: Floats
) -> Offsets: ...
