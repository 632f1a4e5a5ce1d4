"""What a fitted model holds: its parameters, its size and the terms that speak for each class."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Json, Label, Labels
from fasttextcat._base.estimator import Params, has_params
from fasttextcat._base.parameters import check_integer
from fasttextcat._data.labels import code_of
from fasttextcat._data.outputs import signed_output
from fasttextcat.decisions.record import HeldOutScore
from fasttextcat.errors import InputError
from fasttextcat.pipeline.model import Model, pipeline_of


class StrongTerm(NamedTuple):
    term: str | int  # a bare learner knows only its columns
    strength: float


@dataclass(frozen=True)
class Description:
    learner: str
    settings: Params  # as for `set_params`, with the defaults filled in
    classes: list[Labels]
    multilabel: bool
    n_features: int
    n_texts: int | None  # None for a bare learner
    strongest_terms: dict[Labels, list[StrongTerm]]  # by class, the strongest first
    held_out_score: HeldOutScore | None = None

    def to_dict(self) -> Json:
        """The same for JSON, whose keys cannot be labels of any type."""
        by_class = [
            {"label": label, "terms": [term._asdict() for term in terms]}
            for label, terms in self.strongest_terms.items()
        ]
        return vars(self) | {
            "strongest_terms": by_class,
            **({"held_out_score": self.held_out_score._asdict()} if self.held_out_score else {}),
        }


def describe(model: Model, n_terms: int = 10, labels: Iterable[Label] | None = None) -> Description:
    """A fitted model's parameters, and up to `n_terms` terms for each class, or for these `labels`.

    A term's strength is its weight in the class's score. For a learner with no such weights, it
    is how much higher the term alone scores than an empty text.
    """
    if not isinstance(model, Model):
        raise InputError(f"describe takes a fasttextcat classifier, not a {type(model).__name__}.")
    pipeline = pipeline_of(model)
    check_integer("n_terms", n_terms, 0)
    scorer, features, classes = pipeline.scorer, pipeline.features, pipeline.classes
    codes = {label: code for code, label in enumerate(classes.tolist())}
    chosen = codes if labels is None else {x: codes.get(x) or code_of(x, classes) for x in labels}
    strongest: dict[Labels, list[StrongTerm]] = {}
    if n_terms:
        strengths_for = scorer.term_strengths(features.n_whole_terms_)
        for label, code in chosen.items():
            output, sign = signed_output(code, len(classes), scorer.n_outputs_)
            best = _largest(strengths := sign * strengths_for(output), n_terms)
            names = features.term_names(best)
            strongest[label] = list(map(StrongTerm, names, strengths[best].tolist()))
    return Description(
        type(scorer).__name__,
        _params(model, {"learner": scorer, "vectorizer": features}),
        list(codes),
        pipeline.multilabel,
        scorer.n_features_in_,
        features.n_texts_,
        strongest,
        pipeline.rule.score,
    )


def _params(model: Model, parts: dict[str, object]) -> Params:
    """The model's parameters, with those of its fitted parts in place of what the user gave."""
    params = model.get_params()
    for name, part in parts.items():
        if part is not model and has_params(part):
            params.pop(name, None)
            params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
    return {
        name: type(value).__name__ if has_params(value) else value
        for name, value in params.items()
        if not name.endswith("n_jobs")
    }


def _largest(strengths: Array, n: int) -> Array:
    """The positions of the n largest positive values; of equal ones, the first."""
    least = np.partition(strengths, -n)[-n] if n < len(strengths) else 0
    places = np.flatnonzero((strengths >= least) & (strengths > 0))
    return places[np.argsort(-strengths[places], kind="stable")[:n]]
