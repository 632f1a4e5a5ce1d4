"""A session of labelling in which a teacher suggests the labels, even before there are any."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fasttextcat._base.arrays import Label
from fasttextcat.classifier import TextClassifier
from fasttextcat.distillation.distilling import distill
from fasttextcat.distillation.teacher import AnyTeacher, Teacher, as_phrase, unit_rows
from fasttextcat.io.spellings import known_spelling
from fasttextcat.labeling.session import Session

_TEXTS_FOR_THE_MEAN = 64
_EXAMPLES_A_CLASS = 20  # the latest, so that a large file of labels does not hold up the start


class TaughtSession(Session):
    """Ranks each class by the cosine of a text to the mean of the class's name and examples.

    Only the texts that are shown or labelled get encoded, so the first appears in seconds.
    """

    def __init__(
        self,
        teacher: AnyTeacher,
        descriptions: Mapping[str, str],
        texts: Sequence[str],
        *arguments: Any,
        **keywords: Any,
    ) -> None:
        self._teacher, self._descriptions = Teacher.of(teacher, texts), descriptions
        self._sample = texts[:: len(texts) // _TEXTS_FOR_THE_MEAN + 1]
        super().__init__(texts, *arguments, **keywords)

    def class_scores(self, row: int) -> dict[Label, float]:
        if not self.classes:
            return {}
        members = {x: [text or as_phrase(str(x))] for x, text in self._described().items()}
        for other, label in reversed(self.learner.labels.items()):
            for one in self._members(label):
                if one in members and len(members[one]) <= _EXAMPLES_A_CLASS:
                    members[one].append(self.texts[other])
        mean, sizes = self._teacher(self._sample).mean(axis=0), list(map(len, members.values()))
        texts = [text for own in members.values() for text in own]
        vectors = unit_rows(self._teacher([*texts, self.texts[row]]) - mean)
        cosines = unit_rows(np.add.reduceat(vectors[:-1], np.cumsum(sizes) - sizes)) @ vectors[-1]
        order = np.argsort(-cosines, kind="stable").tolist()
        runner_up = cosines[order[1]] if len(order) > 1 else 0
        return {self.classes[code]: float(cosines[code] - runner_up) for code in order}

    def distilled(self, model: TextClassifier) -> TextClassifier:
        """A model like this one, from the labels so far and the rest of the pool."""
        labels = list(map(self.learner.labels.get, range(len(self.texts))))
        return distill(self.texts, labels, self._described(), self._teacher, model=model)

    def _described(self) -> dict[Label, str]:
        given = {known_spelling(x, self.classes): text for x, text in self._descriptions.items()}
        return {label: given.get(label, "") for label in self.classes}
