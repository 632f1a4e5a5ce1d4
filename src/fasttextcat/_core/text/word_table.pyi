from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttextcat._core.text.words import Words

@final
class WordTable:
    size: int
    def __init__(
        self, words: Words | None = None, ids: NDArray[np.int32] | None = None
    ) -> None: ...
    def expect(self, n_words: int) -> None: ...
    def add_words(self, words: Words) -> NDArray[np.int32]: ...
    def find_words(self, words: Words) -> NDArray[np.int32]: ...
    def words(self) -> Words: ...
