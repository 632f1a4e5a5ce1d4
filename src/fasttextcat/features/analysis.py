"""How a text becomes words: the tokenizer's rules, stop words, stems and lemmas."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from fasttextcat._base.arrays import Mask
from fasttextcat._core.text import tokens as kernel
from fasttextcat._core.text.texts import Texts
from fasttextcat._core.text.tokens import RULES, Tokenizer
from fasttextcat._core.text.word_table import WordTable
from fasttextcat._core.text.words import Words
from fasttextcat._data.texts import TextInput, as_texts
from fasttextcat._storage.state import State, StateDict, Stored
from fasttextcat.errors import InputError, needs_extra
from fasttextcat.features.html import strip_html
from fasttextcat.features.stop_words import ENGLISH

if TYPE_CHECKING:
    import Stemmer

FIELD_BREAK = "0zq0zq0"  # a word that is in no term, so that no n-gram reaches across it


def are_field_breaks(words: Words) -> Mask:
    if FIELD_BREAK.encode() not in words.data.tobytes():
        return np.zeros(len(words), bool)
    return WordTable(Words.of([FIELD_BREAK])).find_words(words) >= 0


def tokenize(text: str) -> list[str]:
    """Split one text into tokens, by the default rules.

    A word is a run of letters, marks and digits. Case and compatibility forms are folded, and
    accents stay. Each ideograph, emoji and currency sign is a token. Scripts without spaces, such
    as Thai, give overlapping pairs of letters.

    Parameters
    ----------
    text : str

    Returns
    -------
    list of str

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> ftc.tokenize("Don't buy CAFÉ C++!")
    ["don't", 'buy', 'café', 'c++']
    """
    if not isinstance(text, str) and text is not None:
        raise InputError(f"tokenize takes one str, not {type(text).__name__}.")
    return kernel.tokenize(str.__str__(text or ""))


class Analyzer(Stored, stored_as="Analyzer"):
    """Everything that decides a text's words. It learns nothing from the texts."""

    def __init__(
        self,
        tokens: str = "unicode",
        stop_words: Iterable[str] | str | None = None,
        stemmer: Mapping[str, str] | str | None = None,
        strips_html: bool = False,
        breaks_fields: bool = False,
    ) -> None:
        self.tokens, self.strips_html = tokens, strips_html
        self.breaks_fields = breaks_fields and tokens != "characters"
        self.stop_words = Words.of(
            [] if stop_words is None else sorted(self._stop_list(stop_words))
        )
        self.language = stemmer if isinstance(stemmer, str) else None
        self.lemmas = self._lemma_table(stemmer) if isinstance(stemmer, Mapping) else {}
        if self.language:
            self._stemmer()

    @property
    def changes_words(self) -> bool:
        return bool(self.language or self.lemmas)

    @property
    def separator(self) -> str:
        """What joins a record's fields."""
        return f"\n{FIELD_BREAK}\n" if self.breaks_fields else "\n"

    def prepare(self, column: TextInput, fields: list[str] | None = None) -> Texts:
        texts = as_texts(column, fields, self.separator)
        if not self.strips_html:
            return texts
        return as_texts([strip_html(t) if isinstance(t, str) else t for t in texts.to_list()])

    def is_stop_word(self, words: Words) -> Mask:
        return WordTable(self.stop_words).find_words(words) >= 0

    def base_forms(self, words: Words) -> Words:
        """Each word's stem or lemma. Callers pass distinct words, so each is stemmed once."""
        if not self.changes_words:
            return words
        forms = words.to_list()
        if self.language:
            stems = self._stemmer().stemWords(forms)
            return Words.of(stem or word for stem, word in zip(stems, forms, strict=True))
        return Words.of(map(self.lemmas.get, forms, forms))

    def _stemmer(self) -> "Stemmer.Stemmer":
        """A new one for each call, since a stemmer cannot be shared between threads."""
        with needs_extra("stem", "Stemming"):
            import Stemmer
        if self.language not in (languages := Stemmer.algorithms(True)):
            raise InputError(f"stemmer must be a dict or one of {languages}: {self.language!r}.")
        return Stemmer.Stemmer(self.language, 0)

    def _tokens_of(self, words: Iterable[str], param: str) -> list[list[str]]:
        listed = list(words)
        if not all(isinstance(word, str) for word in listed):
            raise InputError(f"{param} must hold strings only.")
        texts, tokenizer = as_texts(listed), Tokenizer(self.tokens)
        return [tokenizer.tokens(texts, row) for row in range(len(texts))]

    def _stop_list(self, stop_words: Iterable[str] | str) -> set[str]:
        if isinstance(stop_words, str):
            if stop_words != "english":
                raise InputError(f"stop_words must be 'english' or a list, not {stop_words!r}.")
            stop_words = _sklearn_english() if self.tokens == "sklearn" else ENGLISH.split()
        listed = list(stop_words)
        folded = self._tokens_of(listed, "stop_words")
        as_typed = {_storable(word) for word in listed} - {""}  # for ready-made tokens
        if self.tokens == "sklearn":
            return as_typed
        return as_typed | {found[0] for found in folded if len(found) == 1}

    def _lemma_table(self, table: Mapping[str, str]) -> dict[str, str]:
        words, lemmas = (
            self._tokens_of(table, "stemmer"),
            self._tokens_of(table.values(), "stemmer"),
        )
        return {
            word[0]: "_".join(lemma)
            for word, lemma in zip(words, lemmas, strict=True)
            if len(word) == 1 and lemma
        }

    def stored_state(self) -> StateDict:
        return {
            "rules": self.tokens,
            "strips_html": self.strips_html,
            "breaks_fields": self.breaks_fields,
            "stop_words": self.stop_words.data,
            "language": self.language,
            "inflected": Words.of(self.lemmas).data,
            "lemmas": Words.of(self.lemmas.values()).data,
        }

    def restore_state(self, state: State) -> None:
        self.tokens, self.strips_html = state.get("rules", str), state.get("strips_html", bool)
        state.require(self.tokens in RULES, "the tokenizer's rules are unknown")
        self.breaks_fields = state.has("breaks_fields") and state.get("breaks_fields", bool)
        self.stop_words = stored_words(state, "stop_words")
        WordTable(self.stop_words)
        self.language = state.get("language", str) if state.has("language") else None
        pairs = (stored_words(state, name).to_list() for name in ("inflected", "lemmas"))
        self.lemmas = dict(zip(*pairs, strict=True))


def stored_words(state: State, name: str) -> Words:
    data = state.array(name, np.uint8, None)
    str(data.data, "utf-8")  # raises on broken bytes, which the word table must not see
    return Words(data)


def _storable(word: str) -> str:
    return word.replace("\0", " ").encode(errors="replace").decode()


def _sklearn_english() -> Iterable[str]:
    """Its own list, for its own terms. The model keeps the words, so only `fit` needs it."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return ENGLISH_STOP_WORDS
