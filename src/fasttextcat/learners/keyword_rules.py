"""A user's keyword rules as linear weights."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Array, Label
from fasttextcat._base.estimator import Params
from fasttextcat._base.parameters import check_number
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.labels import encode_labels, is_missing
from fasttextcat._data.outputs import as_outputs
from fasttextcat._data.targets import Targets
from fasttextcat.errors import InputError
from fasttextcat.features.keywords import KeywordVectorizer
from fasttextcat.learners.base.linear import TrainedLinearLearner
from fasttextcat.learners.base.traits import TFIDF, FitContext, Traits
from fasttextcat.learners.stores.weights import DenseWeights

_EXAMPLE = "{'billing': ['invoice', 'credit card'], 'delivery': {'parcel': 2, 'late': 1}}"

Keywords = Mapping[Any, Iterable[str] | Mapping[str, float]]  # by class


class KeywordRules(TrainedLinearLearner, stored_as="KeywordRules"):
    """The learner inside `Rules`. A class scores the weights of its keywords that a text holds."""

    def __init__(
        self, rules: Keywords, default: Label | None = None, *, n_jobs: int | None = None
    ) -> None:
        self.rules = rules
        self.default = default
        self.n_jobs = n_jobs

    def learn(self, rows: Rows, targets: Targets, context: FitContext) -> None:
        vectorizer, given = context.vectorizer, context.targets
        if given is None or not isinstance(vectorizer, KeywordVectorizer):
            raise InputError("Rules read texts, not a matrix. Use TextClassifier(learner=...).")
        labels, _, weights = zip(*self._entries(), strict=True)
        codes = {label: code for code, label in enumerate(given.classes.tolist())}
        if unknown := [label for label in self.traits.classes if label not in codes]:
            raise InputError(
                f"The rules name {unknown[0]!r}, which no text has as its label. Drop that "
                "class from them, or measure the rules on their own with evaluate."
            )
        table = np.zeros((rows.n_terms, len(codes)), np.float32)
        owners = np.array([codes[label] for label in labels])
        np.maximum.at(table, (vectorizer.keyword_columns(), owners), weights)
        bias = np.zeros(len(codes), np.float32)
        if given.multilabel:
            bias -= min(weights) / 2
        else:
            bias[self._fallback(codes, given)] = min(weights) / 1024  # it only breaks ties
        if targets.classes is not given.classes:
            mixture = _mixture(given, targets)
            table, bias = table @ mixture, bias @ mixture
        self.weights_ = DenseWeights(*(as_outputs(x, targets.n_outputs) for x in (table, bias)))

    def _fallback(self, codes: dict[Label, int], targets: Targets) -> int:
        if self.default is not None:
            return codes[self.default]
        totals = targets.class_totals()
        return int(totals.argmax()) if totals.any() else codes[next(iter(self.rules))]

    def _entries(self) -> list[tuple[Label, str, float]]:
        """Each keyword with its class and its weight."""
        entries = []
        for label, keywords in self.rules.items():
            listed = [keywords] if isinstance(keywords, str) else keywords
            if not isinstance(listed, Iterable) or iter(listed) is listed:
                raise InputError(f"The keywords of {label!r} are not a list or a dict: {_EXAMPLE}")
            for keyword in listed:
                if not isinstance(keyword, str):
                    raise InputError(f"The keyword {keyword!r:.80} of {label!r} is not a string.")
                weight = listed[keyword] if isinstance(listed, Mapping) else 1.0
                check_number(f"The weight of {keyword!r}", weight, 1e-3, 1e3)
                entries.append((label, keyword, float(weight)))
        return entries

    @property
    def traits(self) -> Traits:
        return Traits(
            multilabel=True,
            unlabelled=True,
            features=TFIDF,
            fixed_features=True,
            keywords=tuple(entry[1] for entry in self._entries()),
            classes=(*self.rules, *([] if self.default is None else [self.default])),
        )

    def check_params(self) -> None:
        if not isinstance(self.rules, Mapping) or not self._entries():
            raise InputError(f"rules must give keywords for each class, as in {_EXAMPLE}.")
        if any(map(is_missing, classes := list(self.traits.classes))):
            raise InputError("Each rule needs a class, which cannot be None or NaN.")
        encode_labels(classes)

    def stored_params(self) -> Params:
        return super().stored_params() | {"rules": storable(self.rules)}


def storable(rules: object) -> object:
    """A model file holds a set or an array of keywords as a list."""
    if not isinstance(rules, Mapping):
        return rules
    return {
        label: own if isinstance(own, str | list | tuple | dict) else sorted(map(str, own))
        for label, own in rules.items()
    }


def _mixture(given: Targets, asked: Targets) -> Array:
    """[class, output]: how a wrapper's outputs, such as bits or parents, stand to the classes."""
    if asked.are_codewords:
        assert asked.label_sets is not None
        return 2 * asked.label_sets.to_dense() - 1
    members = csr.transpose(given.membership())
    together = csr.multiply(members, asked.membership()).to_dense()
    return ((together > 0) & (together == np.diff(members.indptr)[:, None])).astype(np.float32)
