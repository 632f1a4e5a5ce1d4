from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fasttextcat._base.arrays import Bytes

@final
class Words:
    data: Bytes
    def __init__(self, data: Bytes, starts: NDArray[np.integer] | None = None) -> None: ...
    @staticmethod
    def of(words: Iterable[str]) -> Words: ...
    def __len__(self) -> int: ...
    def to_list(self, positions: ArrayLike | None = None) -> list[str]: ...
    def take(self, positions: ArrayLike) -> Words: ...
