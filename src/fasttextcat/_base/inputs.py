"""The types of what users pass to public calls, and of what comes back.

Data frames, sparse matrices and other libraries' classifiers are known by a method that they have,
so that a type checker needs none of those libraries.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Label


class SupportsArray(Protocol):
    """A NumPy, pandas, Polars or Arrow column or table."""

    def __array__(self) -> object: ...


class WrappedTexts(Protocol):
    """A column or table of texts in the form that the kernels read."""

    def to_list(self) -> Sequence[object]: ...


class SparseMatrix(Protocol):
    """A SciPy sparse matrix or array."""

    def tocsr(self) -> object: ...


class LearnerLike(Protocol):
    """One of the package's learners or text classifiers, or a scikit-learn classifier."""

    def fit(self, *args: Any, **kwargs: Any) -> object: ...

    @property
    def predict(self) -> object: ...  # in a scikit-learn pipeline it is no plain method


# A string, its ready-made tokens, or a record: a dict, a named tuple or a row of a frame.
TextLike = str | Sequence[object] | Mapping[Any, object] | SupportsArray | None
TextsLike = Iterable[TextLike] | SupportsArray | WrappedTexts  # a dict of columns iterates as str
MatrixLike = SparseMatrix | SupportsArray | Sequence[Sequence[float] | SupportsArray]
LabelsLike = Iterable[Label | np.generic | Iterable[object] | None] | SupportsArray | SparseMatrix

# The data decides whether these are an array or lists. A union of the two would make every caller
# narrow it. With Any in place of the rarer one, checkers expect an array and allow narrowing.
PredictedLabels = NDArray[Any] | Any
