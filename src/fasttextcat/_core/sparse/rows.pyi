from typing import Self, final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from typing_extensions import disjoint_base

@disjoint_base
class RowSource:
    n_rows: int
    n_terms: int
    def __len__(self) -> int: ...
    @property
    def work(self) -> int: ...
    def slice(self, start: int, stop: int) -> Self: ...
    def collect(self, sort: bool = True) -> Rows: ...

@final
class Rows(RowSource):
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    data: NDArray[np.float32]
    def __init__(
        self,
        indptr: NDArray[np.int64],
        indices: NDArray[np.int32],
        data: NDArray[np.float32],
        n_terms: int,
    ) -> None: ...
    def with_data(self, data: ArrayLike) -> Rows: ...
    def take(self, chosen: NDArray[np.integer | np.bool_]) -> Rows: ...
    def row_numbers(self) -> NDArray[np.int32]: ...
    def to_dense(self) -> NDArray[np.float32]: ...
    def to_scipy(self) -> csr_matrix: ...

@final
class Presence(RowSource):
    def __init__(self, inner: RowSource, threshold: float) -> None: ...

# Only other kernels use these.
@disjoint_base
class RowReader: ...

@final
class StoredRowReader(RowReader): ...

@final
class PresenceReader(RowReader): ...

@final
class RowsBuilder:
    def __init__(self, expected_size: int = 0) -> None: ...
