import numpy as np
from numpy.typing import NDArray

def split_rows(
    data: bytes,
    start: int,
    stop: int,
    is_last: bool,
    separator: int,
    quote: int,
    padded: bool,
    plain_width: int,
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
def unquote(
    data: bytes, fields: NDArray[np.int32], quote: int
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
def quote(
    data: NDArray[np.uint8], starts: NDArray[np.int32]
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
