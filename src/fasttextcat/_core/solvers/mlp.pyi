from typing import final

from fasttextcat._base.arrays import Codes, Floats
from fasttextcat._core.sparse.rows import Rows

def rectified(outputs: Floats) -> Rows: ...

@final
class Trainer:
    def __init__(
        self,
        rows: Rows,
        positives: Rows,
        importance: Floats,
        tables: list[Floats],
        sizes: list[int],
        *,
        softmax: bool,
        scale: float,
        rates: list[float],
        dropout: float,
        seed: int,
    ) -> None: ...
    def run(self, order: Codes, training: bool) -> float: ...
