"""A fastText network as the three parts of a `FittedPipeline`. Its scores are probabilities."""

from collections.abc import Callable

import numpy as np

from fasttextcat._base.arrays import Array, Bytes, Codes, Doubles, Floats
from fasttextcat._base.estimator import Params
from fasttextcat._core.fasttext.averaging import TextAverages
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._core.text.texts import Texts
from fasttextcat._data.matrices import rows_of_ones
from fasttextcat._data.outputs import top_scores
from fasttextcat._data.texts import TextInput, as_texts
from fasttextcat.decisions.rule import DecisionRule
from fasttextcat.fasttext.network import Network
from fasttextcat.features.values import NO_VALUES
from fasttextcat.learners.base.scorer import RowScorer
from fasttextcat.learners.stores.weights import fill_scores

_WORDS_TRIED = 5000  # for their strength; the commonest come first
_MAX_STRENGTHS = 1 << 24


class FastTextFeatures:
    """Turns texts into the dense rows that the network's loss reads."""

    fields_ = None
    reads_fields_apart, values_ = False, NO_VALUES

    def __init__(self, network: Network) -> None:
        self._network = network
        self.n_texts_, self.n_whole_terms_ = network.n_texts, network.n_words

    def term_names(self, columns: Array) -> list[str]:
        return self._network.names(columns)

    def batch(self, texts: TextInput) -> Texts:
        return as_texts(texts)

    def rows(self, texts: TextInput, evidence: Bytes | None = None) -> RowSource:
        return TextAverages(self._network.averages, as_texts(texts), evidence)


class FastText(RowScorer):
    """The network's output layer."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.classes_, self.multilabel_ = network.classes, False
        self.n_features_in_ = len(network.table)

    def get_params(self, deep: bool = True) -> Params:
        """The arguments that the model was trained with."""
        return self._network.arguments._asdict()

    @property
    def n_outputs_(self) -> int:
        """Two classes do not share one: their probabilities need not sum to 1."""
        return len(self.classes_)

    def score_rows(self, source: RowSource) -> Floats:
        scores = np.empty((len(source), self.n_outputs_), np.float32)
        fill_scores(self._network.loss, source, scores, None)
        return scores

    def predict_codes(self, source: RowSource) -> Codes:
        return self.top_outputs(source, 1)[0][:, 0]

    def top_outputs(
        self, source: RowSource, k: int, scale_shift: Floats | None = None
    ) -> tuple[Codes, Floats]:
        codes, best = np.empty((len(source), k), np.int32), np.empty((len(source), k), np.float32)
        is_best = k == 1 and scale_shift is None
        loss = self._network.loss_for_best if is_best else self._network.loss
        fill_scores(loss, source, best, codes, scale_shift)
        return codes, best

    def term_strengths(self, n_terms: int) -> Callable[[int], Array]:
        """How much likelier a word alone makes a class than an empty text does."""
        n_tried = min(n_terms, _WORDS_TRIED, _MAX_STRENGTHS // self.n_outputs_)
        texts = as_texts(["", *self._network.names(np.arange(n_tried))])
        scores = self.score_rows(TextAverages(self._network.averages, texts))
        return lambda output: scores[1:, output] - scores[0, output]


class LikeliestClass(DecisionRule):
    """For scores that are probabilities already, with a column for each class."""

    multilabel = False

    def __init__(self, network: Network) -> None:
        self.sums_to_one = network.arguments.loss not in ("ova", "ns")

    def probabilities(self, scores: Floats) -> Doubles:
        return scores.astype(np.float64)

    def top(self, scores: Floats, k: int) -> tuple[Codes, Doubles]:
        codes, best = top_scores(scores, k)
        return codes, self.probabilities(best)

    def top_from(self, scorer: RowScorer, source: RowSource, k: int) -> tuple[Codes, Doubles]:
        codes, best = scorer.top_outputs(source, k)
        return codes, self.probabilities(best)

    def chosen(self, scores: Floats) -> Rows:
        """A lone column is a lone class here, and not two that share it."""
        return rows_of_ones(np.ones(len(scores), int), scores.argmax(axis=1), scores.shape[1])
