"""What a fitted model holds: its parameters, its size and the terms that speak for each class."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Json, Label
from fasttextcat._base.display import Block, Folded, Heading, Hint, Table, counted
from fasttextcat._base.estimator import Params, has_params
from fasttextcat._base.parameters import check_integer
from fasttextcat._data.labels import code_of
from fasttextcat._data.outputs import signed_output
from fasttextcat.decisions.record import HeldOutScore
from fasttextcat.errors import InputError
from fasttextcat.evaluation.rendering.shown import Shown
from fasttextcat.evaluation.rendering.wording import held_out_summary
from fasttextcat.pipeline.model import Model, pipeline_of

if TYPE_CHECKING:
    import pandas as pd

CLASSES_SHOWN = 50


class StrongTerm(NamedTuple):
    """A term that speaks for a class.

    Attributes
    ----------
    term : str or int
        The term, or for a bare learner the number of its column.
    strength : float
        Its weight in the class's score. For a learner with no such weights, how much higher the
        term alone scores than an empty text.
    """

    term: str | int
    strength: float


@dataclass(frozen=True)
class Description(Shown):
    """What a fitted model holds, as `describe` returns it. `print` and notebooks show tables.

    Attributes
    ----------
    learner : str
        The name of the learner's class.
    settings : dict
        The parameters, named as for `set_params`, with the defaults filled in.
    classes : list
        All the model's classes.
    multilabel : bool
        Whether a text may have several labels.
    n_features : int
        The number of features that the learner reads.
    n_texts : int or None
        The number of training texts. None for a bare learner.
    strongest_terms : dict of label to list of StrongTerm
        The terms that speak most for each class, the strongest first.
    held_out_score : HeldOutScore or None
        The accuracy, or for multi-label data the micro F1, on the texts that `fit` held out.
    """

    learner: str
    settings: Params
    classes: list[Label]
    multilabel: bool
    n_features: int
    n_texts: int | None
    strongest_terms: dict[Label, list[StrongTerm]]
    held_out_score: HeldOutScore | None = None

    def to_frame(self) -> "pd.DataFrame":
        """Return the strongest terms as a table. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each term of each class, with the columns `label`, `term` and `strength`.
        """
        import pandas as pd

        rows = [(label, *term) for label, terms in self.strongest_terms.items() for term in terms]
        return pd.DataFrame(rows, columns=["label", *StrongTerm._fields])

    def __blocks__(self) -> list[Block]:
        blocks: list[Block] = [Heading(self.learner)]
        blocks += [f"{name}: {value}" for name, value in facts_of(self).items()]
        settings = [f"{part}: {line}" for part, line in settings_by_part(self).items()]
        blocks.append(Folded("Parameters", settings))
        rows = [[str(label), terms] for label, terms in terms_by_class(self).items()]
        if rows:
            blocks.append(Table(["Class", "Strongest terms"], rows[:CLASSES_SHOWN], 2))
        if len(rows) > CLASSES_SHOWN:
            blocks.append(Hint(f"The first {CLASSES_SHOWN} classes. to_frame() has them all."))
        return blocks

    def to_dict(self) -> Json:
        """Return the attributes as plain values, for `json.dumps`.

        Returns
        -------
        dict
            In it, `strongest_terms` is a list, each item with a `label` and its `terms`.
        """
        by_class = [
            {"label": label, "terms": [term._asdict() for term in terms]}
            for label, terms in self.strongest_terms.items()
        ]
        return vars(self) | {
            "strongest_terms": by_class,
            **({"held_out_score": self.held_out_score._asdict()} if self.held_out_score else {}),
        }


def describe(model: Model, n_terms: int = 10, labels: Iterable[Label] | None = None) -> Description:
    """Describe a fitted model: its parameters, its size and the terms that speak for each class.

    Parameters
    ----------
    model : TextClassifier, FastTextModel, Rules or Learner
        A fitted model.
    n_terms : int, default=10
        The most terms to list for a class.
    labels : iterable, optional
        The classes whose terms to list. By default, all.

    Returns
    -------
    Description

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> model = ftc.TextClassifier().fit(["refund", "parcel"] * 5, ["billing", "shipping"] * 5)
    >>> ftc.describe(model).strongest_terms["billing"][0].term
    'refund'
    """
    if not isinstance(model, Model):
        raise InputError(f"describe takes a fasttextcat classifier, not a {type(model).__name__}.")
    pipeline = pipeline_of(model)
    check_integer("n_terms", n_terms, 0)
    scorer, features, classes = pipeline.scorer, pipeline.features, pipeline.classes
    codes = {label: code for code, label in enumerate(classes.tolist())}
    chosen = codes if labels is None else {x: codes.get(x) or code_of(x, classes) for x in labels}
    strongest: dict[Label, list[StrongTerm]] = {}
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


def facts_of(description: Description) -> dict[str, str]:
    """The model's size and quality in words, each under its title."""
    kind = ", multi-label" if description.multilabel else ""
    facts = {
        "Classes": f"{len(description.classes):,}{kind}",
        "Features": f"{description.n_features:,}",
    }
    if description.n_texts is not None:
        facts["Trained on"] = counted(description.n_texts, "text")
    if description.held_out_score is not None:
        facts["Held out"] = held_out_summary(description.held_out_score, description.multilabel)
    return facts


def terms_by_class(description: Description) -> dict[Label, str]:
    """A line of terms for each class."""
    by_class = description.strongest_terms.items()
    return {label: ", ".join(_apart(str(one.term)) for one in terms) for label, terms in by_class}


def _apart(term: str) -> str:
    """Quotes keep a term with punctuation apart from the commas between the terms."""
    return f'"{term}"' if "," in term or not any(map(str.isalnum, term)) else term


def settings_by_part(description: Description) -> dict[str, str]:
    """A line for each part of the model, with values as `--set` takes them."""
    parts: dict[str, list[str]] = defaultdict(list)
    parts["Learner"].append(description.learner)
    own = "Learner" if description.n_texts is None else "Classifier"
    for path, value in description.settings.items():
        part, _, name = path.partition("__")
        if part not in ("learner", "vectorizer") or own == "Learner":
            part, name = own, path
        shown = value if isinstance(value, str) else "".join(repr(value).split())
        shown = shown if len(shown) <= 60 else f"{shown[:60]}..."
        parts[part.capitalize()].append(f"{name.replace('__', '.')}={shown}")
    return {part: " ".join(params) for part, params in parts.items()}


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
