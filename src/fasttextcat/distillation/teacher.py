"""The encoder, which turns each text into a vector, once."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from fasttextcat._base import threads
from fasttextcat._base.arrays import Floats
from fasttextcat._base.progress import counting
from fasttextcat.errors import InputError, needs_extra
from fasttextcat.features.analysis import tokenize
from fasttextcat.features.stop_words import ENGLISH

Encoder = Callable[[list[str]], ArrayLike]
AnyTeacher = str | os.PathLike[str] | Encoder

ENGLISH_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_BATCH = 256
_SAMPLED_TEXTS, _SAMPLED_WORDS = 500, 60  # that stand for a pool's language
_FUNCTION_WORDS = frozenset(ENGLISH.split())
_LEAST_FUNCTION_SHARE, _LEAST_ENGLISH_TEXTS = 0.1, 0.85
_MOST_PIECES_A_WORD, _MOST_UNKNOWN = 2.2, 0.1


class Teacher:
    """A sentence-transformers model, which is loaded at its first use, or any callable."""

    def __init__(self, source: AnyTeacher) -> None:
        if not (callable(source) or isinstance(source, str | os.PathLike)):
            raise InputError(
                "teacher must be the name or folder of a sentence-transformers model, or a "
                f"function from a list of texts to their vectors, not {source!r:.60}."
            )
        if not callable(source) and not os.fspath(source).strip():
            raise InputError("The teacher's name is empty. Leave it out to get the default.")
        self._source = source
        self.name = "the given teacher" if callable(source) else os.fspath(source)
        self._vectors: dict[str, Floats] = {}

    @staticmethod
    def of(source: AnyTeacher | None, texts: Sequence[str]) -> Teacher:
        """By default, the quicker and better English teacher for English texts only."""
        if source is None or source == "auto":
            source = ENGLISH_TEACHER if _are_english(texts) else MULTILINGUAL_TEACHER
        return source if isinstance(source, Teacher) else Teacher(source)

    def __call__(self, texts: Sequence[str], progress: bool | None = False) -> Floats:
        """A vector of unit length for each text. No text is encoded a second time."""
        # Texts of like lengths need the least padding.
        new = sorted((x for x in dict.fromkeys(texts) if x not in self._vectors), key=len)
        model = self._model
        with (
            threadpool_limits(threads.thread_count(), "openmp"),
            counting("Encoding", sum(map(_effort, new)), progress) as advance,
        ):
            for batch in (new[start : start + _BATCH] for start in range(0, len(new), _BATCH)):
                found = model.encode(batch) if hasattr(model, "encode") else model(batch)
                self._vectors.update(zip(batch, self._checked(found, len(batch)), strict=True))
                advance(sum(map(_effort, batch)))
        return np.stack([self._vectors[text] for text in texts])

    def can_read(self, texts: Sequence[str]) -> bool:
        """Not if its own tokenizer, where it has one, shatters the words or does not know them."""
        tokenizer = getattr(self._model, "tokenizer", None)
        words = [word for text in _sampled_words(texts) for word in text]
        if not (words and hasattr(tokenizer, "tokenize")):
            return True
        pieces = [piece for word in words for piece in tokenizer.tokenize(word)]  # type: ignore[union-attr]
        n_unknown = pieces.count(getattr(tokenizer, "unk_token", None))
        is_shattered = len(pieces) > _MOST_PIECES_A_WORD * len(words)
        return not (is_shattered or n_unknown > _MOST_UNKNOWN * len(pieces))

    @cached_property
    def _model(self) -> Any:
        if callable(self._source):
            return self._source
        with needs_extra("teacher", "A teacher that is given by name"):
            from sentence_transformers import SentenceTransformer
        try:
            return SentenceTransformer(self.name)
        except (OSError, ValueError) as error:
            raise InputError(f"The teacher {self.name!r} could not be loaded: {error}") from error

    def _checked(self, found: ArrayLike, n_texts: int) -> Floats:
        try:
            vectors = np.asarray(found, np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"The teacher must return an array of numbers: {error}") from None
        width = next(map(len, self._vectors.values()), vectors.shape[-1] if vectors.ndim else 0)
        if vectors.shape != (n_texts, width) or not width:
            raise InputError(
                f"The teacher returned the shape {vectors.shape} for {n_texts:,} texts. It must "
                "return one vector for each text, all of one length."
            )
        if not np.isfinite(vectors).all():
            raise InputError("The teacher returned a vector with NaN or infinity in it.")
        return unit_rows(vectors)


def unit_rows(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-20))


def as_phrase(name: str) -> str:
    """A class's name in words: `cards/lostOr_stolen` is "cards lost Or stolen"."""
    return re.sub(r"[\s_./|>:-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip() or name


def _effort(text: str) -> int:
    """For an even progress bar. Encoders read only the start of a long text."""
    return 30 + min(len(text), 1000)


def _sampled_words(texts: Sequence[str]) -> list[list[str]]:
    some = texts[:: len(texts) // _SAMPLED_TEXTS + 1]
    words = ([word for word in tokenize(text[:2000]) if not word[0].isdigit()] for text in some)
    return [own[-_SAMPLED_WORDS:] for own in words]


def _are_english(texts: Sequence[str]) -> bool:
    """Whether nearly all have English function words. In doubt, the other teacher reads more."""
    shares = [
        sum(word in _FUNCTION_WORDS for word in words) / len(words)
        for words in _sampled_words(texts)
        if len(words) > 4 or not "".join(words).isascii()
    ]
    n_english = sum(share >= _LEAST_FUNCTION_SHARE for share in shares)
    return n_english > _LEAST_ENGLISH_TEXTS * len(shares)
