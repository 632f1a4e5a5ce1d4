"""One session of labelling: a pool, its active learner, and the files that keep the answers."""

from collections import Counter
from collections.abc import Iterable, Sequence

from fasttextcat._base.arrays import Label, Labels
from fasttextcat.errors import InputError
from fasttextcat.io.spellings import known_spelling
from fasttextcat.labeling.active import ActiveLearner
from fasttextcat.labeling.journal import Journal
from fasttextcat.labeling.strategies import Strategy
from fasttextcat.learners.adapters.scikit_learn import AnyLearner

_ANSWERS_BETWEEN_CHECKS = 10


class Session:
    """Asks for the label of one text after another. Equal texts are asked once.

    Parameters
    ----------
    texts : sequence of str
        The pool.
    ids : sequence
        An identifier for each text, to be saved with its answer.
    answers, skips : Journal
        The files of labelled and of skipped texts. What they hold is the start.
    classes : sequence of str, default=()
        The first classes, in the order of their keys.
    multilabel : bool, default=False
        Whether an answer is a list of labels. It is anyway if `answers` holds lists.
    learner, strategy, keywords
        As for `ActiveLearner`.

    Attributes
    ----------
    texts : list of str
        The pool's distinct texts, and then any other labelled ones.
    row : int or None
        The position of the text to answer; None when none is left.
    classes, ranked : list
        All classes: in the order of their coming, and likeliest first for `row`.
    suggested : list
        The model's answer for `row`. It is empty without a model, and has at most one label
        unless `multilabel`.
    sizes : Counter
        The labelled texts of each class.
    n_labelled, n_skipped : int
    has_settled : bool
        Whether new labels have stopped changing the model.
    multilabel : bool
    learner : ActiveLearner
    """

    def __init__(
        self,
        texts: Sequence[str],
        ids: Sequence[object],
        answers: Journal,
        skips: Journal,
        classes: Sequence[str] = (),
        multilabel: bool = False,
        *,
        learner: AnyLearner = None,
        strategy: Strategy = "margin",
        keywords: Iterable[str] | None = None,
    ) -> None:
        if multilabel and answers.multilabel is False:
            raise InputError(f"{answers.path} holds single labels, not lists. Choose another file.")
        self.multilabel = multilabel or bool(answers.multilabel)
        self._answers, self._skips = answers, skips
        self._ids: dict[str, object] = {}
        for text, identity in zip(texts, ids, strict=True):
            if text.strip():
                self._ids.setdefault(text, identity)
        if not self._ids:
            raise InputError("The pool holds no text. Choose the text column with --text.")
        answered = zip(self._as_in_pool(answers.texts), answers.labels, strict=True)
        known = {text: label for text, label in answered if label is not None}
        self.texts = list(self._ids | known)  # labels from another pool teach too
        rows = {text: row for row, text in enumerate(self.texts)}
        self.sizes = Counter(x for label in known.values() for x in self._members(label))
        given: list[Labels] = []
        for name in classes:
            given.append(known_spelling(name, [*self.sizes, *given]))
        self.classes = [x for x in dict.fromkeys([*given, *self.sizes]) if x is not None]
        self.learner = ActiveLearner(self.texts, learner, strategy=strategy, keywords=keywords)
        self.learner.teach([rows[text] for text in known], list(known.values()))
        skipped = [rows[text] for text in (rows.keys() - known).intersection(skips.texts)]
        self.learner.skip(skipped)
        self.n_labelled, self.n_skipped = len(known), len(skipped)
        self._history: list[tuple[int, Labels, bool]] = []  # the label is None for a skip
        self._check_settled()
        self._advance()

    def class_scores(self, row: int) -> dict[Label, float]:
        """Rank the classes for a text. Override this to rank them in another way.

        Parameters
        ----------
        row : int
            A position in `texts`.

        Returns
        -------
        dict
            The score of each class that can be ranked, likeliest first. Of several labels, those
            above 0 are suggested.
        """
        return self.learner.class_scores(row)

    def answer(self, label: Labels) -> None:
        """Save the answer for `row`, and move on.

        Parameters
        ----------
        label : label, or list of labels if `multilabel`
        """
        self.learner.teach([self._record(self._answers, label)], [label])
        self.sizes.update(self._members(label))
        self.n_labelled += 1
        if self.n_labelled % _ANSWERS_BETWEEN_CHECKS == 0:
            self._check_settled()
        self._advance()

    def skip(self) -> None:
        """Pass `row` over for good, and move on."""
        self.learner.skip([self._record(self._skips, None)])
        self.n_skipped += 1
        self._advance()

    def undo(self) -> bool:
        """Take back the last answer or skip of this session, and return to its text.

        Returns
        -------
        bool
            Whether there was one.
        """
        if not self._history:
            return False
        row, label, self.has_settled = self._history.pop()
        (self._skips if label is None else self._answers).take_back()
        self.learner.forget([row])
        if label is None:
            self.n_skipped -= 1
        else:
            self.n_labelled -= 1
            self.sizes.subtract(self._members(label))
        self._show(row)
        return True

    def class_named(self, name: str) -> Label:
        """Find the class that a typed name stands for. An unknown name makes a new one.

        Parameters
        ----------
        name : str

        Returns
        -------
        label
            One of `classes`.
        """
        label: Labels = known_spelling(name, self.classes)
        if label not in self.classes:
            self.classes.append(label)
            self.ranked.append(label)
        return label

    def _as_in_pool(self, texts: list[str]) -> list[str]:
        """A spreadsheet may have changed a text's spaces and line ends."""
        if all(text in self._ids for text in texts):
            return texts
        alike = {" ".join(text.split()): text for text in self._ids}
        return [x if x in self._ids else alike.get(" ".join(x.split()), x) for x in texts]

    def _record(self, journal: Journal, label: Labels) -> int:
        assert self.row is not None
        text = self.texts[self.row]
        journal.add(self._ids[text], text, label)
        self._history.append((self.row, label, self.has_settled))
        return self.row

    def _check_settled(self) -> None:
        self.has_settled = bool(self.learner.n_left) and self.learner.should_stop

    def _advance(self) -> None:
        self._show(next(iter(self.learner.query(1).tolist()), None))

    def _show(self, row: int | None) -> None:
        self.row = row
        scores = {} if row is None else self.class_scores(row)
        self.classes += [label for label in scores if label not in self.classes]
        self.ranked = list(dict.fromkeys([*scores, *self.classes]))
        self.suggested = list(scores)[:1]
        if self.multilabel:
            # Few labels give low scores, so "none" is suggested only once it has been an answer.
            chosen = [label for label, score in scores.items() if score > 0]
            if chosen or [] in self.learner.labels.values():
                self.suggested = chosen

    def _members(self, label: Labels) -> list[Label]:
        return label if self.multilabel else [label]
