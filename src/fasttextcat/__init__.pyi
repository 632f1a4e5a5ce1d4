from fasttextcat import metrics
from fasttextcat.classifier import TextClassifier
from fasttextcat.decisions.answers import Prediction
from fasttextcat.decisions.explanation import Explanation
from fasttextcat.errors import InputError, ModelFileError
from fasttextcat.evaluation.comparing import compare
from fasttextcat.evaluation.cross_validation import cross_validate
from fasttextcat.evaluation.description import describe
from fasttextcat.evaluation.measuring import evaluate
from fasttextcat.evaluation.report import Report
from fasttextcat.evaluation.tuning import tune
from fasttextcat.features.analysis import tokenize
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.io import read, read_batches
from fasttextcat.labeling.active import ActiveLearner
from fasttextcat.labeling.agreement import agreement
from fasttextcat.labeling.suspects import suspect_labels
from fasttextcat.learners.kernel_svm import KernelSVM
from fasttextcat.learners.knn import KNN
from fasttextcat.learners.logistic import LogisticRegression
from fasttextcat.learners.markov import MarkovChain
from fasttextcat.learners.mlp import MLP
from fasttextcat.learners.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from fasttextcat.learners.perceptron import Perceptron
from fasttextcat.learners.rocchio import Rocchio
from fasttextcat.learners.svm import LinearSVM
from fasttextcat.learners.tree import DecisionTree
from fasttextcat.loading import load
from fasttextcat.multiclass.ecoc import ECOC
from fasttextcat.multiclass.hierarchy import Hierarchy
from fasttextcat.rules import Rules
from fasttextcat.unlabeled.cotraining import CoEM, CoTraining
from fasttextcat.unlabeled.em import EM
from fasttextcat.unlabeled.gradient import GradientCoTraining

__all__ = [
    "ECOC",
    "EM",
    "KNN",
    "MLP",
    "ActiveLearner",
    "BernoulliNB",
    "CoEM",
    "CoTraining",
    "ComplementNB",
    "DecisionTree",
    "Explanation",
    "GradientCoTraining",
    "Hierarchy",
    "InputError",
    "KernelSVM",
    "LinearSVM",
    "LogisticRegression",
    "MarkovChain",
    "ModelFileError",
    "MultinomialNB",
    "Perceptron",
    "Prediction",
    "Report",
    "Rocchio",
    "Rules",
    "TextClassifier",
    "Vectorizer",
    "agreement",
    "compare",
    "cross_validate",
    "describe",
    "evaluate",
    "load",
    "metrics",
    "read",
    "read_batches",
    "suspect_labels",
    "tokenize",
    "tune",
]
