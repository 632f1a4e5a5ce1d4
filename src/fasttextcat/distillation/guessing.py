"""Guesses the labels of unlabelled texts, from the teacher's vectors and the texts' own words.

1. A logistic head learns from the labelled texts and the classes' names, in both views at once.
2. Its probabilities may spread between neighbours (Zhou et al., 2004).
3. Each half of the texts teaches an SVM on the words, which votes on the other half. This brings in
   the words that only the unlabelled texts have, and never lets a guess confirm itself.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fasttextcat._base.arrays import Array, Floats, Mask
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.matrices import as_rows, at_unit_length, stack, true_cells
from fasttextcat._data.outputs import as_class_scores, log_softmax, top_scores
from fasttextcat._data.targets import Targets
from fasttextcat.distillation.neighbours import neighbour_graph
from fasttextcat.distillation.teacher import unit_rows
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.logistic import LogisticRegression
from fasttextcat.learners.stores.weights import DenseWeights
from fasttextcat.learners.svm import LinearSVM

_SHARPNESS = 3  # log-odds for each standard deviation of the scores
_HEAD_C, _VOTER_C = 30.0, 0.3
_FIRST_SPREAD, _LAST_SPREAD, _SPREAD_STEPS = 0.8, 0.5, 6  # the neighbours' share in each step
_GUESS_WEIGHT = 0.25  # of a sure guess, where a true label has 1
_EVENING = np.float32(0.65)  # not all the way, since a pool's classes may really be uneven
_BALANCING_STEPS, _JUDGES = 10, 3
_SAMPLED_VALUES, _SAMPLED_LABELS = 500_000, 1000


class Guesser:
    """For the texts at some `rows` of a corpus. `vectors` has theirs, and then the names'."""

    def __init__(
        self, rows: Array, texts: Sequence[str], names: Sequence[str], vectors: Floats
    ) -> None:
        from scipy import sparse

        self._rows, n_texts = rows, len(rows)
        # All of a pool's vectors lean one way, which says nothing of the classes.
        vectors = unit_rows(vectors - vectors[:n_texts].mean(axis=0))
        words = as_rows(Vectorizer.recommended(term_weight="idf").fit_transform([*texts, *names]))
        words = at_unit_length(words)
        views = sparse.csr_matrix(vectors), words.to_scipy()
        self._both = as_rows(sparse.hstack(views, "csr") * np.float32(0.5**0.5))
        self._vectors, self._words = vectors[:n_texts], words.slice(0, n_texts)
        self._graph = neighbour_graph(self._vectors)

    def beats_words(self, targets: Targets) -> bool:
        """Whether the labelled texts nearest by the teacher agree as often as those by words."""
        places = np.flatnonzero(targets.codes[self._rows] != UNLABELLED)
        if not len(places := places[:: len(places) // _SAMPLED_LABELS + 1]):
            return True
        marks = targets.take(self._rows[places]).membership().to_scipy()
        vectors, words = self._vectors[places], self._words.take(places).to_scipy()
        agree = (marks @ marks.T).toarray() > 0

        def agreement(cosines: Floats) -> int:
            np.fill_diagonal(cosines, -np.inf)
            return int(np.take_along_axis(agree, top_scores(cosines, _JUDGES)[0], 1).sum())

        return agreement(vectors @ vectors.T) >= agreement((words @ words.T).toarray())

    def guess(self, rows: Array, targets: Targets, spreads: bool) -> Targets:
        """The targets of these rows of the corpus, with guesses for the unlabelled ones.

        The labels of all other rows are unseen, so those can be held out.
        """
        is_known = np.isin(rows, self._rows)
        places = np.searchsorted(self._rows, rows[is_known])
        codes, weights = np.full(len(self._rows), UNLABELLED, np.int32), np.zeros(len(self._rows))
        codes[places], weights[places] = targets.codes[is_known], targets.sample_weight[is_known]
        lesson = _Lesson(replace(targets, codes=codes, sample_weight=weights, texts=None))
        beliefs = lesson.beliefs(self._head_scores(lesson))
        if spreads:
            beliefs = self._spread(lesson, beliefs, _FIRST_SPREAD)
        votes = self._votes(lesson.completed(beliefs), lesson.is_labelled)
        beliefs = lesson.beliefs(lesson.standard(lesson.scores(beliefs)) + lesson.standard(votes))
        if spreads:
            beliefs = self._spread(lesson, beliefs, _LAST_SPREAD)
        guessed = lesson.completed(beliefs)
        codes, weights = targets.codes.copy(), targets.sample_weight.copy()
        codes[is_known], weights[is_known] = guessed.codes[places], guessed.sample_weight[places]
        return replace(targets, codes=codes, sample_weight=weights, label_sets=guessed.label_sets)

    def _head_scores(self, lesson: "_Lesson") -> Floats:
        targets, n_texts = lesson.targets, len(self._rows)
        labelled, classes = np.flatnonzero(lesson.is_labelled), np.arange(targets.n_classes)
        examples = targets.take(labelled)
        examples = replace(
            examples,
            codes=np.r_[examples.codes, classes + targets.n_codes * targets.multilabel].astype(
                "i4"
            ),
            sample_weight=np.r_[examples.sample_weight, np.ones(len(classes))],
            label_sets=_more_sets(targets, np.eye(len(classes), dtype=bool)),
        )
        # Where some classes have only a name, the examples do not show how common each one is.
        is_partial = not (targets.multilabel or targets.class_totals().all())
        head = LogisticRegression(
            _HEAD_C,
            multi_class="multinomial",
            tol=0.03,
            fit_intercept=targets.multilabel,
            class_weight="balanced" if is_partial else None,
        ).trained(self._both.take(np.r_[labelled, n_texts + classes]), examples)
        return as_class_scores(head.score_rows(self._both.slice(0, n_texts)), len(classes))

    def _spread(self, lesson: "_Lesson", beliefs: Floats, share: float) -> Floats:
        own, no_bias = beliefs * np.float32(1 - share), np.zeros(beliefs.shape[1])
        for _ in range(_SPREAD_STEPS):
            beliefs = DenseWeights(beliefs, no_bias).scores(self._graph)
            beliefs *= np.float32(share)
            beliefs = lesson.with_truth(np.add(beliefs, own, out=beliefs))
        return beliefs

    def _votes(self, guessed: Targets, is_labelled: Mask) -> Floats:
        votes = np.empty((len(guessed), guessed.n_outputs), np.float32)
        voter = LinearSVM(_VOTER_C / _GUESS_WEIGHT, class_weight="auto", tol=0.1)
        for half in 0, 1:
            is_asked = np.arange(len(guessed)) % 2 == half
            weights = guessed.sample_weight * (is_labelled | ~is_asked)
            if not weights.any():
                return np.zeros((len(guessed), guessed.n_classes), np.float32)
            fitted = voter.trained(self._words, replace(guessed, sample_weight=weights))
            votes[is_asked] = fitted.score_rows(self._words.take(is_asked))
        return as_class_scores(votes, guessed.n_classes)


class _Lesson:
    """The labels of one fit, and how scores [text, class] become beliefs and then guesses."""

    def __init__(self, targets: Targets) -> None:
        self.targets, self.is_labelled = targets, targets.codes != UNLABELLED
        self._truth = targets.labelled().membership().to_dense()

    def standard(self, scores: Floats) -> Floats:
        scores = scores - scores.mean(axis=None if self.targets.multilabel else 1, keepdims=True)
        return scores / max(scores.std(), np.float32(1e-20))

    def beliefs(self, scores: Floats) -> Floats:
        log_odds = self.standard(scores) * np.float32(_SHARPNESS)
        if self.targets.multilabel:
            return self.with_truth(1 / (1 + np.exp((self._cut(log_odds) - log_odds).clip(-30, 30))))
        beliefs = np.exp(log_softmax(log_odds).clip(-30))
        return self.with_truth(beliefs if self._truth.any(axis=0).all() else _evened(beliefs))

    def scores(self, beliefs: Floats) -> Floats:
        return np.log(beliefs + np.float32(0.1 / self.targets.n_classes))

    def with_truth(self, beliefs: Floats) -> Floats:
        beliefs[self.is_labelled] = self._truth
        return beliefs

    def completed(self, beliefs: Floats) -> Targets:
        """A guess weighs less than a true label, and less still if it is unsure."""
        targets, is_open = self.targets, ~self.is_labelled
        codes, weights, label_sets = targets.codes.copy(), targets.sample_weight.copy(), None
        beliefs = beliefs[is_open]
        weights[is_open] *= _GUESS_WEIGHT
        if targets.multilabel:
            marks = beliefs > self._cut(beliefs)
            if self._truth.any(axis=1).all():
                marks[np.arange(len(marks)), beliefs.argmax(axis=1)] = True
            bits = np.packbits(marks, axis=1)
            _, firsts, numbers = np.unique(bits, True, True, axis=0)
            codes[is_open] = targets.n_codes + numbers.ravel()
            label_sets = _more_sets(targets, marks[firsts])
        else:
            codes[is_open] = beliefs.argmax(axis=1)
            weights[is_open] *= beliefs.max(axis=1)
        return replace(targets, codes=codes, sample_weight=weights, label_sets=label_sets)

    def _cut(self, values: Floats) -> np.float32:
        """The value above which texts get as many labels as the labelled ones have."""
        share = self._truth.mean() if len(self._truth) else 1 / self.targets.n_classes
        values = values[:: values.size // _SAMPLED_VALUES + 1]
        return np.float32(np.quantile(values, 1 - share)) if values.size else np.float32(0)


def _more_sets(targets: Targets, marks: Mask) -> Rows | None:
    return None if targets.label_sets is None else stack([targets.label_sets, true_cells(marks)])


def _evened(beliefs: Floats) -> Floats:
    """Toward classes of one size: a vague name, or a class with examples, would claim too many."""
    factors = np.ones(beliefs.shape[1], np.float32)
    for _ in range(_BALANCING_STEPS):
        shares = np.einsum("tc,t->c", beliefs, 1 / np.einsum("tc,c->t", beliefs, factors))
        factors = (shares.min() / shares).clip(1e-12)
    beliefs = beliefs * factors**_EVENING
    return beliefs / beliefs.sum(axis=1, keepdims=True)
