from typing import Generic, TypeVar, final

from fasttextcat._core.scoring.probabilities import Softmax
from fasttextcat._core.scoring.scorers import Scorer
from fasttextcat._core.text.terms import Lexicon
from fasttextcat._core.text.weighing import Weigher

_Answer = TypeVar("_Answer")

@final
class OneText(Generic[_Answer]):
    def __init__(
        self,
        lexicon: Lexicon,
        weigher: Weigher,
        scorer: Scorer,
        softmax: Softmax,
        labels: list[object],
        abstentions: list[_Answer],
        answer_type: type[_Answer],
    ) -> None: ...
    def classify(self, text: str) -> _Answer: ...
