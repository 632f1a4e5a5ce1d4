"""The learner of the default model."""

from typing import Any

from fasttextcat._base.arrays import ClassWeight
from fasttextcat._base.estimator import clone
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.targets import Targets
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.svm import LinearSVM

_MAX_EXACT_CLASSES = 2000  # the default puts accuracy first for longer than a bare LinearSVM


def default_learner() -> LinearSVM:
    """The default's parameters before any labels are seen."""
    return LinearSVM(C=2.0, class_weight="auto")


def adapted(learner: Learner, names: frozenset[str], targets: Targets) -> Learner:
    """The learner, with the named parameters suited to the labels."""
    changes: dict[str, Any] = {}
    if targets.multilabel:  # many labels are used loosely; thresholds make up for the caution
        changes = {"C": min(max(200 / targets.n_classes, 0.25), 1.0), "tol": 0.01}
    if targets.n_outputs <= _MAX_EXACT_CLASSES:
        changes["negatives"] = "all"
    wanted = {name: changes[name] for name in names & changes.keys()}
    return clone(learner, **wanted) if wanted else learner


class DefaultSVM(LinearSVM, stored_as="DefaultSVM"):
    """A LinearSVM that suits `C`, `tol` and `negatives` to the labels, where they are None.

    It is what a parameter such as `learner__loss` changes in a TextClassifier without a learner.
    """

    def __init__(
        self,
        C: Any = None,
        *,
        loss: str = "squared_hinge",
        tol: Any = None,
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        class_weight: ClassWeight = "auto",
        max_iter: int = 1000,
        negatives: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            C,
            loss=loss,
            tol=tol,
            fit_intercept=fit_intercept,
            intercept_scaling=intercept_scaling,
            class_weight=class_weight,
            max_iter=max_iter,
            negatives=negatives,
            random_state=random_state,
            n_jobs=n_jobs,
        )

    def _settled(self) -> tuple[LinearSVM, frozenset[str]]:
        """A plain SVM with these parameters, and the names of those that wait for the labels."""
        waiting = frozenset(name for name in ("C", "tol", "negatives") if vars(self)[name] is None)
        given = {name: value for name, value in self.get_params().items() if name not in waiting}
        return default_learner().set_params(**given), waiting

    def check_params(self) -> None:
        self._settled()[0].check_params()

    def _fit(self, rows: Rows, targets: Targets) -> None:
        fitted: Any = adapted(*self._settled(), targets)._trained(rows, targets)
        self.weights_, self.n_iter_ = fitted.weights_, fitted.n_iter_
