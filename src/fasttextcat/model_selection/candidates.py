"""The learners that suit a data set, and those that would take too long on it."""

from fasttextcat._data.targets import Targets
from fasttextcat.catalog import learner_classes
from fasttextcat.classifier import TextClassifier
from fasttextcat.unlabeled.base import SemiSupervised


def usual_candidates(
    n_tokens: int, targets: Targets
) -> tuple[dict[str, TextClassifier], dict[str, str]]:
    """The models by name, and the reason for each that is left out as too slow."""
    models, slow = {"LinearSVM (default)": TextClassifier()}, {}
    n_rounds = 4 if targets.multilabel else 1  # for thresholds, each fold has folds of its own
    labelled = targets.labelled()
    for kind in learner_classes():
        uses_unlabelled = issubclass(kind, SemiSupervised) and len(labelled) < len(targets)
        if (learner := kind() if uses_unlabelled else kind.candidate(labelled)) is None:
            continue
        used = targets if uses_unlabelled else labelled
        inner = learner.get_params().get("learner")
        name = kind.__name__ + (f"({type(inner).__name__})" if inner else "")
        amount, cause = learner.workload(n_tokens * len(used) // len(targets), used)
        if amount * n_rounds > 1:
            slow[name] = f"It would be slow: {cause}."
        else:
            models[name] = TextClassifier(learner)
    return models, slow
