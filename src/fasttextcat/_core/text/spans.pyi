import numpy as np
from numpy.typing import NDArray

def line_offsets(data: bytes, size: int) -> NDArray[np.int32]: ...
