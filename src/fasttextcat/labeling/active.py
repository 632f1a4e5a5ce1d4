"""Active learning: the model chooses the texts to label (Lewis and Gale, 1994)."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat import pickles
from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Label, Labels
from fasttextcat._base.estimator import clone
from fasttextcat._base.inputs import LabelsLike, LearnerLike, TextsLike
from fasttextcat._base.parameters import check_choice, check_integer, seed_of
from fasttextcat._data.labels import as_label_column
from fasttextcat._data.matrices import collect
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat._data.texts import TextInput
from fasttextcat.classifier import TextClassifier, as_classifier, fit_tokenized, trainer_for
from fasttextcat.errors import InputError, NotFittedError
from fasttextcat.features import recipe
from fasttextcat.features.fields import common_params
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.io import TextColumn
from fasttextcat.labeling import strategies
from fasttextcat.labeling.agreement import agreement
from fasttextcat.labeling.keywords import Keywords, Leads
from fasttextcat.labeling.pool import Pool, PoolBackend
from fasttextcat.labeling.strategies import STRATEGIES, Strategy, interleaved, lowest
from fasttextcat.learners.base.learner import Learner
from fasttextcat.pipeline.backend import on_rows

_WHOLE_POOL = 20_000  # a larger pool is scored in part, in most rounds
_ROUNDS_PER_SWEEP = 20
_LEAST_SLICE = 4000
_SHORTLIST = 1000
_STOP_SET = 3000  # the texts on which stability is measured
_STABLE = 0.98
_FEWEST_RECENT = 30


class ActiveLearner:
    """Asks for the labels that teach most: `query` some rows of the pool, `teach` their labels.

    It can be pickled, and then goes on with the same queries. The pickle holds the pool's texts.

    Parameters
    ----------
    texts : iterable of str, or a data frame
        The pool. A row is a position in it.
    learner : learner, TextClassifier or None, default=None
        The model that chooses and learns; None for the default one.
    vectorizer : Vectorizer or None, default=None
        The features; None to suit them to the pool.
    strategy : str, default="margin"
        Which texts come first. "margin": the smallest gap between the best two classes, or of
        several labels, the label nearest its boundary. "least_confident": the least likely best
        answer. "entropy": the most even probabilities. "both_sides": as "margin", with half of a
        batch from each side of the boundary. "relevance": the highest score for `relevant`.
        "random": any.
    keywords : list of str, dict of such lists by label, or None, default=None
        Words that find the first texts, which matters when a class is rare.
    relevant : label or None, default=None
        What "relevance" looks for; by default the second of two classes, or else any class.
    exhaustive : bool, default=False
        Whether each round scores all of a pool of over 20,000 texts, and not just a part.
    random_state : int or None, default=0
        The seed of the order of texts that are otherwise equal.
    n_jobs : int or None, default=None
        The most threads to use; None for the learner's own setting. It changes no result.

    Attributes
    ----------
    labels : dict
        The label of each row that has been taught.
    n_left : int
        The rows that are neither labelled nor skipped.
    model : TextClassifier
        A classifier of the labels so far.
    stability : float or None
        How little the latest labels changed the answers, up to 1.
    should_stop : bool
        Whether they have all but stopped changing them, or no row is left.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> pool = ["late parcel", "wrong invoice", "parcel lost", "invoice for a parcel"]
    >>> active = ftc.ActiveLearner(pool)
    >>> active.teach([0, 1], ["delivery", "billing"])
    >>> [pool[row] for row in active.query(1)]
    ['invoice for a parcel']
    >>> list(active.class_scores(2))
    ['delivery', 'billing']
    """

    _targets: Targets | None
    _model: TextClassifier | None
    _learner: Learner | None  # of the pool's admitted terms
    _scored: tuple[Array, Array, Array] | None  # places, their priorities, and their sides

    def __init__(
        self,
        texts: TextsLike,
        learner: LearnerLike | None = None,
        vectorizer: Vectorizer | None = None,
        *,
        strategy: Strategy = "margin",
        keywords: Keywords | None = None,
        relevant: Label | None = None,
        exhaustive: bool = False,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        check_choice("strategy", strategy, STRATEGIES)
        check_choice("exhaustive", exhaustive, (True, False))
        self.strategy, self.relevant, self.exhaustive = strategy, relevant, exhaustive
        self._template = as_classifier(learner)
        if vectorizer is not None:
            self._template.set_params(vectorizer=vectorizer)
        self.n_jobs = self._template.n_jobs = self._template.n_jobs if n_jobs is None else n_jobs
        self._texts, self._seed = _snapshot(texts), seed_of(random_state)
        self._trainer = trainer_for(self._template)
        features, traits = self._trainer.vectorizer, self._trainer.learner.traits
        with threads.thread_limit(self.n_jobs):
            self._corpus = corpus = features.tokenize(self._texts)
            # Pairs and subwords slow each round, and pay only where words are few.
            is_sparse = len(corpus) <= _WHOLE_POOL and recipe.subword_range(corpus)
            if self._template.vectorizer is None and not (is_sparse or traits.fixed_features):
                features = clone(features, ngram_range=(1, 1), subwords=None)
            self._pool = Pool(corpus, features, self._seed)
        if traits.fixed_features or traits.unlabelled or traits.fields or traits.keywords:
            self._pool.admit_all_terms()
        self._leads = None if keywords is None else Leads(self._pool, keywords)
        self._labels: dict[int, Labels] = {}
        self._skipped: set[int] = set()
        self._batches: list[Array] = []  # those that brought new terms, and so set their order
        self._shortlist, self._cursor, self._n_labels_at_sweep = np.empty(0, np.int64), 0, 0
        self._changed(None)

    @property
    def labels(self) -> dict[int, Labels]:
        """The label of each row that has been taught, in the order of teaching."""
        return dict(self._labels)

    @property
    def n_left(self) -> int:
        """The rows that are neither labelled nor skipped."""
        return int(np.count_nonzero(self._pool.is_open))

    def query(self, n_rows: int = 1) -> Array:
        """Choose the texts that are best labelled next.

        Parameters
        ----------
        n_rows : int, default=1
            How many. Fewer come only near the end of the pool.

        Returns
        -------
        ndarray of int
            Their positions in the pool, best first.
        """
        check_integer("n_rows", n_rows)
        n_rows = min(n_rows, len(self._pool))
        n_ranked = 3 * n_rows + 20  # some will be near copies
        with threads.thread_limit(self.n_jobs):
            if self.strategy == "random" or not self._can_learn:
                ranked = np.flatnonzero(self._pool.is_fresh)[:n_ranked]
            else:
                ranked = self._ranked(n_ranked)
        if self._leads is not None:
            found = [] if self._targets is None else self._targets.classes.tolist()
            ranked = np.r_[self._leads.open(found, self._can_learn), ranked]
        chosen = self._pool.unlike(ranked, n_rows)
        if len(chosen) < n_rows:
            chosen = self._pool.filled(chosen, n_rows)
        return self._pool.rows[chosen]

    def class_scores(self, row: int) -> dict[Label, float]:
        """Rank the classes for one text of the pool, by the model that chooses the queries.

        Parameters
        ----------
        row : int
            The text's position in the pool.

        Returns
        -------
        dict
            Each class's score, likeliest first; empty until two different answers are taught.
            Scores are not probabilities. Of several labels, those above 0 apply.
        """
        check_integer("row", row, 0, len(self._pool) - 1)
        if not self._can_learn:
            return {}
        with threads.thread_limit(self.n_jobs):
            learner = self._current_learner()
            [scores] = learner.score_rows(self._pool.narrowed(self._pool.places[[row]]))
        if len(scores) < len(learner.classes_):
            scores = np.r_[-scores, scores]
        order = np.argsort(-scores, kind="stable")
        return dict(zip(learner.classes_[order].tolist(), scores[order].tolist(), strict=True))

    def teach(self, rows: ArrayLike, labels: LabelsLike | Label) -> None:
        """Learn the labels of some rows. A row's second label replaces its first.

        Parameters
        ----------
        rows : int or array-like of int
            Positions in the pool, whether or not `query` chose them.
        labels : sequence
            A label, or a list of labels, for each row. New classes may come at any time.
        """
        rows, column = self._checked(rows), as_label_column(labels if np.ndim(rows) else [labels])
        if getattr(column, "ndim", 1) == 2:
            column = [np.flatnonzero(marks).tolist() for marks in column]
        if len(rows) != len(column):
            raise InputError(f"There are {len(rows):,} rows but {len(column):,} labels.")
        given = column.tolist() if isinstance(column, np.ndarray) else column
        copies = [list(x) if isinstance(x, list | set | np.ndarray) else x for x in given]
        self._take(self._labels | dict(zip(rows.tolist(), copies, strict=True)))
        self._admit(rows)
        self._pool.close(self._pool.places[rows])

    def skip(self, rows: ArrayLike) -> None:
        """Never ask for these rows again.

        Parameters
        ----------
        rows : int or array-like of int
            Positions in the pool.
        """
        rows = self._checked(rows)
        self._skipped.update(rows.tolist())
        self._pool.close(self._pool.places[rows])
        self._scored = None

    def forget(self, rows: ArrayLike) -> None:
        """Take back the labels or skips of these rows.

        Parameters
        ----------
        rows : int or array-like of int
            Positions in the pool.
        """
        dropped = set(self._checked(rows).tolist())
        self._take({row: label for row, label in self._labels.items() if row not in dropped})
        self._skipped -= dropped
        self._pool.reopen()
        self._pool.close(self._pool.places[[*self._labels, *self._skipped]])

    @property
    def model(self) -> TextClassifier:
        """A classifier of the labels so far. It is fitted when it is first asked for."""
        if self._targets is None or not self._can_learn:
            raise NotFittedError("There is no model yet. Teach examples of at least two classes.")
        if self._model is None:
            self._model = self._fitted_model(self._targets)
        return self._model

    @property
    def stability(self) -> float | None:
        """How little the latest tenth of the labels, at least 30, changed the answers on the pool.

        It is Cohen's kappa between the answers before and after, and says nothing of accuracy.
        None means that there are too few labels to tell.
        """
        n_earlier = len(self._labels) - max(len(self._labels) // 10, _FEWEST_RECENT)
        if self._targets is None or n_earlier < _FEWEST_RECENT:
            return None
        earlier = self._targets.take(np.arange(n_earlier))
        if len(np.unique(earlier.codes)) < 2:
            return None
        stop_set = self._pool.narrowed(np.arange(min(len(self._pool), _STOP_SET)))
        with threads.thread_limit(self.n_jobs):
            learners = self._trained(earlier), self._current_learner()
            before, after = (
                (one.score_rows(stop_set) > 0).ravel()
                if one.multilabel_
                else one.predict_codes(stop_set)
                for one in learners
            )
        return float(np.nan_to_num(agreement(before, after).cohen_kappa))

    @property
    def should_stop(self) -> bool:
        """Whether new labels have all but stopped changing the answers, or no row is left."""
        return not self.n_left or (self.stability or 0) >= _STABLE

    def __reduce__(self) -> tuple[object, ...]:
        """The pickle holds the arguments and what was done, in rows. All else is made again."""
        rows = self._pool.rows
        arguments = {
            "texts": list(self._texts) if isinstance(self._texts, TextColumn) else self._texts,
            "learner": self._template,
            "strategy": self.strategy,
            "keywords": self._leads and self._leads.words,
            "relevant": self.relevant,
            "exhaustive": self.exhaustive,
            "random_state": self._seed,
            "n_jobs": self.n_jobs,
        }
        state = {
            "arguments": arguments,
            "labels": self._labels,
            "skipped": sorted(self._skipped),
            "batches": [batch.tolist() for batch in self._batches],
            "shortlist": rows[self._shortlist],
            "sweep": (self._cursor, self._n_labels_at_sweep),
            "scored": None if self._scored is None else rows[self._scored[0]],
        }
        return pickles.blank, ("ActiveLearner",), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        ActiveLearner.__init__(self, **state["arguments"])
        for batch in state["batches"]:
            self._admit(self._checked(batch))
        self.teach(list(state["labels"]), list(state["labels"].values()))
        self.skip(state["skipped"])
        self._shortlist = self._pool.places[state["shortlist"]]
        self._cursor, self._n_labels_at_sweep = state["sweep"]
        if state["scored"] is not None:
            with threads.thread_limit(self.n_jobs):
                self._scored = self._score(self._pool.places[state["scored"]])

    def _admit(self, rows: Array) -> None:
        if self._pool.admit_terms(self._pool.places[rows]):
            self._batches.append(rows)

    @property
    def _can_learn(self) -> bool:
        return self._targets is not None and self._targets.n_codes > 1

    def _take(self, labels: dict[int, Labels]) -> None:
        """Bad labels are refused before anything changes."""
        targets = None
        if labels:
            values = list(labels.values())
            named = self._trainer.learner.traits.classes
            targets = as_targets(
                values, len(values), allow_unlabelled=True, min_classes=0, more_classes=named
            )
            if targets.codes.min() < 0:
                row = list(labels)[targets.codes.argmin()]
                raise InputError(f"The label of row {row} is missing. To pass it over, use skip.")
        self._labels = labels
        self._changed(targets)

    def _changed(self, targets: Targets | None) -> None:
        self._targets, self._model, self._learner, self._scored = targets, None, None, None

    def _fitted_model(self, targets: Targets) -> TextClassifier:
        model, trainer = clone(self._template), self._trainer
        if trainer.learner.traits.unlabelled:
            labels = list(map(self._labels.get, range(len(self._corpus))))
            return fit_tokenized(
                model, trainer, self._corpus, trainer.targets(labels, self._corpus)
            )
        if targets.n_outputs == 1 or targets.multilabel:
            # The chosen texts fix a yes-or-no boundary only in the features that chose them.
            model.set_params(vectorizer=Vectorizer(**common_params(self._pool.vectorizer)))
            trainer = replace(trainer, backend=PoolBackend(self._pool))
        corpus = self._corpus.take(self._taught())
        return fit_tokenized(model, trainer, corpus, trainer.with_facts(targets, corpus))

    def _taught(self) -> Array:
        return np.fromiter(self._labels, np.int64, len(self._labels))

    def _trained(self, targets: Targets) -> Learner:
        """A learner of the first labels, as many as there are targets."""
        learner = self._trainer.learner.suited_to(targets)
        places = self._pool.places[self._taught()[: len(targets)]]
        rows = collect(self._pool.narrowed(places))
        return on_rows(self._pool.vectorizer, rows).train(learner, targets)

    def _current_learner(self) -> Learner:
        assert self._targets is not None
        if self._learner is None:
            self._learner = self._trained(self._targets)
        return self._learner

    def _ranked(self, n_wanted: int) -> Array:
        if self._scored is None or n_wanted > _SHORTLIST:
            self._scored = self._score(self._candidates(n_wanted))
        places, priorities, sides = self._scored
        if self.strategy != "both_sides":
            return places[lowest(priorities, n_wanted)]
        halves = [places[side][lowest(priorities[side], n_wanted)] for side in (sides, ~sides)]
        return interleaved(halves[:: -1 if len(self._labels) % 2 else 1])

    def _candidates(self, n_wanted: int) -> Array:
        """The last round's best and the next slice; everything each time that the labels double."""
        is_fresh = self._pool.is_fresh
        is_due = len(self._labels) >= 2 * self._n_labels_at_sweep or n_wanted > _SHORTLIST
        if is_due or self.exhaustive or np.count_nonzero(is_fresh) <= _WHOLE_POOL:
            self._n_labels_at_sweep = len(self._labels)
            return np.flatnonzero(is_fresh)
        start = self._cursor
        stop = start + max(len(is_fresh) // _ROUNDS_PER_SWEEP, _LEAST_SLICE)
        self._cursor = stop if stop < len(is_fresh) else 0
        kept = self._shortlist
        kept = kept[is_fresh[kept] & ((kept < start) | (kept >= stop))]
        return np.concatenate([kept, start + np.flatnonzero(is_fresh[start:stop])])

    def _score(self, places: Array) -> tuple[Array, Array, Array]:
        learner = self._current_learner()
        classes = learner.classes_.tolist()
        relevant = classes.index(self.relevant) if self.relevant in classes else None
        priorities, sides = [np.empty(0, np.float32)], [np.empty(0, bool)]
        for scores in self._pool.scores(learner, places):
            priorities.append(strategies.priorities(self.strategy, scores, learner, relevant))
            if self.strategy == "both_sides":
                sides.append(strategies.above_boundary(scores, learner.multilabel_))
        found = np.concatenate(priorities)
        self._shortlist = places
        if len(places) > _SHORTLIST and not self.exhaustive:
            self._shortlist = places[found < np.partition(found, _SHORTLIST)[_SHORTLIST]]
        return places, found, np.concatenate(sides)

    def _checked(self, rows: ArrayLike) -> Array:
        given = np.atleast_1d(rows)
        if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
            raise InputError(f"Rows are positions in the pool, as query gives them: {rows!r:.60}.")
        if len(outside := given[(given < 0) | (given >= len(self._pool))]):
            raise InputError(
                f"There is no row {outside[0]} in a pool of {len(self._pool):,} texts."
            )
        return given.astype(np.int64)


pickles.KINDS["ActiveLearner"] = ActiveLearner


def _snapshot(texts: TextInput) -> TextInput:
    """The texts as they are now, in a form that can be read again. No string is copied."""
    if isinstance(texts, Mapping):
        return {name: _snapshot(column) for name, column in texts.items()}
    if isinstance(texts, Iterable) and not (
        hasattr(texts, "__getitem__") or isinstance(texts, Set)
    ):
        return list(texts)
    return copy.copy(texts) if isinstance(texts, list) or hasattr(texts, "ndim") else texts
