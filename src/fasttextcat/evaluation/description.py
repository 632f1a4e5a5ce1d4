"""What a fitted model holds: its parameters, its size and the terms that speak for each class."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array
from fasttextcat._base.parameters import check_integer
from fasttextcat._core.sparse.rows import Rows
from fasttextcat.classifier import TextClassifier
from fasttextcat.errors import InputError
from fasttextcat.features.fields import FieldVectorizer
from fasttextcat.learners.base.classifier import Classifier
from fasttextcat.learners.base.learner import Learner
from fasttextcat.multiclass.wrapper import Wrapper

# A learner with no table of weights is asked about so many terms. Common terms come first.
_TERMS_TRIED = 5000


class StrongTerm(NamedTuple):
    term: str | int  # a bare learner knows only its columns
    strength: float


@dataclass(frozen=True)
class Description:
    learner: str
    settings: dict[str, Any]  # as for `set_params`, with the defaults filled in
    classes: list[Any]
    multilabel: bool
    n_features: int
    n_texts: int | None  # None for a bare learner
    strongest_terms: dict[Any, list[StrongTerm]]  # by class, the strongest first

    def to_dict(self) -> dict[str, Any]:
        """The same for JSON, whose keys cannot be labels of any type."""
        by_class = [
            {"label": label, "terms": [term._asdict() for term in terms]}
            for label, terms in self.strongest_terms.items()
        ]
        return vars(self) | {"strongest_terms": by_class}


def describe(model: Any, n_terms: int = 10, labels: Iterable[Any] | None = None) -> Description:
    """A fitted model's parameters, and up to `n_terms` terms for each class, or for these `labels`.

    A term's strength is its weight in the class's score. For a learner with no such weights, it
    is how much higher the term alone scores than an empty text.
    """
    if not isinstance(model, Classifier):
        raise InputError(f"describe takes a fasttextcat classifier, not a {type(model).__name__}.")
    model.require_fitted()
    check_integer("n_terms", n_terms, 0)
    classes = model.classes_.tolist()
    chosen = classes if labels is None else list(labels)
    codes = {label: code for code, label in enumerate(classes)}
    if unknown := [label for label in chosen if label not in codes]:
        raise InputError(f"{unknown[0]!r} is not one of the model's classes: {classes!r:.300}")
    vectorizer = model.vectorizer_ if isinstance(model, TextClassifier) else None
    learner: Any = model.learner_ if isinstance(model, TextClassifier) else model
    # Subwords, in the last columns, are left out: they count toward their words.
    n_columns = learner.n_features_in_
    if vectorizer is not None and not isinstance(vectorizer, FieldVectorizer):
        n_columns = vectorizer.map_.vocabulary.n_columns
    strongest: dict[Any, list[StrongTerm]] = {}
    if n_terms:
        strengths_for = _strengths(learner, n_columns)
        shares_output = learner.n_outputs_ < len(classes)
        for label in chosen:
            strengths = strengths_for(0 if shares_output else codes[label])
            strengths = -strengths if shares_output and codes[label] == 0 else strengths
            best = _largest(strengths, n_terms)
            names = best.tolist() if vectorizer is None else vectorizer.map_.names(best)
            strongest[label] = list(map(StrongTerm, names, strengths[best].tolist()))
    return Description(
        type(learner).__name__,
        _params(model),
        classes,
        model.multilabel_,
        learner.n_features_in_,
        None if vectorizer is None else vectorizer.n_texts_,
        strongest,
    )


def _params(model: Classifier) -> dict[str, Any]:
    params = model.get_params()
    if isinstance(model, TextClassifier):
        for name, part in ("learner", model.learner_), ("vectorizer", model.vectorizer_):
            params.pop(name, None)
            params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
    return {
        name: type(value).__name__ if hasattr(value, "get_params") else value
        for name, value in params.items()
        if not name.endswith("n_jobs")
    }


def _strengths(learner: Learner, n_columns: int) -> Callable[[int], Array]:
    """For an output, the strength of each of the first terms."""
    if (weights := learner._linear_weights()) is not None:
        return lambda output: weights.column(output)[:n_columns]
    terms = np.arange(min(n_columns, _TERMS_TRIED), dtype=np.int32)
    starts = np.append(0, np.arange(len(terms) + 1))  # an empty row, then a row for each term
    rows = Rows(starts, terms, np.ones(len(terms), np.float32), learner.n_features_in_)
    if isinstance(learner, Wrapper):  # its own scores may move in steps, as Hamming distances do
        inner, mixture = learner._outputs(rows), learner._mixture
        if mixture(inner[:1], 0) is not None:
            gains = inner[1:] - inner[0]
            return lambda output: gains @ np.asarray(mixture(inner[:1], output), np.float32)
    scores = learner._scores(rows)
    return lambda output: scores[1:, output] - scores[0, output]


def _largest(strengths: Array, n: int) -> Array:
    """The positions of the n largest positive values; of equal ones, the first."""
    least = np.partition(strengths, -n)[-n] if n < len(strengths) else 0
    places = np.flatnonzero((strengths >= least) & (strengths > 0))
    return places[np.argsort(-strengths[places], kind="stable")[:n]]
