"""JSON records left in their own bytes, on their way from the reader to the writer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class JsonLines(NamedTuple):
    data: bytes
    opens: NDArray[np.int32]  # where each record's opening brace is
    closes: NDArray[np.int32]  # and its closing one; the same place if the line is not an object
    key_starts: NDArray[np.int32]  # where each key of those objects starts, rising
    key_codes: NDArray[np.int32]  # and which of `names` it is
    names: list[str]

    def rows(self, chosen: slice | NDArray[np.bool_]) -> "JsonLines":
        return self._replace(opens=self.opens[chosen], closes=self.closes[chosen])
