from typing import final

from fasttextcat._base.arrays import Codes, Doubles, Floats
from fasttextcat._core.search.inverted import InvertedIndex
from fasttextcat._core.sparse.rows import Rows

@final
class Search:
    def __init__(self, index: InvertedIndex, metric: str, sizes: Floats) -> None: ...
    def run(self, queries: Rows, query_sizes: Doubles, found: Codes, scores: Floats) -> None: ...

def tally(
    voters: Codes,
    strengths: Doubles,
    labels: Rows,
    weights: Doubles,
    priors: Floats,
    shares: Floats,
) -> None: ...
