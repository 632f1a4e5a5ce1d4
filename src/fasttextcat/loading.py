"""Opens a saved model, importing no more of the package than it needs."""

from typing import Any

import fasttextcat
import fasttextcat.classifier  # the parts of the default model
from fasttextcat._base import model_file
from fasttextcat._base.estimator import Estimator
from fasttextcat.errors import ModelFileError


def load(path: model_file.Path) -> Any:
    """The estimator that was saved at `path`. Loading runs no code from the file."""
    model = model_file.read(path, _import_every_kind)
    if not (isinstance(model, Estimator) and model._fitted):
        raise ModelFileError(f"{path} holds no fitted model.")
    return model


def _import_every_kind() -> None:
    for name in fasttextcat.__all__:
        if name[0].isupper():
            getattr(fasttextcat, name)
