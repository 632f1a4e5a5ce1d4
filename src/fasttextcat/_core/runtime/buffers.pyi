from typing import final

import numpy as np
from numpy.typing import NDArray

instruction_set: str

def zero_bytes(size: int) -> NDArray[np.uint8]: ...

# Only other kernels use this.
@final
class Buffer: ...
