"""Several fields of a text, each with columns of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fasttextcat._base.arrays import Array, Floats
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._core.text.texts import Texts
from fasttextcat._data.matrices import collect, stack
from fasttextcat._data.targets import Targets
from fasttextcat._data.texts import Batched, FieldTexts, SeparateFields, TextInput, as_texts
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError, NoTermsError
from fasttextcat.features.corpus import Corpus
from fasttextcat.features.feature_map import FeatureMap
from fasttextcat.features.vectorizer import Vectorizer


@dataclass(frozen=True)
class FieldCorpus(Corpus):
    """A corpus for each field. What it inherits is the first field's."""

    parts: tuple[Corpus, ...] = ()

    @staticmethod
    def of(parts: Sequence[Corpus]) -> "FieldCorpus":
        return FieldCorpus(parts[0].words, parts[0].sequences, parts[0].analyzer, None, (*parts,))

    @property
    def n_tokens(self) -> int:
        return sum(part.n_tokens for part in self.parts)

    def take(self, rows: Array | slice) -> "FieldCorpus":
        return FieldCorpus.of([part.take(rows) for part in self.parts])


class FieldMaps:
    """The fields' feature maps, side by side. A term is named "field: term"."""

    reads_texts_directly = False

    def __init__(self, parts: dict[str, FeatureMap]) -> None:
        self.parts = parts
        ends = np.cumsum([0, *(part.n_terms for part in parts.values())]).tolist()
        self.columns = dict(zip(parts, map(range, ends, ends[1:]), strict=True))
        self.n_terms: int = ends[-1]

    @property
    def weights(self) -> Floats:
        return np.concatenate([part.weights[: part.n_terms] for part in self.parts.values()])

    def names(self, columns: Array | None = None) -> list[str]:
        chosen = np.arange(self.n_terms) if columns is None else columns
        names = np.empty(len(chosen), object)
        for field, own in self.columns.items():
            is_own = (chosen >= own.start) & (chosen < own.stop)
            terms = self.parts[field].names(chosen[is_own] - own.start)
            names[is_own] = [f"{field}: {term}" for term in terms]
        return list(names)


class FieldVectorizer(Vectorizer, stored_as="FieldVectorizer"):
    """Learns each named field's terms apart, and sets the fields' rows side by side."""

    parts_: dict[str, Vectorizer]

    def __init__(self, fields: Sequence[str], **params: Any) -> None:
        super().__init__(**params)
        self.fields = fields

    @classmethod
    def default_params(cls) -> dict[str, Any]:  # type: ignore[override]
        return Vectorizer.default_params() | {"fields": None}

    def columns_of(self, field: str) -> Array:
        return np.array(cast(FieldMaps, self.map_).columns[field])

    def _encode(self, texts: TextInput | Corpus) -> Corpus:
        if isinstance(texts, FieldCorpus):
            return texts
        batches = list(map(self._separate, texts.columns if type(texts) is Batched else [texts]))
        columns = (Batched([batch[field] for batch in batches]) for field in self.fields)
        return FieldCorpus.of(list(map(self._plain()._encode, columns)))

    def _learn(self, corpus: Corpus, targets: Targets | None) -> RowSource:
        assert isinstance(corpus, FieldCorpus)
        parts, sources = {field: self._plain() for field in self.fields}, []
        for (field, part), own in zip(parts.items(), corpus.parts, strict=True):
            try:
                sources.append(part._learn(own, targets))
            except NoTermsError as error:
                raise NoTermsError(f"In the field {field!r}: {error}") from None
        self._assemble(parts)
        return _side_by_side(sources)

    def _assemble(self, parts: dict[str, Vectorizer]) -> None:
        self.parts_, self.fields_ = parts, SeparateFields(parts)
        self.map_ = cast(FeatureMap, FieldMaps({name: part.map_ for name, part in parts.items()}))
        self.n_texts_, self._is_fitted = parts[self.fields[0]].n_texts_, True

    def _prepare(self, texts: TextInput) -> Texts:
        self.require_fitted()
        fields = self._separate(texts).items()
        return cast(Texts, FieldTexts({f: self.parts_[f]._prepare(own) for f, own in fields}))

    def _source(
        self, texts: Texts | Corpus, evidence: NDArray[np.uint8] | None = None
    ) -> RowSource:
        own = texts.parts if isinstance(texts, FieldCorpus) else self._separate(texts).values()
        found = np.zeros((len(self.parts_), len(texts)), np.uint8)
        rows = _side_by_side(list(map(Vectorizer._source, self.parts_.values(), own, found)))
        if evidence is not None:  # 0 is enough to go on, which one field can give
            evidence[:] = found.max(axis=0) * found.all(axis=0)
        return rows

    def _separate(self, texts: TextInput) -> dict[str, Texts]:
        return self._separate_texts(texts).parts

    def _separate_texts(self, texts: TextInput) -> FieldTexts:
        if isinstance(texts, list) and not texts:
            texts = dict.fromkeys(self.fields, ())
        if not isinstance(texts, Mapping | FieldTexts):
            raise InputError(
                f"This model reads the fields {list(self.fields)} apart. Pass a dict with an "
                "entry for each, or give the command each as a --text column."
            )
        return cast(FieldTexts, as_texts(texts, SeparateFields(self.fields)))

    def _plain(self) -> Vectorizer:
        return Vectorizer(**common_params(self))

    def fitted_state(self) -> StateDict:
        return {"parts": list(self.parts_.values())}

    def restore_fitted(self, state: State) -> None:
        parts = state.items("parts", Vectorizer)
        are_plain = all(type(part) is Vectorizer and part.is_fitted for part in parts)
        names = {field for field in self.fields if isinstance(field, str)}
        state.require(parts and are_plain and len(parts) == len(names), "a field has no terms")
        self._assemble(dict(zip(self.fields, parts, strict=True)))


def common_params(vectorizer: Vectorizer) -> dict[str, Any]:
    """The parameters that every vectorizer has."""
    return {name: getattr(vectorizer, name) for name in Vectorizer.default_params()}


def _side_by_side(sources: list[RowSource]) -> Rows:
    n_parts, n_rows, parts, width = len(sources), len(sources[0]), [], 0
    for rows in map(collect, sources):
        parts.append(Rows(rows.indptr, rows.indices + width, rows.data, width + rows.n_terms))
        width += rows.n_terms
    woven = stack(parts).take(np.arange(n_parts * n_rows).reshape(n_parts, n_rows).T.ravel())
    return Rows(woven.indptr[::n_parts].copy(), woven.indices, woven.data, width)
