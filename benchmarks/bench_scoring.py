"""From texts to labels."""

from functools import partial

import pytest

from harness.data import on
from harness.jobs import Job, accuracy, on_texts, reading_texts
from harness.models import default_model, unigram_svm
from peers import text as peers


@on("zipf_long", "zipf_line", "20newsgroups", "clinc150")
def test_predict_unigram(row, corpus):
    model = unigram_svm().fit(corpus.texts, corpus.labels)
    row = row("predict, unigram SVM", corpus, accuracy(corpus.test_labels))
    row.time(on_texts(model.predict, corpus.test_texts))
    row.peer("scikit-learn", lambda: peers.sklearn_predict(corpus), target=25)
    row.peer("fastText", lambda: peers.fasttext_predict(corpus, 1), target=8)
    row.peer("underthesea-core", lambda: peers.underthesea_predict(corpus), target=3)
    row.peer("Vowpal Wabbit", lambda: peers.vowpal_wabbit_predict(corpus, 1), target=3)
    row.peer("Vowpal Wabbit, two cores", lambda: peers.vowpal_wabbit_predict(corpus, 2))
    row.beside("only reading", reading_texts(corpus.test_texts))


@on("zipf_long", "webkb", "20newsgroups", "ohsumed_single")
@pytest.mark.parametrize("option", ["stemmer", "strip_html"])
def test_predict_prepared(row, corpus, option):
    """Either target is enough."""

    def predicting(**params):
        model = default_model().set_params(**params).fit(corpus.texts, corpus.labels)
        return on_texts(model.predict, corpus.test_texts)

    def with_sklearn():
        sample = corpus.sample(3000, len(corpus.test_texts))
        pipeline = peers.sklearn_pipeline(2, **peers.PREPARING[option])
        return Job(partial(pipeline.fit(sample.texts, sample.labels).predict, corpus.test_texts))

    row = row(f"predict with {option}", corpus)
    row.time(predicting(**{f"vectorizer__{option}": "english" if option == "stemmer" else True}))
    row.beside("ours without", predicting(), target=0.5)
    row.peer("scikit-learn", with_sklearn, target=5)


@on("zipf_long", "zipf_line", "20newsgroups", "imdb", "clinc150", "ohsumed_single")
def test_predict_default(row, corpus):
    model = default_model().fit(corpus.texts, corpus.labels)
    row = row("predict, default model", corpus, accuracy(corpus.test_labels))
    row.time(on_texts(model.predict, corpus.test_texts))
    row.peer("fastText, word pairs", lambda: peers.fasttext_predict(corpus, 2), target=9)
    row.beside("only reading", reading_texts(corpus.test_texts))


@on("zipf_long", "20newsgroups")
@pytest.mark.parametrize(
    ("model", "n_grams"), [(unigram_svm, 1), (default_model, 2)], ids=["unigram", "default"]
)
def test_classify_one(row, corpus, model, n_grams):
    classify = model().fit(corpus.texts, corpus.labels).classify
    texts = [text[len(text) // 2 :][:80] for text in corpus.test_texts if len(text) >= 160][:2000]
    row = row(f"classify 80 chars, {model.__name__}", corpus)
    row.time(on_texts(lambda texts: [classify(text) for text in texts], texts, n_calls=len(texts)))
    row.peer("fastText", lambda: peers.fasttext_predict_each(corpus, n_grams, texts), target=2)
