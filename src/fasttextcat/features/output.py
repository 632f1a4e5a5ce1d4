"""scikit-learn's `set_output`, by which a transformer gives data frames."""

from abc import abstractmethod
from typing import Literal, Self

from fasttextcat._base.arrays import Array, Matrix
from fasttextcat._base.parameters import check_choice
from fasttextcat._data.texts import TextInput
from fasttextcat._storage.estimator import StoredEstimator
from fasttextcat._storage.state import StateDict


class FrameOutputMixin(StoredEstimator):
    _sklearn_output_config: dict[str, str]  # under this name, its `clone` keeps the choice

    def set_output(
        self, *, transform: Literal["default", "pandas", "polars"] | None = None
    ) -> Self:
        """Choose what `transform` and `fit_transform` give.

        Parameters
        ----------
        transform : "default", "pandas" or "polars", optional
            A SciPy matrix, a pandas frame of sparse columns, or a dense Polars frame. None changes
            nothing.

        Returns
        -------
        Self
            This estimator.
        """
        check_choice("transform", transform, (None, "default", "pandas", "polars"))
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}
        return self

    @abstractmethod
    def get_feature_names_out(self, input_features: object = None) -> Array: ...

    def _as_output(self, matrix: Matrix, texts: TextInput) -> Matrix:
        library = vars(self).get("_sklearn_output_config", {}).get("transform", "default")
        if library == "default":
            return matrix
        names = self.get_feature_names_out().tolist()
        if library == "polars":
            import polars as pl

            return pl.from_numpy(matrix.toarray(), names, orient="row")
        return _pandas_frame(matrix, names, texts)

    def __getstate__(self) -> StateDict:
        """A parallel search pickles its estimator, which must keep the choice."""
        return super().__getstate__() | {"output": vars(self).get("_sklearn_output_config")}

    def __setstate__(self, state: StateDict) -> None:
        super().__setstate__(state)
        if isinstance(choice := state.get("output"), dict):
            self._sklearn_output_config = choice


def _pandas_frame(matrix: Matrix, names: list[str], texts: TextInput) -> Matrix:
    import pandas as pd

    # Column by column, since pandas 3 would fill a whole matrix with NaN in place of 0.
    columns = matrix.tocsc()
    arrays = {i: pd.arrays.SparseArray.from_spmatrix(columns[:, [i]]) for i in range(len(names))}
    index = texts.index if isinstance(texts, pd.Series | pd.DataFrame) else None
    return pd.DataFrame(arrays, index).set_axis(names, axis="columns")
