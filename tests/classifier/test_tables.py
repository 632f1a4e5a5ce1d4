"""Frames and records as input, with categories and numbers beside the texts."""

import datetime
import pickle
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from synthetic import texts_and_labels

import fasttextcat as ftc

RNG = np.random.default_rng(0)
TEXTS, TOPICS = texts_and_labels(n_rows=1200, n_terms=1000, n_classes=3, length=14)
FRAME = pd.DataFrame(
    {
        "subject": [" ".join(text.split()[:4]) for text in TEXTS],
        "body": [" ".join(text.split()[4:]) for text in TEXTS],
        "tier": RNG.choice(np.array(["Free", "Pro", "Gold", None]), 1200),
        "amount": np.where(RNG.random(1200) < 0.05, np.nan, RNG.integers(400, size=1200)),
        "urgent": RNG.random(1200) < 0.5,
    }
)
LABELS = np.where(FRAME.amount > 200, "review", np.where(FRAME.tier == "Gold", "vip", TOPICS))
NEW, TRUTH = FRAME[900:], LABELS[900:]


def records_of(frame):
    return pa.Table.from_pandas(frame, preserve_index=False).to_pylist()


FORMS = {
    "pandas": lambda frame: frame,
    "categorical": lambda frame: frame.astype({"tier": "category", "amount": "Int64"}),
    "concatenated": lambda frame: pd.concat([frame[:9], frame[9:]]).astype({"body": "string"}),
    "polars": lambda frame: pl.DataFrame(records_of(frame)),
    "polars categories": lambda frame: pl.DataFrame(records_of(frame)).cast(
        {"tier": pl.Categorical}
    ),
    "arrow": lambda frame: pa.Table.from_pylist(records_of(frame)),
    "arrow batch": lambda frame: pa.RecordBatch.from_pylist(records_of(frame)),
    "records": records_of,
    "stream": lambda frame: iter(records_of(frame)),
    "named tuples": lambda frame: list(frame.itertuples(index=False)),
    "series of dicts": lambda frame: pd.Series(records_of(frame)),
    "typed amounts": lambda frame: frame.assign(
        amount=[f"${x:.2f}" if x == x else "n/a" for x in frame.amount]
    ),
    "dict": lambda frame: frame.to_dict("list"),
}


@pytest.fixture(scope="module")
def model():
    return ftc.TextClassifier().fit(FRAME[:900], LABELS[:900])


def test_rules_on_a_category_and_a_number_are_learned_and_calibrated(model):
    assert model.vectorizer_.value_fields == ["tier", "amount", "urgent"]
    assert (accuracy := model.score(NEW, TRUTH)) > 0.93
    assert abs(model.predict_proba(NEW).max(axis=1).mean() - accuracy) < 0.04


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_a_table_gives_the_same_model_and_answers(model, form):
    expected = model.predict_proba(NEW)
    other = ftc.TextClassifier().fit(form(FRAME[:900]), LABELS[:900])
    np.testing.assert_array_equal(other.predict_proba(NEW), expected)
    shuffled = NEW[NEW.columns[::-1]].assign(extra=1)
    np.testing.assert_array_equal(model.predict_proba(form(shuffled)), expected)
    assert [one.label for one in model.classify_many(form(NEW))] == model.predict(NEW).tolist()
    assert ftc.evaluate(model, form(NEW), TRUTH).accuracy == model.score(NEW, TRUTH)


def test_one_row_in_any_form_gets_its_answer(model):
    record, expected = records_of(NEW)[0], next(model.classify_many(NEW))
    for row in record, NEW.iloc[0], NEW[:1], namedtuple("Row", record)(**record):
        assert model.classify(row) == expected
        assert model.predict(row).tolist() == [expected.label]
        assert model.explain(row).label == expected.label


def test_the_fused_rows_are_those_that_were_learned_from():
    vectorizer = ftc.Vectorizer(ngram_range=(1, 2), subwords=(3, 4))
    X = vectorizer.fit_transform(FRAME, LABELS)
    assert abs(X - vectorizer.transform(FRAME)).max() < 1e-6
    column = X[:, vectorizer.vocabulary_["tier is gold"]].toarray().ravel()
    np.testing.assert_array_equal(column > 0, FRAME.tier == "Gold")


@pytest.mark.parametrize("n_classes", [2, 5])
def test_folded_and_interleaved_weights_score_as_the_plain_ones(n_classes):
    labels = LABELS if n_classes == 5 else LABELS == "review"
    vectorizer = ftc.Vectorizer(ngram_range=(1, 2), subwords=(3, 4))
    model = ftc.TextClassifier(ftc.LinearSVM(class_weight="balanced"), vectorizer)
    plain = ftc.LinearSVM(class_weight="balanced").fit(
        vectorizer.fit_transform(FRAME, labels), labels
    )
    expected = plain.decision_function(vectorizer.transform(NEW))
    np.testing.assert_allclose(model.fit(FRAME, labels).decision_function(NEW), expected, atol=0.02)


def test_an_explanation_names_values_and_places_words(model):
    row = {"subject": "é " + TEXTS[0], "body": TEXTS[1], "tier": "gold", "amount": 390, "urgent": 1}
    found = model.explain(row)
    assert (found.label, found.terms[0].term) == ("review", "amount over 200")
    assert found.bias + sum(term.contribution for term in found.terms) == pytest.approx(found.score)
    joined = f"{row['subject']}\n{row['body']}"
    words = [(term, joined[a:b]) for term, _, spans in found.terms for a, b in spans]
    assert len(words) > 28
    assert all(term == text for term, text in words)
    assert ftc.describe(model).strongest_terms["vip"][0].term == "tier is gold"


def test_missing_and_unseen_values_are_ordinary(model):
    blank = dict.fromkeys(FRAME.columns)
    assert model.classify(blank).reason == "empty"
    assert model.classify(blank | {"tier": " GOLD ", "amount": "$12.50"}).label == "vip"
    assert model.classify(blank | {"body": TEXTS[0], "tier": "new"}).label == TOPICS[0]


def test_flags_are_known_however_they_are_written(model):
    for flags in NEW.urgent * 1, NEW.urgent * 1.0, NEW.urgent.map({True: "Yes", False: "no"}):
        np.testing.assert_array_equal(
            model.predict_proba(NEW.assign(urgent=flags)), model.predict_proba(NEW)
        )


def test_a_word_is_not_a_value(model):
    row = {"subject": "gold", "body": "tier is gold", "tier": "Free", "amount": 1, "urgent": False}
    assert "tier is gold" not in [term.term for term in model.explain(row).terms]


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"stop_words": ["the"]},
        {"stemmer": "english"},
        {"tokens": "sklearn"},
        {"ngram_range": (1, 3)},
    ],
    ids=str,
)
def test_word_pairs_do_not_cross_fields(params):
    vectorizer = ftc.Vectorizer(**{"ngram_range": (1, 2)} | params)
    vectorizer.fit({"a": ["not good", "red fox"], "b": ["ran off", "big dog"]})
    assert set(vectorizer.vocabulary_) == {
        *["not", "good", "red", "fox", "ran", "off", "big", "dog"],
        *["not good", "red fox", "ran off", "big dog"],
    }
    found = vectorizer.transform({"a": ["not", "not good"], "b": ["good", None]})
    assert found.getnnz(axis=1).tolist() == [2, 3]
    assert (found[1] != vectorizer.transform(["not good"])).nnz == 0


def test_it_is_saved_and_pickled(model, tmp_path):
    model.save(tmp_path / "model.ftc")
    for copy in ftc.load(tmp_path / "model.ftc"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(NEW), model.predict_proba(NEW))


def test_the_tools_of_scikit_learn_and_of_the_package_take_a_frame(tmp_path):
    assert cross_val_score(ftc.TextClassifier(), FRAME, LABELS, cv=3).min() > 0.9
    search = GridSearchCV(ftc.TextClassifier(), {"learner__C": [1, 2]}, cv=2).fit(FRAME, LABELS)
    assert search.best_score_ > 0.9
    report = ftc.cross_validate(FRAME, LABELS, cv=3)
    assert report.accuracy > 0.9
    report.save_html(tmp_path / "report.html")
    assert ftc.tune(FRAME, LABELS, cv=2).model.score(NEW, TRUTH) > 0.9
    assert ftc.compare(FRAME[:300], LABELS[:300], cv=2).best.score > 0.8
    assert len(ftc.suspect_labels(FRAME, LABELS, cv=2)) == len(FRAME)
    assert len(ftc.ActiveLearner(FRAME, keywords=["ba"]).query(5)) == 5


def test_later_batches_bring_words_and_keep_the_values():
    model = ftc.TextClassifier(ftc.MultinomialNB()).partial_fit(FRAME[:900], LABELS[:900])
    more = NEW.assign(body="zzz zzz zzz zzz")
    assert set(model.partial_fit(more, ["new"] * len(NEW)).predict(more)) == {"new"}
    assert (
        model.explain(FRAME.iloc[0].to_dict() | {"amount": 390}, "review").terms[0].term
        == "amount over 200"
    )


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (NEW.drop(columns="tier"), "Expected the fields"),
        (NEW["body"], "not texts alone"),
        (NEW.assign(amount="12 apples"), "'amount' has '12 apples'"),
        (NEW.assign(body=3), "In the field 'body'"),
        (pd.concat([NEW, NEW["tier"]], axis=1), "two columns named 'tier'"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(model, table, cause):
    with pytest.raises(ftc.InputError, match=cause):
        model.predict(table)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (FRAME.assign(day=datetime.date(2020, 1, 1)), "'day' holds date values"),
        (FRAME[["amount", "urgent"]], "holds texts"),
        (FRAME.assign(queue=LABELS), "'queue', are also a column"),
        (FRAME[["body"]].values.tolist(), "looks like a row"),
        (list(zip(FRAME.subject, FRAME.body, strict=True)), "looks like a row"),
        (set(TEXTS), "no order"),
    ],
)
def test_a_table_that_would_mislead_is_not_learned_from(table, cause):
    with pytest.raises(ftc.InputError, match=cause):
        ftc.TextClassifier().fit(table, pd.Series(LABELS, name="queue"))
