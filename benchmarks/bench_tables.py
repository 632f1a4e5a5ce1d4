"""Tables with planted rules on a category and an amount, and texts in several fields."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder
from sklearn.svm import LinearSVC

from harness.data import on
from harness.jobs import Job, Quality
from harness.models import default_model


def planted(texts, labels, seed):
    rng, size = np.random.default_rng(seed), len(texts)
    tiers = rng.choice(["free", "pro", "gold"], size, p=[0.6, 0.3, 0.1])
    amounts = rng.lognormal(4.3, 1, size).round(2)
    is_reviewed = (amounts > 200) & (np.unique(labels, return_inverse=True)[1] % 3 == 0)
    labels = np.where(is_reviewed, "review", np.char.mod("%s", labels))
    frame = pd.DataFrame({"body": texts, "tier": tiers, "amount": amounts})
    return frame, np.where(tiers == "gold", "vip", labels)


def column_transformer(frame, labels):
    columns = make_column_transformer(
        (TfidfVectorizer(sublinear_tf=True), "body"),
        (OneHotEncoder(handle_unknown="ignore"), ["tier"]),
        (KBinsDiscretizer(10), ["amount"]),
    )
    return make_pipeline(columns, LinearSVC()).fit(frame, labels)


@on("zipf_line_20", "clinc150")
def test_categories_and_numbers(row, corpus):
    train = planted(corpus.texts, corpus.labels, 0)
    frame, truth = planted(corpus.test_texts, corpus.test_labels, 1)

    def scoring(model):
        return Job(lambda: model.predict(frame))

    accuracy = Quality("accuracy", lambda labels: np.mean(labels == truth), style=".4f")
    row = row("predict, a text, a category and an amount", corpus, accuracy)
    row.time(scoring(default_model().fit(*train)))
    row.peer("ColumnTransformer, unigrams", lambda: scoring(column_transformer(*train)), target=10)


@on("clinc150", "imdb", "zipf_cyrillic")
@pytest.mark.parametrize("column", [list, pa.array], ids=["lists", "Arrow"])
def test_several_fields(row, corpus, column):
    def in_two(texts):
        cuts = [(text, text.find(" ", len(text) // 4) + 1) for text in texts]
        subjects, bodies = [t[:n] for t, n in cuts], [t[n:] for t, n in cuts]
        return {"subject": column(subjects), "body": column(bodies)}

    one, two = (default_model().fit(x, corpus.labels) for x in (corpus.texts, in_two(corpus.texts)))
    whole, parts = column(corpus.test_texts), in_two(corpus.test_texts)
    row = row(f"predict, two fields as {'lists' if column is list else 'Arrow'}", corpus)
    row.time(Job(lambda: two.predict(parts)))
    row.beside("ours, one field", Job(lambda: one.predict(whole)), target=round(1 / 1.3, 2))
