"""Writes a model, after checking early that it can be written."""

import os
from collections.abc import Sequence

from fasttextcat._storage.atomic import check_writable
from fasttextcat._storage.estimator import StoredEstimator
from fasttextcat.classifier import TextClassifier
from fasttextcat.cli.options import Reading
from fasttextcat.cli.output import file_size
from fasttextcat.errors import InputError
from fasttextcat.io import protect_inputs
from fasttextcat.io.options import REMEMBERED_OPTIONS, STANDARD_STREAM, as_names, format_and_codec


def check_output(path: str, inputs: Sequence[str]) -> None:
    """Fails before the long work if a model or a page could not, or should not, go to `path`."""
    if path == STANDARD_STREAM or not os.path.basename(path) or os.path.isdir(path):
        raise InputError(f"{path!r} is not the name of a file. Name the file to write.")
    protect_inputs(path, list(inputs))
    if os.path.isfile(path) and format_and_codec(path)[0] not in (None, "svmlight"):
        raise InputError(f"{path} exists and looks like a data file. Choose another output file.")
    if os.path.isfile(path) or not os.path.exists(path):
        try:
            check_writable(path)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def save_model(model: StoredEstimator, path: str, reading: Reading) -> str:
    """Saves the model with its columns and reading options, and gives the line that says so."""
    if "text" in reading and isinstance(model, TextClassifier) and not model.vectorizer_.fields_:
        model.vectorizer_.fields_ = as_names(reading["text"])
    if isinstance(model, TextClassifier):
        given = {name: reading[name] for name in REMEMBERED_OPTIONS if name in reading}
        model.reading_ = {name: x for name, x in given.items() if not isinstance(x, bool)}
    model.save(path)
    return f"Saved {path} ({file_size(os.path.getsize(path))})."
