"""`distill`."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fasttextcat._base import threads
from fasttextcat._base.arrays import Array, Label, Labels
from fasttextcat._base.inputs import LabelsLike, LearnerLike, TextsLike
from fasttextcat._base.parameters import check_integer
from fasttextcat._data.labels import UNLABELLED, as_column, as_label_column, is_missing
from fasttextcat._data.tables import check_labels_are_apart
from fasttextcat._data.targets import Targets, as_targets
from fasttextcat._data.texts import (
    TextInput,
    as_strings,
    as_training_texts,
    stack_texts,
    take_rows,
)
from fasttextcat.classifier import TextClassifier, as_classifier, fit_tokenized, trainer_for
from fasttextcat.decisions.record import Distillation
from fasttextcat.decisions.rule import CalibratedRule
from fasttextcat.distillation.guessing import Guesser
from fasttextcat.distillation.teacher import MULTILINGUAL_TEACHER, AnyTeacher, Teacher, as_phrase
from fasttextcat.errors import InputError, TeacherWarning
from fasttextcat.features.corpus import AnyTokenized
from fasttextcat.pipeline.trainer import Trainer

MAX_UNLABELLED = 20_000
ALONE, DIRECT, SPREAD = "labels alone", "teacher", "teacher and neighbours"

_FOLDS = 5  # a model without a third of so few labels would be much worse than the final one
# Held-out texts by which the labels alone must win, since among a few texts a small loss is likely
# to be chance. A teacher that does not seem to read the texts must itself win by as many.
_HEAD_START = 3


class _Recipe(NamedTuple):
    trainer: Trainer
    corpus: AnyTokenized
    targets: Targets


def distill(
    texts: TextsLike,
    labels: LabelsLike | None = None,
    classes: Iterable[Label] | Mapping[Any, str] | None = None,
    teacher: AnyTeacher | None = None,
    *,
    model: LearnerLike | None = None,
    groups: LabelsLike | None = None,
    max_unlabelled: int = MAX_UNLABELLED,
    progress: bool | None = None,
    n_jobs: int | None = None,
) -> TextClassifier:
    """Train a classifier from a few labels, or from class names alone, and unlabelled texts.

    A sentence encoder, the teacher, helps to guess the missing labels, and an ordinary
    `TextClassifier` learns from the labels and the guesses. That model needs no encoder to score
    texts, and its file holds no part of one. The texts never leave this machine.

    Held-out labelled texts choose among the recipes, one of which uses no teacher, and calibrate
    the probabilities. Guesses are never used for either.

    Parameters
    ----------
    texts : iterable of str, or a data frame
        Labelled and unlabelled texts together. The teacher reads a frame's text columns.
    labels : sequence, optional
        A label, a list of labels, or None for each text. None or a blank marks an unlabelled text.
    classes : list of str, or dict of label to str, optional
        The classes' names, or a description of each. Needed if there are no labels. Otherwise the
        labels are their own names, and this adds descriptions, or classes that have no example.
    teacher : str, path or callable, optional
        The name or folder of a sentence-transformers model, which needs the ``teacher`` extra and
        is downloaded at its first use. Or any function from a list of texts to an array with a
        vector for each. By default, ``sentence-transformers/all-MiniLM-L6-v2`` for English texts
        and ``sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2`` for all others.
    model : TextClassifier or learner, optional
        An unfitted model with the parameters to use, such as `costs` or `random_state`.
    groups : sequence, optional
        Labelled texts with the same value here, such as an author, are held out together.
    max_unlabelled : int, default=20_000
        A larger pool of unlabelled texts is sampled down to this. Nearly all the time goes to
        encoding them. The teacher also reads at most this many of the labelled texts.
    progress : bool, optional
        Whether to show a bar while encoding. By default, only where someone can see it.
    n_jobs : int, optional
        The number of threads. By default, one for each CPU.

    Returns
    -------
    TextClassifier
        Fitted. Its `distillation_` says which recipe won, and how each did.

    Warns
    -----
    TeacherWarning
        If nothing could be measured, if the teacher cannot read the texts, or if it is not used.

    Examples
    --------
    A toy teacher that counts two letters stands in for the default one here.

    >>> import fasttextcat as ftc
    >>> texts = [f"{word} {n}" for word in ("zzz", "buzz", "ooh", "moo") for n in range(9)]
    >>> labels = ["bee"] * 6 + [None] * 12 + ["cow"] * 6 + [None] * 12
    >>> model = ftc.distill(
    ...     texts, labels, teacher=lambda some: [[x.count("z"), x.count("o")] for x in some]
    ... )
    >>> model.predict(["buzz", "moo"]).tolist()
    ['bee', 'cow']
    """
    check_integer("max_unlabelled", max_unlabelled, 1)
    student, descriptions = as_classifier(model), _descriptions(classes)
    trainer = replace(trainer_for(student), least_folds=_FOLDS)
    check_labels_are_apart(texts, labels)
    column = stack_texts([as_training_texts(texts)])
    targets = _targets(labels, len(column), list(descriptions))
    owners = None if groups is None else np.array(as_column(groups), object)
    if owners is not None and len(owners) != len(column):
        raise InputError(f"There are {len(column):,} texts but {len(owners):,} groups.")
    rng = np.random.default_rng(trainer.seed)
    rows, strings = _chosen_rows(column, targets, max_unlabelled, rng)
    with threads.thread_limit(n_jobs), threads.thread_limit(student.n_jobs):
        corpus = trainer.vectorizer.tokenize(take_rows(column, rows))
        targets = trainer.with_facts(
            targets.take(rows), corpus, None if owners is None else owners[rows]
        )
        labelled = np.flatnonzero(targets.codes != UNLABELLED)
        teacher, notes = Teacher.of(teacher, strings), []
        recipes, is_trusted = {}, True
        if len(labelled) < len(rows):
            unread = rng.permutation(labelled)[max_unlabelled:]
            read = np.delete(np.arange(len(rows)), unread)
            strings = [strings[row] for row in read]
            names = [descriptions.get(x) or as_phrase(str(x)) for x in targets.classes.tolist()]
            if not (can_read := teacher.can_read(strings)):
                notes.append(
                    f"{teacher.name} does not know most words of these texts. Choose a teacher "
                    f"for their language, such as {MULTILINGUAL_TEACHER}."
                )
            guesser = Guesser(read, strings, names, teacher(strings + names, progress))
            is_trusted = can_read and guesser.beats_words(targets)
            for name in SPREAD, DIRECT:
                guess = partial(guesser.guess, spreads=name == SPREAD)
                recipes[name] = _Recipe(replace(trainer, guess=guess), corpus, targets)
        elif not targets.class_totals().all():
            raise InputError("Some classes have no example, and no text is unlabelled. Add some.")
        n_taught = int(np.count_nonzero(targets.class_totals()))
        if 2 * n_taught < targets.n_classes and not targets.multilabel:
            # Labels of a few classes would vouch for the probabilities of all.
            unseen = replace(targets, codes=np.full(len(rows), UNLABELLED, np.int32))
            rules = {SPREAD: recipes[SPREAD].trainer.fit_rule(corpus, unseen)}
        else:
            if n_taught > 1 or targets.multilabel:
                recipes[ALONE] = _Recipe(trainer, corpus.take(labelled), targets.take(labelled))
            fitted = threads.run(_rule_of, recipes.values())
            rules = dict(zip(recipes, fitted, strict=True))
        best = _best(rules, targets, _HEAD_START if is_trusted else -_HEAD_START)
        fit_tokenized(student, *recipes[best], rules[best])
    scores = {name: rule.score.value for name, rule in rules.items() if rule.score}
    student.distillation_ = outcome = Distillation(
        teacher.name, best, scores, len(labelled), len(rows) - len(labelled)
    )
    for note in notes + _notes(outcome, n_taught, targets.n_classes):
        warnings.warn(note, TeacherWarning, stacklevel=2)
    return student


def _targets(labels: Labels, n_texts: int, classes: list[Label]) -> Targets:
    """A blank label is none, as in a file."""
    if labels is None and not classes:
        raise InputError("Give labels for some of the texts, or the classes' names as classes.")
    column = [None] * n_texts if labels is None else as_label_column(labels)
    if len(column) != n_texts:
        raise InputError(
            f"There are {n_texts:,} texts but {len(column):,} labels. Give each text a label or "
            "None. For the names of the classes, use classes=."
        )
    if getattr(column, "ndim", 1) == 1:
        cells = column.tolist() if isinstance(column, np.ndarray) else column
        labels = list(map(_plain_label, cells))
    return as_targets(labels, n_texts, allow_unlabelled=True, more_classes=classes)


def _plain_label(label: object) -> object:
    if isinstance(label, float) and label.is_integer():  # as pandas holds numbers with gaps
        return int(label)
    return None if isinstance(label, str) and not label.strip() else label


def _rule_of(recipe: _Recipe) -> CalibratedRule:
    return recipe.trainer.fit_rule(recipe.corpus, recipe.targets)


def _descriptions(classes: Iterable[Label] | None) -> dict[Label, str | None]:
    if classes is None:
        return {}
    if isinstance(classes, str | bytes) or not isinstance(classes, Iterable):
        raise InputError(
            f"classes must be a list of names, or a dict of descriptions, not {classes!r:.60}."
        )
    found: dict[Label, str | None]
    try:
        found = dict(classes) if isinstance(classes, Mapping) else dict.fromkeys(classes)
    except TypeError:
        raise InputError(f"Each class must be one name, but classes is {classes!r:.60}.") from None
    for label, description in found.items():
        if is_missing(label) or not str(label).strip():
            raise InputError("One of the classes has no name.")
        if not isinstance(description, str | None):
            raise InputError(f"The description of {label!r} must be a str: {description!r:.60}.")
    return found


def _chosen_rows(
    texts: TextInput, targets: Targets, most: int, rng: np.random.Generator
) -> tuple[Array, list[str]]:
    """The labelled rows, and a sample of the others that are neither blank nor copies; and texts.

    A student that had learned the guess for a held-out text's copy would not be tested by it.
    """
    labelled = np.flatnonzero(targets.codes != UNLABELLED)
    chosen = dict(zip(labelled.tolist(), as_strings(take_rows(texts, labelled)), strict=True))
    seen, pool = set(chosen.values()), rng.permutation(np.flatnonzero(targets.codes == UNLABELLED))
    for part in np.split(pool, range(most, len(pool), most)):
        for row, text in zip(part.tolist(), as_strings(take_rows(texts, part)), strict=True):
            if len(chosen) < len(labelled) + most and text not in seen and text.strip():
                seen.add(text)
                chosen[row] = text
        if len(chosen) == len(labelled) + most:
            break
    if not chosen:
        raise InputError("Every text is blank, which leaves nothing to learn from.")
    return np.array(list(chosen)), list(chosen.values())


def _best(rules: dict[str, CalibratedRule], targets: Targets, head_start: float) -> str:
    """The recipe with the best held-out score. Among equals, and without scores, the first."""

    def merit(name: str) -> float:
        if name == ALONE and not targets.class_totals().all():
            return -np.inf  # it cannot answer the classes that have only a name
        score, lead = rules[name].score, 0 if name == ALONE else head_start
        return score.value + lead / score.n_texts if score else lead

    return max(rules, key=merit)


def _notes(outcome: Distillation, n_taught: int, n_classes: int) -> list[str]:
    scores, notes = outcome.scores, []
    if not outcome.n_unlabelled:
        return ["No new text is unlabelled (None), so the teacher had nothing to teach."]
    if not scores:
        cause = "too few labels, or labels of too few classes" if n_taught else "no labels"
        return [
            f"Nothing was measured, because there are {cause}. The model's accuracy is unknown, "
            "and its probabilities are not calibrated. Label a few texts of each class to find out."
        ]
    if n_taught < n_classes:
        notes.append(
            f"Only {n_taught:,} of the {n_classes:,} classes have labels, so the held-out figures "
            "and the probabilities are probably too high. Label a few texts of the others."
        )
    if outcome.recipe == ALONE:
        notes.append(
            f"The model was trained on the labels alone, because {outcome.teacher} did no better "
            "on the held-out labels."
        )
    elif n_taught == n_classes and scores.get(ALONE, 0) > scores[outcome.recipe]:
        notes.append(
            f"The labels alone did a little better on the held-out labels ({scores[ALONE]:.3f} "
            f"against {scores[outcome.recipe]:.3f}). So few texts leave that to chance, and the "
            "teacher was kept."
        )
    return notes
