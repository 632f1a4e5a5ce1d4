"""The learners that suit a data set, and those that would take too long on it."""

from typing import Any

from fasttextcat._data.targets import Targets
from fasttextcat.classifier import TextClassifier
from fasttextcat.features.corpus import Corpus
from fasttextcat.learners.kernel_svm import KernelSVM
from fasttextcat.learners.knn import KNN
from fasttextcat.learners.logistic import LogisticRegression
from fasttextcat.learners.markov import MarkovChain
from fasttextcat.learners.mlp import MLP
from fasttextcat.learners.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from fasttextcat.learners.perceptron import Perceptron
from fasttextcat.learners.rocchio import Rocchio
from fasttextcat.learners.tree import DecisionTree
from fasttextcat.multiclass.ecoc import ECOC
from fasttextcat.multiclass.hierarchy import Hierarchy
from fasttextcat.pipeline.defaults import default_learner

_FEWEST_CLASSES_FOR_CODES = 10


def usual_candidates(
    corpus: Corpus, targets: Targets
) -> tuple[dict[str, TextClassifier], dict[str, str]]:
    """The models by name, and the reason for each that is left out as too slow."""
    kinds = LogisticRegression, Perceptron, MultinomialNB, ComplementNB, BernoulliNB, Rocchio
    learners: dict[str, Any] = {"LinearSVM (default)": None}
    learners |= {kind.__name__: kind() for kind in (*kinds, KNN, DecisionTree, MLP, KernelSVM)}
    learners["MarkovChain"] = MarkovChain()
    if targets.n_classes >= _FEWEST_CLASSES_FOR_CODES and not targets.multilabel:
        learners["ECOC(MultinomialNB)"] = ECOC(MultinomialNB())
    if 2 * sum("/" in str(label) for label in targets.classes) > targets.n_classes > 2:
        learners["Hierarchy(LinearSVM)"] = Hierarchy(default_learner())
    slow = _too_slow(len(corpus), corpus.n_tokens, targets)
    models = {name: TextClassifier(one) for name, one in learners.items() if name not in slow}
    return models, slow


def _too_slow(n_texts: int, n_tokens: int, targets: Targets) -> dict[str, str]:
    """Limits on counted work, so that the choice is the same on every machine."""
    n_outputs = targets.n_outputs
    n_rounds = 4 if targets.multilabel else 1  # for thresholds, each fold has folds of its own
    n_trees = n_outputs if targets.multilabel else 1 + n_outputs / 50
    texts, tokens = f"{n_texts:,} texts", f"{n_tokens:,} tokens"
    classes = f"{targets.n_classes:,} classes"
    loads = {
        "KNN": (n_texts * n_tokens / 1e12, f"it compares every pair of the {texts}"),
        "KernelSVM": (
            n_texts * (n_tokens + 10 * n_texts * n_outputs) / 3e10,
            f"it compares pairs of the {texts} for each of {classes}",
        ),
        "MLP": (
            (n_tokens + n_texts * n_outputs) / 2e7,
            f"it makes many passes over {tokens} and {classes}",
        ),
        "MarkovChain": (
            targets.multilabel * n_tokens * n_outputs / 2e8,
            f"it weighs the n-grams of {tokens} for each of {classes}",
        ),
        "DecisionTree": (n_tokens * n_trees / 5e7, f"it splits {tokens} among {classes}"),
    }
    return {
        name: f"It would be slow: {reason}."
        for name, (load, reason) in loads.items()
        if load * n_rounds > 1
    }
