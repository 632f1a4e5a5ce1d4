from typing import final

from fasttextcat._base.arrays import Floats

@final
class Projection:
    def __init__(self, weights: Floats) -> None: ...
    def fill(self, rows: Floats, results: Floats) -> None: ...
