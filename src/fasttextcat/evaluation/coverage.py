"""What a model answers when it may abstain, and how often that is right."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Json, Label, MinProbability
from fasttextcat.decisions.answers import ANSWERED, Answers
from fasttextcat.metrics.label_matrix import LabelMatrix
from fasttextcat.pipeline.truth import record_of


class ClassCoverage(NamedTuple):
    """One class's figures when the model may abstain.

    Attributes
    ----------
    label : str, int, float or bool
        The class.
    share_answered : float or None
        The share of its true texts that got any answer. None if it has no true texts.
    precision : float or None
        The share of the answers naming it that are right. None if there are none.
    n_answers : int
        The number of answers that name it.
    """

    label: Label
    share_answered: float | None
    precision: float | None
    n_answers: int


class Coverage(NamedTuple):
    """The figures of `classify`, which abstains where `predict` would guess.

    Attributes
    ----------
    min_probability : float or dict
        The threshold that was measured, or one for each class.
    n_answered : int
        The number of texts that got an answer.
    share_answered : float
        Their share of all the texts.
    precision : float or None
        The share of the labels given that are right. None if none was given.
    per_class : list of ClassCoverage
        The same for each class.
    """

    min_probability: MinProbability
    n_answered: int
    share_answered: float
    precision: float | None
    per_class: list[ClassCoverage]

    def to_dict(self) -> Json:
        """Return the attributes as plain values, for `json.dumps`.

        Returns
        -------
        dict
            In it, a threshold for each class is a list of `label` and `min_probability`.
        """
        least: object = self.min_probability
        if isinstance(least, Mapping):  # the keys of JSON cannot be labels of any type
            least = [{"label": label, "min_probability": x} for label, x in least.items()]
        per_class = [figures._asdict() for figures in self.per_class]
        return self._asdict() | {"min_probability": least, "per_class": per_class}


def coverage_of(
    answers: Answers, truth: LabelMatrix, least: MinProbability, separator: str | None
) -> Coverage:
    record = record_of(answers, truth, np.ones(len(truth)), separator)
    truth, is_answered = truth.over(answers.labels), answers.reasons == ANSWERED
    codes, n_classes = answers.given()[1], len(truth.classes)
    columns = (
        truth.classes,
        is_answered @ truth.marks,
        truth.marks.sum(axis=0),
        np.bincount(codes[record.right], minlength=n_classes),
        np.bincount(codes, minlength=n_classes),
    )
    rows = zip(*(column.tolist() for column in columns), strict=True)
    per_class = [
        ClassCoverage(label, _share(answered, true), _share(right, given), given)
        for label, answered, true, right, given in rows
        if true or given
    ]
    n_answered, precision = int(is_answered.sum()), _share(int(record.right.sum()), len(codes))
    return Coverage(least, n_answered, n_answered / len(truth), precision, per_class)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
