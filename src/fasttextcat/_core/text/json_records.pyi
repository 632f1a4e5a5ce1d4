import numpy as np
from numpy.typing import NDArray

def split_objects(
    data: bytes, starts: NDArray[np.int32], ends: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
def unescape(
    data: bytes, starts: NDArray[np.int32], ends: NDArray[np.int32]
) -> tuple[NDArray[np.uint8], NDArray[np.int64], int]: ...
def escape(
    data: NDArray[np.uint8], starts: NDArray[np.int32]
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
