"""Active learning: the model chooses the texts to label (Lewis and Gale, 1994)."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Label, Labels
from fasttextcat._base.estimator import clone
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
from fasttextcat.labeling import strategies
from fasttextcat.labeling.agreement import agreement
from fasttextcat.labeling.keywords import Leads
from fasttextcat.labeling.pool import Pool, PoolBackend
from fasttextcat.labeling.strategies import STRATEGIES, interleaved, lowest
from fasttextcat.learners.adapters.scikit_learn import AnyLearner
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

    `learner` is any learner, or a whole `TextClassifier`. `keywords`, a list or a dict of lists by
    label, finds the first texts. `relevant` is the label that relevance sampling looks for.
    `exhaustive` scores all of a large pool in each round, in place of a shortlist and a slice.
    """

    _targets: Targets | None
    _model: TextClassifier | None
    _learner: Learner | None  # of the pool's admitted terms
    _scored: tuple[Array, Array, Array] | None  # places, their priorities, and their sides

    def __init__(
        self,
        texts: TextInput,
        learner: AnyLearner = None,
        vectorizer: Vectorizer | None = None,
        *,
        strategy: str = "margin",
        keywords: Iterable[str] | Mapping[Labels, Iterable[str]] | None = None,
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
        self._trainer = trainer_for(self._template)
        features, traits = self._trainer.vectorizer, self._trainer.learner.traits
        with threads.thread_limit(self.n_jobs):
            self._corpus = corpus = features.tokenize(texts)
            # Pairs and subwords slow each round, and pay only where words are few.
            is_sparse = len(corpus) <= _WHOLE_POOL and recipe.subword_range(corpus)
            if self._template.vectorizer is None and not (is_sparse or traits.fixed_features):
                features = clone(features, ngram_range=(1, 1), subwords=None)
            self._pool = Pool(corpus, features, seed_of(random_state))
        if traits.fixed_features or traits.unlabelled or traits.fields or traits.keywords:
            self._pool.admit_all_terms()
        self._leads = None if keywords is None else Leads(self._pool, keywords)
        self._labels: dict[int, Labels] = {}
        self._skipped: set[int] = set()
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
        """The positions in the pool that are best labelled next. Fewer come only near its end."""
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

    def teach(self, rows: ArrayLike, labels: Labels) -> None:
        """Takes a label, or a list of labels, for each row. A second label replaces the first."""
        rows, column = self._checked(rows), as_label_column(labels if np.ndim(rows) else [labels])
        if getattr(column, "ndim", 1) == 2:
            column = [np.flatnonzero(marks).tolist() for marks in column]
        if len(rows) != len(column):
            raise InputError(f"There are {len(rows):,} rows but {len(column):,} labels.")
        given = column.tolist() if isinstance(column, np.ndarray) else column
        copies = [list(x) if isinstance(x, list | set | np.ndarray) else x for x in given]
        self._take(self._labels | dict(zip(rows.tolist(), copies, strict=True)))
        self._pool.admit_terms(self._pool.places[rows])
        self._pool.close(self._pool.places[rows])

    def skip(self, rows: ArrayLike) -> None:
        """Never asks for these rows again."""
        rows = self._checked(rows)
        self._skipped.update(rows.tolist())
        self._pool.close(self._pool.places[rows])
        self._scored = None

    def forget(self, rows: ArrayLike) -> None:
        """Takes back the labels or skips of these rows."""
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
