from typing import final

from fasttextcat._base.arrays import Floats
from fasttextcat._core.scoring.scorers import Scorer
from fasttextcat._core.sparse.rows import Rows

def round_to_bytes(rows: Rows) -> Rows: ...

@final
class SparseScorer(Scorer):
    @property
    def records(self) -> Floats: ...
    def __init__(
        self, weights: Rows, by_term: Floats | None, by_output: Floats | None, bias: Floats
    ) -> None: ...
