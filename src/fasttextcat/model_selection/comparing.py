"""Several learners on the same folds of one data set."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Json
from fasttextcat._base.display import Block, Heading, Hint, Table, counted
from fasttextcat._base.inputs import (
    LabelsLike,
    LearnerLike,
    TextsLike,
)
from fasttextcat._base.parameters import check_choice
from fasttextcat._base.progress import counting
from fasttextcat._storage import model_file
from fasttextcat.classifier import TextClassifier, as_classifier, trainer_for
from fasttextcat.errors import InputError
from fasttextcat.evaluation.rendering.shown import Shown
from fasttextcat.evaluation.rendering.wording import title_of
from fasttextcat.metrics.outcomes import MEASURES, Measure
from fasttextcat.metrics.resampling import Interval
from fasttextcat.model_selection.candidates import usual_candidates
from fasttextcat.model_selection.cross_validation import CrossValidation, cross_validated
from fasttextcat.model_selection.splitting import CV, Splits

if TYPE_CHECKING:
    import pandas as pd

_TIMED_TEXTS = 2000


@dataclass(frozen=True)
class Result:
    """One learner's figures in a `Comparison`.

    Attributes
    ----------
    name : str
        The learner's name.
    model : TextClassifier
        An unfitted model with that learner.
    report : CrossValidation
        Its whole report.
    score : float
        Its held-out value of the comparison's measure.
    interval : Interval
        That value's 95% bootstrap interval.
    fit_seconds : float
        The time of one fit on all the texts, with calibration but without tokenizing.
    texts_per_second : float
        The speed of `predict` on up to 2,000 of the raw texts.
    size : int or None
        The size of that fit's model file, in bytes. None if the model cannot be saved.
    """

    name: str
    model: TextClassifier
    report: CrossValidation
    score: float
    interval: Interval
    fit_seconds: float
    texts_per_second: float
    size: int | None


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """Several learners' figures, as `compare` returns them. `print` and notebooks show a table.

    Attributes
    ----------
    results : list of Result
        The learners' figures, best first.
    best : Result
        The first of them.
    skipped : dict of str to str
        The reason for each learner that cannot take the data, or would take very long on it.
    scoring : str
        The name of the measure.
    """

    results: list[Result]
    skipped: dict[str, str]
    scoring: Measure

    @property
    def best(self) -> Result:
        """The result with the highest score."""
        return self.results[0]

    def p_value(self, result: Result) -> float | None:
        """Test whether a result differs from the best by more than chance.

        Parameters
        ----------
        result : Result
            One of `results`.

        Returns
        -------
        float or None
            The p-value of `Report.paired_test`. None for the best result itself.
        """
        if result is self.best:
            return None
        return result.report.paired_test(self.best.report, self.scoring).p_value

    def to_frame(self) -> pd.DataFrame:
        """Return the results as a table, best first. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            The columns are `name`, `score`, the `low` and `high` ends of its interval,
            `fit_seconds`, `texts_per_second`, `size`, `macro_f1` and `p_value`.
        """
        import pandas as pd

        frame = pd.DataFrame(self.to_dict()["results"])
        lows, highs = zip(*frame.pop("interval"), strict=True)
        frame.insert(2, "low", lows)
        frame.insert(3, "high", highs)
        return frame

    def to_dict(self) -> Json:
        """Return the figures as plain values, for `json.dumps`.

        Returns
        -------
        dict
            `scoring`, `skipped`, and `results` without their models and reports.
        """
        names = "name", "score", "interval", "fit_seconds", "texts_per_second", "size"
        results = [
            {name: getattr(result, name) for name in names}
            | {"macro_f1": result.report.macro_f1, "p_value": self.p_value(result)}
            for result in self.results
        ]
        return {"scoring": self.scoring, "results": results, "skipped": self.skipped}

    def cells(self) -> list[list[str]]:
        """Return the printed table as strings.

        Returns
        -------
        list of list of str
            Its titles, and then a row for each result.
        """
        head = ["Learner", title_of(self.scoring), "95% interval", "p-value"]
        head += ["Fit (s)", "Texts/s", "MB"]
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

    def __blocks__(self) -> list[Block]:
        report, (titles, *rows) = self.best.report, self.cells()
        folds = counted(len(report.fold_scores["accuracy"]), "fold")
        heading = f"{counted(report.n_texts, 'held-out text')} in {folds}"
        if n_unlabelled := report.unlabelled["skipped"]:
            heading += (
                f", and {counted(n_unlabelled, 'unlabelled text')} for the learners that use them"
            )
        notes = ["A p-value under 0.05 means that the gap to the first row is more than chance."]
        notes += [f"Skipped {name}. {why}" for name, why in self.skipped.items()]
        return [Heading(heading), Table(titles, rows), *map(Hint, notes)]

    def __repr__(self) -> str:
        return f"Comparison({', '.join(f'{one.name}: {one.score:.4f}' for one in self.results)})"


def compare(
    texts: TextsLike,
    labels: LabelsLike,
    learners: Sequence[LearnerLike] | Mapping[str, LearnerLike] | None = None,
    cv: CV = 5,
    *,
    scoring: Measure | None = None,
    groups: LabelsLike | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    on_start: Callable[[str], object] | None = None,
    progress: bool = False,
) -> Comparison:
    """Cross-validate several learners on the same folds, and time them.

    Parameters
    ----------
    texts : iterable of str, or a data frame
        The texts, as for `TextClassifier.fit`.
    labels : array-like
        The label of each text, a list of labels for each, or a matrix of 0 and 1.
        None marks an unlabelled text. Learners such as `EM` learn from those too, and the others
        from the labelled texts alone. All are measured on the same held-out labelled texts.
    learners : list, or dict by name, of learners or TextClassifier, optional
        What to compare, however slow it is. The default is each learner that suits the data and
        would not take very long, with its default parameters and features. `ECOC` takes part
        from 10 classes up, `Hierarchy` if most labels hold a "/", and `EM`, `CoTraining`, `CoEM`
        and `GradientCoTraining` if some texts are unlabelled.
    cv : int, splitter or iterable of (train, test), default=5
        A number of stratified, shuffled folds; a scikit-learn splitter; or pairs of training and
        test rows. Unless you give the folds yourself, copies and near copies share a fold.
    scoring : str, optional
        "accuracy", or "micro_" or "macro_" followed by "precision", "recall" or "f1". The default
        is accuracy, or micro F1 for multi-label data.
    groups : array-like, optional
        A value for each text, such as its author or thread. Texts with the same one share a fold.
    random_state : int or None, default=0
        The seed of the folds.
    n_jobs : int, optional
        The most threads to use. The default is one for each CPU.
    on_start : callable, optional
        Called with each learner's name as its turn comes.
    progress : bool, default=False
        Whether to show a progress bar, in a terminal or a notebook.

    Returns
    -------
    Comparison
        The results, best first.

    Examples
    --------
    >>> import fasttextcat as ftc
    >>> texts = [f"{word} {n}" for n in range(10) for word in ("refund", "parcel")]
    >>> labels = ["billing", "shipping"] * 10
    >>> found = ftc.compare(texts, labels, {"svm": ftc.LinearSVM(), "bayes": ftc.MultinomialNB()})
    >>> found
    Comparison(svm: 1.0000, bayes: 1.0000)
    >>> found.best.model.fit(texts, labels).classify("a refund").label
    'billing'
    """
    check_choice("scoring", scoring, (None, *MEASURES))
    given = list(texts.values()) if isinstance(texts, Mapping) else texts
    if isinstance(given, list | tuple) and given and hasattr(given[0], "get_params"):
        raise InputError("compare takes the data first: compare(texts, labels, learners).")
    models = {} if learners is None else _named(learners)
    skipped: dict[str, str] = {}
    results = []
    with threads.thread_limit(n_jobs):
        first = trainer_for(next(iter(models.values()), TextClassifier()))
        splits = Splits(texts, labels, first, cv, groups, random_state, allows_unlabelled=True)
        scoring = scoring or ("micro_f1" if splits.targets.multilabel else "accuracy")
        if learners is None:
            models, skipped = usual_candidates(splits.corpus(first).n_tokens, splits.targets)
        n_fits = len(splits.folds) + 1
        with counting("Comparing", n_fits * len(models), progress) as count:
            for name, model in models.items():
                if on_start is not None:
                    on_start(name)
                try:
                    with threads.thread_limit(model.n_jobs):
                        results.append(_measured(name, model, splits, scoring, count))
                except InputError as error:
                    skipped[name] = str(error)
                count(n_fits if name in skipped else 1)
    if not results:
        raise InputError(next(iter(skipped.values())))
    return Comparison(sorted(results, key=lambda result: -result.score), skipped, scoring)


def _named(learners: object) -> dict[str, TextClassifier]:
    if not isinstance(learners, Mapping | list | tuple) or not learners:
        raise InputError(f"learners must be a list, or a dict of them by name, not {learners!r}.")
    if not isinstance(learners, Mapping):
        learners = {repr(learner).removesuffix("()"): learner for learner in learners}
    return {str(name): as_classifier(learner) for name, learner in learners.items()}


def _measured(
    name: str, model: TextClassifier, splits: Splits, scoring: Measure, count: Callable[[int], None]
) -> Result:
    trainer = trainer_for(model)
    report = cross_validated(splits, trainer, count)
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
