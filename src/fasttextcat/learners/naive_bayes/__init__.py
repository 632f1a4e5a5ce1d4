"""The three naive Bayes learners. They agree with scikit-learn's."""

from fasttextcat.learners.naive_bayes.bernoulli import BernoulliNB
from fasttextcat.learners.naive_bayes.complement import ComplementNB
from fasttextcat.learners.naive_bayes.multinomial import MultinomialNB

__all__ = ["BernoulliNB", "ComplementNB", "MultinomialNB"]
