"""What the rest of the package knows of a learner, and what a learner is told of its fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fasttextcat._base.arrays import Label
from fasttextcat._data.targets import Targets
from fasttextcat.features import recipe
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.learners.solvers.lanes import BlockTrainer, train_blocks

TFIDF: Mapping[str, object] = {}
COUNTS: Mapping[str, object] = {"tf": "raw", "term_weight": None, "norm": None}
LOG_ODDS_PER_MARGIN = 4.0  # for the uncalibrated probabilities of an SVM


@dataclass(frozen=True, kw_only=True)
class Traits:
    """The facts about a learner that the rest of the package acts on.

    Attributes
    ----------
    multilabel, unlabelled, negative_values : bool
        Whether it takes lists of labels, rows without a label, and negative values.
    features : dict
        The parameters of the `Vectorizer` that it gets when the user chooses none.
    fixed_features : bool
        Whether it needs just those features, so that nothing should trim or tune them.
    fields, keywords, classes : tuple
        What it needs whichever vectorizer the user chose: fields with columns of their own, the
        only terms to count, and classes that the model has whatever the labels.
    separator : str or None
        What divides its labels, if they are paths.
    log_odds_per_score : float
        Turns scores into uncalibrated log-odds. A power of two keeps distinct scores distinct.
    has_margins : bool
        Whether a score of 1 or more for a row's own class means that the row fits.
    solves_costs_together : bool
        Whether it heeds `Targets.output_costs`, so that one fit can try several values of `C`.
    ignores_weight_scale : bool
        Whether a text classifier scales `sample_weight` to a mean of 1 for it.
    quantised : bool
        Whether its weights are rounded to bytes when `quantise` is None.
    """

    multilabel: bool = False
    unlabelled: bool = False
    negative_values: bool = True
    features: Mapping[str, object] = field(default_factory=recipe.PARAMS.copy)
    fixed_features: bool = False
    fields: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    classes: tuple[Label, ...] = ()
    separator: str | None = None
    log_odds_per_score: float = 1.0
    has_margins: bool = False
    solves_costs_together: bool = False
    ignores_weight_scale: bool = False
    quantised: bool = False


@dataclass(frozen=True)
class FitContext:
    """Where a learner's rows come from. A learner passes it on to those that it fits inside.

    Attributes
    ----------
    vectorizer : Vectorizer or None
        The fitted vectorizer that made the rows; None for a bare matrix.
    targets : Targets or None
        The labels as the user gave them, before any wrapper made outputs of its own from them.
    train_blocks : callable
        Solves blocks of one-vs-rest problems: on threads, or on a cluster.
    """

    vectorizer: BaseVectorizer | None = None
    targets: Targets | None = None
    train_blocks: BlockTrainer = train_blocks


BARE_MATRIX = FitContext()
