"""The learners that the contract tests run on. A new learner adds a line."""

import fasttextcat as ftc

LEARNERS = [
    ftc.BernoulliNB(),
    ftc.CoEM(),
    ftc.ComplementNB(),
    ftc.DecisionTree(),
    ftc.CoTraining(),
    ftc.EM(),
    ftc.GradientCoTraining(),
    ftc.KNN(),
    ftc.ECOC(ftc.LinearSVM()),
    ftc.ECOC(ftc.BernoulliNB(), decoding="loss"),
    ftc.ECOC(ftc.MultinomialNB()),
    ftc.Hierarchy(ftc.LinearSVM()),
    ftc.Hierarchy(ftc.MultinomialNB()),
    ftc.KernelSVM(),
    ftc.LinearSVM(),
    ftc.LinearSVM(loss="hinge"),
    ftc.LogisticRegression(),
    ftc.LogisticRegression(C=10, penalty="l1"),
    ftc.LogisticRegression(multi_class="multinomial"),
    ftc.MarkovChain(),
    ftc.MLP((20, 10)),
    ftc.MLP(),
    ftc.MultinomialNB(),
    ftc.Perceptron(),
    ftc.Rocchio(),
]

ONE_OF_EACH_KIND = list({type(learner): learner for learner in reversed(LEARNERS)}.values())


def least_accuracy(learner):
    """On the synthetic data, where a tree is at a loss: no few words decide a class."""
    return 0.65 if isinstance(learner, ftc.DecisionTree) else 0.8
