"""Opens a saved model, importing no more of the package than it needs."""

from typing import Any

from fasttextcat._base.estimator import Estimator
from fasttextcat._storage import model_file
from fasttextcat.errors import ModelFileError


def load(path: model_file.Path) -> Any:
    """The estimator that was saved at `path`. Loading runs no code from the file."""
    model = model_file.read(path)
    if not (isinstance(model, Estimator) and model.is_fitted):
        raise ModelFileError(f"{path} holds no fitted model.")
    return model
