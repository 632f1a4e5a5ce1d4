"""The public model."""

import os
import zlib
from typing import Any, Self

from fasttextcat import pickles
from fasttextcat._base.arrays import Array, MinProbability
from fasttextcat._base.estimator import refitting
from fasttextcat._base.parameters import check_choice
from fasttextcat._core.fasttext.averaging import OneAverage
from fasttextcat._storage.model_file import Path
from fasttextcat.decisions.answers import ABSTENTIONS, Prediction, least_probabilities
from fasttextcat.errors import InputError, ModelFileError
from fasttextcat.fasttext import file
from fasttextcat.fasttext.network import Network
from fasttextcat.fasttext.parts import FastText, FastTextFeatures, LikeliestClass
from fasttextcat.pipeline.fitted import FittedPipeline
from fasttextcat.pipeline.model import TextModel


class FastTextModel(TextModel):
    """A supervised model that fastText trained, which gives fastText's answers.

    `fasttextcat.load` gives one for a .bin or .ftz file. It answers with `predict`,
    `predict_proba`, `top_k`, `classify` and `classify_many`, and cannot be trained further.
    Texts are split as fastText splits them, so prepare them as the training texts were.

    Parameters
    ----------
    path : str or path
        The model's file, which is read at once.
    mmap : bool, default=False
        Leave a wide, dense input matrix in the file, so that processes share one copy. The file
        must then stay unchanged, and a pickle holds its path in place of the weights.
    min_probability : float or dict, default=0.0
        `classify` abstains below this probability, as with fastText's `threshold`. A dict gives
        each class its own.
    n_jobs : int, optional
        The most threads to use. By default, every CPU.

    Attributes
    ----------
    classes_ : ndarray of str
        The labels in sorted order, without `__label__`.
    multilabel_ : bool
        False, since `predict` gives one label. For several, use `top_k` or `predict_proba`.

    Raises
    ------
    ModelFileError
        If the file is cut short, is inconsistent, or holds no supervised model.

    Examples
    --------
    With a model of languages that fastText saved as `languages.bin`:

    >>> import fasttextcat as ftc
    >>> languages = ftc.FastTextModel("languages.bin")
    >>> languages.classify("Wo ist der Bahnhof?").label
    'de'
    """

    classes_: Array
    multilabel_: bool
    _network: Network
    _source: str  # the file, wherever the working folder moves

    def __init__(
        self,
        path: Path,
        *,
        mmap: bool = False,
        min_probability: MinProbability = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self.path = path
        self.mmap = mmap
        self.min_probability = min_probability
        self.n_jobs = n_jobs
        self.check_params()
        self._assemble(_read(path, mmap), os.path.abspath(path))
        least_probabilities(min_probability, self.classes_)

    def check_params(self) -> None:
        check_choice("mmap", self.mmap, (True, False))

    def set_params(self, **params: object) -> Self:
        """Change `min_probability` or `n_jobs`. For another `path` or `mmap`, load again.

        Parameters
        ----------
        **params : object
            New values, by name.

        Returns
        -------
        Self
            This estimator.
        """
        for name in "path", "mmap":
            if name in params and params[name] != getattr(self, name):
                raise InputError(f"{name} takes effect as the file is read. Load it again.")
        return super().set_params(**params)

    def _assemble(self, network: Network, source: str) -> None:
        with refitting(self) as twin:
            twin._network, twin._source = network, source
            twin.classes_, twin.multilabel_ = network.classes, False
            features, scorer = FastTextFeatures(network), FastText(network)
            twin.pipeline_ = FittedPipeline(features, scorer, LikeliestClass(network))
            labels, loss = network.classes.tolist(), network.loss_for_best
            twin.one_text_ = OneAverage(network.averages, loss, labels, ABSTENTIONS, Prediction)

    def __reduce__(self) -> tuple[object, ...]:
        network = self._network
        state = {"settings": self.get_params() | {"path": os.fspath(self.path)}}
        held = {"checksum": _checksum(network)} if network.is_mapped else network.state()
        return pickles.blank, ("FastTextModel",), state | {"source": self._source} | held

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state["settings"])
        if "checksum" not in state:
            network = Network.of_state(state)
        elif _checksum(network := _read(state["source"], mmap=True)) != state["checksum"]:
            raise ModelFileError(f"{state['source']} has changed since its model was pickled.")
        self._assemble(network, state["source"])


pickles.KINDS["FastTextModel"] = FastTextModel


def _read(path: Path, mmap: bool) -> Network:
    with open(path, "rb") as opened:
        try:
            return Network.of_file(file.read(opened), mmap)
        except ValueError as error:
            raise ModelFileError(f"{os.fspath(path)} cannot be loaded: {error}") from error


def _checksum(network: Network) -> int:
    """Of the output matrix, which any other training would change."""
    return 0 if network.outputs is None else zlib.crc32(network.outputs.data)
