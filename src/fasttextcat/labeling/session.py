"""One session of labelling: a pool, its active learner, and the files that keep the answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fasttextcat._base.arrays import Label, Labels
from fasttextcat.errors import InputError
from fasttextcat.io.spellings import known_spelling
from fasttextcat.labeling.active import ActiveLearner
from fasttextcat.labeling.journal import Journal

_ANSWERS_BETWEEN_CHECKS = 10


class Session:
    """`row` is the text to answer, or None when none is left. Equal texts are asked once."""

    def __init__(
        self,
        texts: Sequence[str],
        ids: Sequence[object],
        answers: Journal,
        skips: Journal,
        classes: Sequence[str] = (),
        multilabel: bool = False,
        **learning: Any,
    ) -> None:
        if multilabel and answers.multilabel is False:
            raise InputError(f"{answers.path} has one label a text. Choose another file.")
        self.multilabel = multilabel or bool(answers.multilabel)
        self._answers, self._skips = answers, skips
        self._ids: dict[str, object] = {}
        for text, identity in zip(texts, ids, strict=True):
            if text.strip():
                self._ids.setdefault(text, identity)
        if not self._ids:
            raise InputError("The pool holds no text. Choose the text column with --text.")
        answered = zip(answers.texts, answers.labels, strict=True)
        known = {text: label for text, label in answered if label is not None}
        self.texts = list(self._ids | known)  # labels from another pool teach too
        rows = {text: row for row, text in enumerate(self.texts)}
        self.sizes = Counter(x for label in known.values() for x in self._members(label))
        given: list[Labels] = []
        for name in classes:
            given.append(known_spelling(name, [*self.sizes, *given]))
        self.classes = [x for x in dict.fromkeys([*given, *self.sizes]) if x is not None]
        self.learner = ActiveLearner(self.texts, **learning)
        self.learner.teach([rows[text] for text in known], list(known.values()))
        skipped = [rows[text] for text in (rows.keys() - known).intersection(skips.texts)]
        self.learner.skip(skipped)
        self.n_labelled, self.n_skipped = len(known), len(skipped)
        self._history: list[tuple[int, Labels]] = []  # the label is None for a skip
        self.has_settled = False
        self.row: int | None = None
        self._advance()

    def answer(self, label: Labels) -> None:
        self.learner.teach([self._record(self._answers, label)], [label])
        self.sizes.update(self._members(label))
        self.n_labelled += 1
        if self.n_labelled % _ANSWERS_BETWEEN_CHECKS == 0:
            self.has_settled = self.learner.should_stop
        self._advance()

    def skip(self) -> None:
        self.learner.skip([self._record(self._skips, None)])
        self.n_skipped += 1
        self._advance()

    def undo(self) -> bool:
        """Returns to the last text of this session, if there is one."""
        if not self._history:
            return False
        self.row, label = self._history.pop()
        (self._skips if label is None else self._answers).take_back()
        self.learner.forget([self.row])
        if label is None:
            self.n_skipped -= 1
        else:
            self.n_labelled -= 1
            self.sizes.subtract(self._members(label))
        return True

    def class_named(self, name: str) -> Label:
        """The class that a typed name stands for. An unknown name makes a new one."""
        label: Labels = known_spelling(name, self.classes)
        if label not in self.classes:
            self.classes.append(label)
        return label

    def _record(self, journal: Journal, label: Labels) -> int:
        assert self.row is not None
        text = self.texts[self.row]
        journal.add(self._ids[text], text, label)
        self._history.append((self.row, label))
        return self.row

    def _advance(self) -> None:
        self.row = next(iter(self.learner.query(1).tolist()), None)

    def _members(self, label: Labels) -> list[Label]:
        return label if self.multilabel else [label]
