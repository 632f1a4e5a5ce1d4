from typing import Generic, TypeVar, final

from fasttextcat._base.arrays import Doubles, Floats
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
        outcomes: list[Softmax | _Answer],
        shifts: Floats,
        costs: Doubles | None,
        labels: list[object],
        answer_type: type[_Answer],
    ) -> None: ...
    def classify(self, text: str) -> _Answer: ...
