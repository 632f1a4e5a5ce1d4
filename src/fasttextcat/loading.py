"""Opens a saved model, importing no more of the package than it needs."""

from typing import TYPE_CHECKING, Any

from fasttextcat._base.estimator import Estimator
from fasttextcat._storage import model_file
from fasttextcat.errors import ModelFileError
from fasttextcat.fasttext.magic import is_fasttext

if TYPE_CHECKING:
    from fasttextcat.classifier import TextClassifier


def load(path: model_file.Path, *, mmap: bool = False) -> "TextClassifier | Any":
    """Open a model that `save` wrote, or a supervised model of fastText's.

    Loading runs no code from the file.

    Parameters
    ----------
    path : str or path
    mmap : bool, default=False
        Leave the wide, dense matrix of a fastText model in the file, so that processes share one
        copy. Any other model is read into memory as usual.

    Returns
    -------
    TextClassifier, or another estimator
        The kind that was saved, or a `FastTextModel`. Type checkers expect a `TextClassifier`; tell
        them of another kind with `isinstance`.

    Raises
    ------
    ModelFileError
        If the file is not a whole, valid model.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> texts = ["refund my card", "wrong invoice", "parcel is late", "lost parcel"]
    >>> labels = ["billing", "billing", "shipping", "shipping"]
    >>> ftc.TextClassifier().fit(texts, labels).save("tickets.ftc")
    >>> ftc.load("tickets.ftc").classify("where is my parcel").label
    'shipping'
    """
    with open(path, "rb") as file:
        if is_fasttext(file):
            from fasttextcat.fasttext.model import FastTextModel

            return FastTextModel(path, mmap=mmap)
    model = model_file.read(path)
    if not (isinstance(model, Estimator) and model.is_fitted):
        raise ModelFileError(f"{path} holds no fitted model.")
    return model
