"""The features that take texts."""

import pickle
import re
from functools import partial

import numpy as np
import pyarrow as pa
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import classification_report
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import LinearSVC

import fasttextcat as ftc
from fasttextcat._storage.atomic import atomic_write
from harness.jobs import Job
from harness.models import default_model, unigram_svm
from peers import few_labels
from peers import text as peers
from sweep.inputs import Feature

_FOLDS = KFold(5)


def vectorizing(ours, theirs, change=lambda text: text):
    def jobs(inputs):
        texts = list(map(change, inputs.texts))
        sides = ftc.Vectorizer(**ours), theirs
        return tuple(Job(lambda v=side: v.fit_transform(texts, inputs.labels)) for side in sides)

    return jobs


def transform(inputs):
    sides = ftc.Vectorizer().fit(inputs.texts), TfidfVectorizer().fit(inputs.texts)
    return tuple(Job(lambda v=side: v.transform(inputs.tests)) for side in sides)


def tokenize(inputs):
    words = re.compile(r"[\u4e00-\u9fff]|\w+").findall  # an ideograph starts a token on both sides
    return each(ftc.tokenize, inputs.few), each(lambda text: words(text.lower()), inputs.few)


def each(call, texts):
    return Job(lambda: [call(text) for text in texts], n_calls=len(texts))


def default_fit(inputs):
    sides = (default_model(), inputs.texts), (peers.sklearn_pipeline(2), inputs.spaced.texts)
    return tuple(Job(partial(model.fit, texts, inputs.labels)) for model, texts in sides)


def multilabel_fit(inputs):
    texts, sets = inputs.texts, [[label, label // 2] for label in inputs.labels.tolist()]
    theirs = peers.sklearn_pipeline(n_grams=2).set_params(
        linearsvc=OneVsRestClassifier(LinearSVC())
    )
    matrix = MultiLabelBinarizer().fit_transform(sets)
    return Job(lambda: default_model().fit(texts, sets)), Job(
        partial(theirs.fit, inputs.spaced.texts, matrix)
    )


def answering(answer, column=list, k=1):
    def jobs(inputs):
        model, texts = inputs.model, column(inputs.tests)
        return Job(lambda: answer(model, texts)), peers.fasttext_predict(inputs.spaced, 2, k)

    return jobs


def classify(inputs):
    theirs = peers.fasttext_predict_each(inputs.spaced, 2, inputs.spaced.test_texts[:200])
    return each(inputs.model.classify, inputs.few), theirs


def explain(inputs):
    def by_hand(text):
        row = vectorizer.transform([text])
        weights = svm.coef_[(svm.coef_[:, row.indices] @ row.data).argmax(), row.indices]
        return sorted(zip(weights * row.data, names[row.indices], strict=True))

    vectorizer, svm = pipeline_like_ours(inputs)
    names = vectorizer.get_feature_names_out()
    return each(inputs.model.explain, inputs.few[:20]), each(by_hand, inputs.spaced.test_texts[:20])


def partial_fit(inputs):
    def ours():
        model = ftc.TextClassifier(ftc.MultinomialNB())
        for batch in batches:
            model.partial_fit(inputs.texts[batch], inputs.labels[batch], classes)

    def theirs():
        hasher, model = HashingVectorizer(n_features=2**16, alternate_sign=False), MultinomialNB()
        for batch in batches:
            model.partial_fit(hasher.transform(inputs.texts[batch]), inputs.labels[batch], classes)

    size, classes = len(inputs.texts) // 5, np.unique(inputs.labels)
    batches = [slice(start, start + size) for start in range(0, len(inputs.texts), size)]
    return Job(ours), Job(theirs)


def rules(inputs):
    words = list(dict.fromkeys(ftc.tokenize(" ".join(inputs.texts[:200]))))[-100:]
    ours = ftc.Rules({"first": words[:50], "second": words[50:]})
    theirs = CountVectorizer(vocabulary=words, binary=True)
    return Job(lambda: ours.predict(inputs.tests)), Job(lambda: theirs.transform(inputs.tests))


def markov_chain(inputs):
    model = ftc.TextClassifier(ftc.MarkovChain())
    ours = Job(lambda: model.fit(inputs.texts, inputs.labels).predict(inputs.tests))
    return ours, peers.nltk_bigrams(inputs.spaced)


def with_few_labels(learner):
    """No side calibrates, or checks that the unlabelled texts help."""

    def jobs(inputs):
        texts, labels = inputs.texts, inputs.labels
        is_known = np.arange(len(labels)) < len(labels) // 4
        some_labels = np.where(is_known, labels, None).tolist()
        ours = make_pipeline(ftc.Vectorizer(min_df=2), learner)
        theirs = make_pipeline(CountVectorizer(min_df=2), SelfTrainingClassifier(MultinomialNB()))
        return (
            Job(lambda: ours.fit(texts, some_labels)),
            Job(lambda: few_labels.sklearn_em(inputs.spaced.texts, labels, is_known)),
            Job(lambda: theirs.fit(inputs.spaced.texts, np.where(is_known, labels, -1))),
        )

    return jobs


def active_round(inputs):
    X, n_known = inputs.vectors.as_doubles().X, len(inputs.texts) // 20 + 40
    sides = (
        lambda: ftc.ActiveLearner(inputs.texts, vectorizer=ftc.Vectorizer()),
        lambda: few_labels.MarginSampling(X),
    )
    return tuple(few_labels.active_rounds(side, inputs.labels, n_known) for side in sides)


def evaluate(inputs):
    model, pipeline = inputs.model, peers.sklearn_model(inputs.spaced)[0]
    texts, labels = inputs.tests, inputs.test_labels
    return (
        Job(lambda: ftc.evaluate(model, texts, labels).macro_f1),
        Job(lambda: classification_report(labels, pipeline.predict(inputs.spaced.test_texts))),
    )


def on_folds(function):
    def jobs(inputs):
        texts, labels = inputs.texts, inputs.labels
        return (
            Job(lambda: function(texts, labels, unigram_svm())),
            Job(lambda: cross_val_predict(peers.sklearn_pipeline(), texts, labels, cv=_FOLDS)),
        )

    return jobs


def tune(inputs):
    texts, labels, costs = inputs.texts, inputs.labels, [0.3, 1, 3]
    search = GridSearchCV(peers.sklearn_pipeline(), {"linearsvc__C": costs}, cv=_FOLDS)
    return (
        Job(lambda: ftc.tune(texts, labels, {"learner__C": costs}, unigram_svm())),
        Job(lambda: search.fit(texts, labels)),
    )


def pipeline_like_ours(inputs):
    """As many words and pairs as our model has terms, within 160 MB of weights."""
    n_terms = min(inputs.model.learner_.n_features_in_, 20_000_000 // len(inputs.model.classes_))
    pipeline = peers.sklearn_pipeline(n_grams=2)
    pipeline.set_params(tfidfvectorizer__max_features=n_terms, linearsvc__max_iter=1)
    return pipeline.fit(inputs.spaced.texts, inputs.labels)


def save_and_load(inputs):
    """Both sides replace a file safely, read it back and give a first answer."""

    def ours():
        model.save(path)
        return ftc.load(path).predict(inputs.few[:1])

    def theirs():
        with atomic_write(path) as file:
            pickle.dump(pipeline, file)
        return pickle.loads(path.read_bytes()).predict(inputs.few[:1])

    model, pipeline, path = inputs.model, pipeline_like_ours(inputs), inputs.folder / "saved"
    return Job(ours), Job(theirs)


FEATURES: dict[str, Feature] = {
    "Vectorizer, fit_transform": vectorizing({}, TfidfVectorizer()),
    "Vectorizer, transform": transform,
    "Vectorizer, word pairs": vectorizing(
        {"ngram_range": (1, 2)}, TfidfVectorizer(ngram_range=(1, 2))
    ),
    "Vectorizer, characters": vectorizing(
        {"tokens": "characters", "ngram_range": (2, 4)},
        TfidfVectorizer(analyzer="char", ngram_range=(2, 4)),
    ),
    "Vectorizer, stems": vectorizing(
        {"stemmer": "english", "stop_words": "english"},
        TfidfVectorizer(**peers.PREPARING["stemmer"], stop_words="english"),
    ),
    "Vectorizer, HTML": vectorizing(
        {"strip_html": True},
        TfidfVectorizer(**peers.PREPARING["strip_html"]),
        lambda text: f"<p>{text}</p>".replace(", ", ",&nbsp;").replace("\n", "</p><p class='a'>"),
    ),
    "Vectorizer, chi-squared": vectorizing(
        {"select": "chi2", "max_features": 300},
        make_pipeline(TfidfVectorizer(), SelectKBest(chi2, k=300)),
    ),
    "tokenize": tokenize,
    "Default model, fit": default_fit,
    "Default model, multi-label fit": multilabel_fit,
    "predict, a list": answering(ftc.TextClassifier.predict),
    "predict, an Arrow column": answering(ftc.TextClassifier.predict, pa.array),
    "predict_proba": answering(ftc.TextClassifier.predict_proba, k=-1),
    "top_k": answering(ftc.TextClassifier.top_k, k=5),
    "classify_many": answering(lambda model, texts: list(model.classify_many(texts))),
    "classify": classify,
    "explain": explain,
    "partial_fit": partial_fit,
    "Rules": rules,
    "MarkovChain (the peer is pure Python)": markov_chain,
    "EM, fit": with_few_labels(ftc.EM(n_checks=0)),
    "CoTraining, fit": with_few_labels(ftc.CoTraining(n_checks=0)),
    "CoEM, fit": with_few_labels(ftc.CoEM(n_checks=0)),
    "ActiveLearner, a round": active_round,
    "evaluate": evaluate,
    "cross_validate": on_folds(ftc.cross_validate),
    "suspect_labels": on_folds(ftc.suspect_labels),
    "tune": tune,
    "save and load": save_and_load,
}
