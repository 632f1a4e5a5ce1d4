"""Several fields of a text, each with columns of its own."""

from collections.abc import Callable, Sequence, Sized

import numpy as np

from fasttextcat._base.arrays import Bytes
from fasttextcat._base.estimator import Params
from fasttextcat._core.sparse.rows import Rows, RowSource
from fasttextcat._data.matrices import collect, stack
from fasttextcat._data.targets import Targets
from fasttextcat._data.texts import Batched, FieldTexts, TextInput, as_field_texts, has_fields
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError, NoTermsError
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.corpus import AnyTokenized, TokenizedFields
from fasttextcat.features.evidence import of_fields
from fasttextcat.features.feature_map import FeatureMap
from fasttextcat.features.vectorizer import Vectorizer


class FieldVectorizer(BaseVectorizer, stored_as="FieldVectorizer"):
    """Learns each named field's terms apart, and sets the fields' rows side by side.

    Its other parameters are those of the `Vectorizer` that each field gets.
    """

    parts_: dict[str, Vectorizer]

    reads_fields_apart = True

    def __init__(self, fields: Sequence[str], **params: object) -> None:
        vars(self).update(Vectorizer().set_params(**params).get_params())
        self.fields = fields

    @classmethod
    def default_params(cls) -> Params:  # type: ignore[override]
        return Vectorizer.default_params() | {"fields": None}

    def check_params(self) -> None:
        self._plain().check_params()

    @property
    def feature_maps(self) -> dict[str, FeatureMap]:
        return {field: part.map_ for field, part in self.parts_.items()}

    @property
    def needs_labels(self) -> bool:
        return self._plain().needs_labels

    def tokenize(self, texts: TextInput) -> TokenizedFields:
        batches = list(map(self.batch, texts.columns if type(texts) is Batched else [texts]))
        columns = (Batched([batch.parts[field] for batch in batches]) for field in self.fields)
        return TokenizedFields(tuple(map(self._plain().tokenize, columns)))

    def learn(self, corpus: AnyTokenized, targets: Targets | None) -> RowSource:
        fits = []
        for field, own in zip(self.fields, corpus.parts, strict=True):
            try:
                fits.append(self._plain().trained(own, targets))
            except NoTermsError as error:
                raise NoTermsError(f"In the field {field!r}: {error}") from None
        self._take([part for part, _ in fits])
        return _side_by_side([source for _, source in fits])

    def batch(self, texts: TextInput) -> FieldTexts:
        if isinstance(texts, list) and not texts:
            texts = dict.fromkeys(self.fields, ())
        if not has_fields(texts, list(self.fields)):
            raise InputError(
                f"This model needs the separate fields {list(self.fields)}. Pass a dict with an "
                "entry for each, or give the command each as a --text column."
            )
        return as_field_texts(texts, list(self.fields))

    def rows(self, texts: TextInput, evidence: Bytes | None = None) -> RowSource:
        return self._of_fields(Vectorizer.rows, list(self.batch(texts).parts.values()), evidence)

    def corpus_rows(self, corpus: AnyTokenized, evidence: Bytes | None = None) -> RowSource:
        return self._of_fields(Vectorizer.corpus_rows, corpus.parts, evidence)

    def _of_fields(
        self, read: Callable[..., RowSource], fields: Sequence[Sized], evidence: Bytes | None
    ) -> Rows:
        found = np.zeros((len(fields), len(fields[0])), np.uint8)
        rows = _side_by_side(list(map(read, self.parts_.values(), fields, found)))
        if evidence is not None:
            evidence[:] = of_fields(found)
        return rows

    def _take(self, parts: list[Vectorizer]) -> None:
        self.parts_ = dict(zip(self.fields, parts, strict=True))
        self.fields_, self.n_texts_ = list(self.fields), parts[0].n_texts_

    def _plain(self) -> Vectorizer:
        return Vectorizer(**common_params(self))

    def fitted_state(self) -> StateDict:
        return {"parts": list(self.parts_.values())}

    def restore_fitted(self, state: State) -> None:
        parts = state.items("parts", Vectorizer)
        are_plain = all(type(part) is Vectorizer and part.is_fitted for part in parts)
        names = {field for field in self.fields if isinstance(field, str)}
        state.require(parts and are_plain and len(parts) == len(names), "a field has no terms")
        self._take(parts)


def common_params(vectorizer: BaseVectorizer) -> Params:
    """The parameters that every vectorizer has."""
    return {name: getattr(vectorizer, name) for name in Vectorizer.default_params()}


def _side_by_side(sources: list[RowSource]) -> Rows:
    n_parts, n_rows, parts, width = len(sources), len(sources[0]), [], 0
    for rows in map(collect, sources):
        parts.append(Rows(rows.indptr, rows.indices + width, rows.data, width + rows.n_terms))
        width += rows.n_terms
    woven = stack(parts).take(np.arange(n_parts * n_rows).reshape(n_parts, n_rows).T.ravel())
    return Rows(woven.indptr[::n_parts].copy(), woven.indices, woven.data, width)
