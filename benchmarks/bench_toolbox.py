"""The neural network, the decision tree and the Markov chain."""

import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

import fasttextcat as ftc
from harness.data import on
from harness.jobs import Job, accuracy, fitting, no_lower
from peers.text import nltk_bigrams


@on("zipf_long", "20newsgroups", "rt_polarity")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_mlp_fit(row, corpus):
    data = corpus.sample(2000, 3000).vectors()
    theirs = MLPClassifier((64,), early_stopping=True, random_state=0)
    row = row("MLP.fit, 64 hidden units", data, accuracy(data.y_test, no_lower))
    row.time(fitting(ftc.MLP((64,), n_jobs=1), data))
    row.peer("MLPClassifier", lambda: fitting(theirs, data), target=10)


@on("zipf_long", "20newsgroups", "rt_polarity")
def test_tree_fit(row, corpus):
    def sklearn_tree():
        tree, columns = DecisionTreeClassifier(criterion="entropy", random_state=0), data.X.tocsc()
        return Job(lambda: tree.fit(columns, data.y), lambda fitted: fitted.predict(data.X_test))

    data = corpus.sample(6000, 3000).vectors()
    row = row("DecisionTree.fit", data, accuracy(data.y_test, no_lower))
    row.time(fitting(ftc.DecisionTree(n_jobs=1), data))
    row.peer("scikit-learn", sklearn_tree, target=3)


@on("zipf_long", "reuters_c50")
def test_markov_chain(row, corpus):
    corpus = corpus.sample(2500, 60)
    model = ftc.TextClassifier(learner=ftc.MarkovChain(), n_jobs=1)
    row = row("MarkovChain fit, predict", corpus, accuracy(corpus.test_labels, no_lower))
    row.time(Job(lambda: model.fit(corpus.texts, corpus.labels).predict(corpus.test_texts)))
    row.peer("nltk.lm, which is pure Python", lambda: nltk_bigrams(corpus), target=50)
