"""The learners that the contract tests run on: each that is exported, and some variants."""

import fasttextcat as ftc
from fasttextcat.catalog import learner_classes

ONE_OF_EACH_KIND = [
    kind(ftc.LinearSVM()) if "learner" in kind.default_params() else kind()
    for kind in learner_classes()
]
LEARNERS = [
    *ONE_OF_EACH_KIND,
    ftc.ECOC(ftc.BernoulliNB(), decoding="loss"),
    ftc.ECOC(ftc.MultinomialNB()),
    ftc.Hierarchy(ftc.MultinomialNB()),
    ftc.LinearSVM(loss="hinge"),
    ftc.LogisticRegression(C=10, penalty="l1"),
    ftc.LogisticRegression(multi_class="multinomial"),
    ftc.MLP((20, 10)),
]


def least_accuracy(learner):
    """On the synthetic data, where a tree is at a loss: no few words decide a class."""
    return 0.65 if isinstance(learner, ftc.DecisionTree) else 0.8
