"""Fast, accurate text classification on ordinary CPUs."""

from importlib import import_module

# Each module is imported when one of its names is first used. __init__.pyi has the same names.
_NAMES = {
    "errors": ["InputError", "ModelFileError"],
    "classifier": ["TextClassifier"],
    "decisions.answers": ["Prediction"],
    "decisions.explanation": ["Explanation"],
    "evaluation.comparing": ["compare"],
    "evaluation.cross_validation": ["cross_validate"],
    "evaluation.description": ["describe"],
    "evaluation.measuring": ["evaluate"],
    "evaluation.report": ["Report"],
    "evaluation.tuning": ["tune"],
    "features.analysis": ["tokenize"],
    "features.vectorizer": ["Vectorizer"],
    "io": ["read", "read_batches"],
    "labeling.active": ["ActiveLearner"],
    "labeling.agreement": ["agreement"],
    "labeling.suspects": ["suspect_labels"],
    "learners.kernel_svm": ["KernelSVM"],
    "learners.knn": ["KNN"],
    "learners.logistic": ["LogisticRegression"],
    "learners.markov": ["MarkovChain"],
    "learners.mlp": ["MLP"],
    "learners.naive_bayes": ["BernoulliNB", "ComplementNB", "MultinomialNB"],
    "learners.perceptron": ["Perceptron"],
    "learners.rocchio": ["Rocchio"],
    "learners.svm": ["LinearSVM"],
    "learners.tree": ["DecisionTree"],
    "loading": ["load"],
    "multiclass.ecoc": ["ECOC"],
    "multiclass.hierarchy": ["Hierarchy"],
    "rules": ["Rules"],
    "unlabeled.cotraining": ["CoEM", "CoTraining"],
    "unlabeled.em": ["EM"],
    "unlabeled.gradient": ["GradientCoTraining"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

__all__ = sorted([*_HOMES, "metrics"])


def __getattr__(name: str) -> object:
    if name == "metrics":
        return import_module(f"{__name__}.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
