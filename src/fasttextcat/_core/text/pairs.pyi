from typing import final

import numpy as np
from numpy.typing import NDArray

_Ids = NDArray[np.int32]

@final
class PairTable:
    def __init__(self, prefixes: _Ids, words: _Ids, ids: _Ids) -> None: ...
    def find_pairs(self, prefixes: _Ids, words: _Ids) -> _Ids: ...
