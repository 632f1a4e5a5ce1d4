import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Bytes

def read_entries(
    content: Bytes, counts: NDArray[np.int64], kinds: Bytes
) -> tuple[Bytes, int] | None: ...
