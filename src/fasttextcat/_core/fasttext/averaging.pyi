from typing import Generic, TypeVar, final

from fasttextcat._base.arrays import Bytes
from fasttextcat._core.fasttext.embedding import Embedding
from fasttextcat._core.fasttext.projection import Projection
from fasttextcat._core.scoring.scorers import Scorer
from fasttextcat._core.sparse.rows import RowSource
from fasttextcat._core.text.texts import Texts

_Answer = TypeVar("_Answer")

@final
class Averages:
    def __init__(self, embedding: Embedding, projection: Projection | None) -> None: ...

@final
class TextAverages(RowSource):
    def __init__(self, averages: Averages, texts: Texts, evidence: Bytes | None = None) -> None: ...

@final
class OneAverage(Generic[_Answer]):
    def __init__(
        self,
        averages: Averages,
        scorer: Scorer,
        labels: list[object],
        abstentions: list[_Answer],
        answer_type: type[_Answer],
    ) -> None: ...
    def classify(self, text: str) -> _Answer: ...
