"""Several learners on the same folds of one data set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Json, Labels
from fasttextcat._base.parameters import check_choice
from fasttextcat._data.texts import TextInput
from fasttextcat._storage import model_file
from fasttextcat.classifier import TextClassifier, as_classifier, trainer_for
from fasttextcat.errors import InputError
from fasttextcat.evaluation.rendering.wording import counted, title_of
from fasttextcat.learners.adapters.scikit_learn import AnyLearner
from fasttextcat.metrics.outcomes import MEASURES
from fasttextcat.metrics.resampling import Interval
from fasttextcat.model_selection.candidates import usual_candidates
from fasttextcat.model_selection.cross_validation import CrossValidation, cross_validated
from fasttextcat.model_selection.splitting import CV, Splits

if TYPE_CHECKING:
    from rich.console import RenderableType

_TIMED_TEXTS = 2000


@dataclass(frozen=True)
class Result:
    """One learner's figures. Time and size are those of a fit on all the texts."""

    name: str
    model: TextClassifier  # not fitted
    report: CrossValidation
    score: float
    interval: Interval
    fit_seconds: float  # from tokens, with calibration
    texts_per_second: float  # from raw text to labels
    size: int | None  # of the model file in bytes; None if the model cannot be saved


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` returns: the results, best first, and why other learners were skipped."""

    results: list[Result]
    skipped: dict[str, str]
    scoring: str

    @property
    def best(self) -> Result:
        return self.results[0]

    def p_value(self, result: Result) -> float | None:
        """Of a paired test against the best result."""
        if result is self.best:
            return None
        return result.report.paired_test(self.best.report, self.scoring).p_value

    def to_dict(self) -> Json:
        names = "name", "score", "interval", "fit_seconds", "texts_per_second", "size"
        results = [
            {name: getattr(result, name) for name in names}
            | {"macro_f1": result.report.macro_f1, "p_value": self.p_value(result)}
            for result in self.results
        ]
        return {"scoring": self.scoring, "results": results, "skipped": self.skipped}

    def cells(self) -> list[list[str]]:
        """The table's titles, and then a row for each result."""
        head = ["Learner", title_of(self.scoring), "95% interval", "p", "Fit s", "Texts/s", "MB"]
        return [head] + [
            [
                one.name,
                f"{one.score:.3f}",
                f"{one.interval.low:.3f}-{one.interval.high:.3f}",
                "" if (p_value := self.p_value(one)) is None else f"{p_value:.2f}",
                f"{one.fit_seconds:.2f}",
                f"{float(f'{one.texts_per_second:.2g}'):,.0f}",
                "" if one.size is None else f"{one.size / 1e6:,.2f}",
            ]
            for one in self.results
        ]

    def __rich__(self) -> "RenderableType":
        from fasttextcat.evaluation.rendering.terminal import listing

        report = self.best.report
        folds = counted(len(report.fold_scores["accuracy"]), "fold")
        notes = ["p is that of a paired test against the first row."]
        notes += [f"Skipped {name}. {why}" for name, why in self.skipped.items()]
        heading = f"{counted(report.n_texts, 'held-out text')} in {folds}"
        return listing(heading, self.cells(), 1, notes)

    def __str__(self) -> str:
        from fasttextcat.evaluation.rendering.terminal import as_plain_text

        return as_plain_text(self.__rich__())

    def __repr__(self) -> str:
        return f"Comparison({', '.join(f'{one.name}: {one.score:.4f}' for one in self.results)})"


def compare(
    texts: TextInput,
    labels: Labels,
    learners: Sequence[AnyLearner] | Mapping[str, AnyLearner] | None = None,
    cv: CV = 5,
    *,
    scoring: str | None = None,
    groups: Labels = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    on_start: Callable[[str], object] | None = None,
) -> Comparison:
    """Cross-validates learners or `TextClassifier`s: by default, all that suit the data.

    The measure is accuracy, or micro F1 for multi-label data. `on_start` is called with each
    learner's name. The other arguments are as in `cross_validate`.
    """
    check_choice("scoring", scoring, (None, *MEASURES))
    models = {} if learners is None else _named(learners)
    skipped: dict[str, str] = {}
    results = []
    with threads.thread_limit(n_jobs):
        first = trainer_for(next(iter(models.values()), TextClassifier()))
        splits = Splits(texts, labels, first, cv, groups, random_state)
        scoring = scoring or ("micro_f1" if splits.targets.multilabel else "accuracy")
        if learners is None:
            models, skipped = usual_candidates(splits.corpus(first).n_tokens, splits.targets)
        for name, model in models.items():
            if on_start is not None:
                on_start(name)
            try:
                with threads.thread_limit(model.n_jobs):
                    results.append(_measured(name, model, splits, scoring))
            except InputError as error:
                skipped[name] = str(error)
    if not results:
        raise InputError(next(iter(skipped.values())))
    return Comparison(sorted(results, key=lambda result: -result.score), skipped, scoring)


def _named(learners: object) -> dict[str, TextClassifier]:
    if not isinstance(learners, Mapping | list | tuple) or not learners:
        raise InputError(f"learners must be a list, or a dict of them by name, not {learners!r}.")
    if not isinstance(learners, Mapping):
        learners = {repr(learner).removesuffix("()"): learner for learner in learners}
    return {str(name): as_classifier(learner) for name, learner in learners.items()}


def _measured(name: str, model: TextClassifier, splits: Splits, scoring: str) -> Result:
    trainer = trainer_for(model)
    if (splits.targets.codes < 0).any() and not trainer.learner.traits.unlabelled:
        raise InputError("It cannot learn from the texts that have no label.")
    report = cross_validated(splits, trainer)
    started = perf_counter()
    trained = splits.refitted(model, trainer)
    fit_seconds = perf_counter() - started
    texts = trained.vectorizer_.batch(splits.texts)
    sample = texts[np.arange(0, len(texts), len(texts) // _TIMED_TEXTS + 1)]
    trained.predict(sample[:1])  # builds the look-up tables
    started = perf_counter()
    trained.predict(sample)
    speed = len(sample) / (perf_counter() - started)
    try:
        size = len(model_file.serialise(trained))
    except InputError:
        size = None
    score, interval = getattr(report, scoring), report.intervals[scoring]
    return Result(name, model, report, score, interval, fit_seconds, speed, size)
