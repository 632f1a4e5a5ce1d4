import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from synthetic import texts_and_labels

import fasttextcat as ftc

COUNTS = {"tf": "raw", "term_weight": None, "norm": None}
TEXTS, LABELS = texts_and_labels(n_rows=120, n_terms=400, length=30)
TEXTS += ["The Café and the ΟΔΟΣ, x_y", "", "antidisestablishmentarianism " * 300]
LABELS += LABELS[:3]
UNSEEN = texts_and_labels(n_rows=30, n_terms=900, length=150, seed=1)[0]


def rows_by_name(vectorizer, X):
    names = vectorizer.get_feature_names_out()
    return [dict(zip(names[row.indices], row.data.tolist(), strict=True)) for row in X]


def assert_same(X, Y):
    np.testing.assert_allclose(X.toarray(), Y.toarray(), rtol=2e-6, atol=1e-7)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {"sublinear_tf": True}),
        ({"tf": "raw", "norm": "l1"}, {"norm": "l1"}),
        ({"tf": "binary", "term_weight": None}, {"binary": True, "use_idf": False}),
    ],
)
@pytest.mark.parametrize(
    "shared",
    [
        {},
        {"ngram_range": (1, 3), "min_df": 2, "max_df": 0.3},
        {"ngram_range": (2, 4), "stop_words": ["ba", "fa"]},
        {"ngram_range": (1, 2), "max_features": 150, "stop_words": "english"},
        {"min_df": 0.05, "max_df": 40},
    ],
)
def test_sklearn_tokens_give_its_terms_and_values(ours, theirs, shared):
    vectorizer = ftc.Vectorizer(tokens="sklearn", **ours, **shared)
    peer = TfidfVectorizer(**theirs, **shared)
    assert_same(vectorizer.fit_transform(TEXTS), peer.fit_transform(TEXTS))
    assert vectorizer.vocabulary_ == peer.vocabulary_
    assert_same(vectorizer.transform(UNSEEN), peer.transform(UNSEEN))


@pytest.mark.parametrize(("tokens", "joiner"), [("unicode", " "), ("characters", "")])
def test_counts_match_a_naive_count(tokens, joiner):
    vectorizer = ftc.Vectorizer(tokens=tokens, ngram_range=(1, 3), **COUNTS)
    X = vectorizer.fit_transform(TEXTS[:120])
    assert X.has_canonical_format
    for text, row in zip(TEXTS[:120], rows_by_name(vectorizer, X), strict=True):
        units = text.split() if joiner else text
        runs = (units[i : i + n] for n in (1, 2, 3) for i in range(len(units) - n + 1))
        assert row == Counter(map(joiner.join, runs))


VARIANTS = [
    ftc.Vectorizer(),
    ftc.Vectorizer.recommended(),
    ftc.Vectorizer.recommended(min_df=3, stop_words=["ba"], stemmer={"da": "fa"}),
    ftc.Vectorizer(ngram_range=(2, 3), term_weight="redundancy", stemmer="english"),
    ftc.Vectorizer(term_weight="nb", select="chi2", max_features=50, subwords=(2, 3)),
    ftc.Vectorizer(tokens="characters", ngram_range=(2, 5), strip_html=True),
]


@pytest.mark.parametrize("vectorizer", VARIANTS, ids=repr)
def test_fitting_threads_and_saving_all_give_the_same_rows(vectorizer, tmp_path, monkeypatch):
    monkeypatch.setattr("fasttextcat._base.threads._WORK_PER_THREAD", 100)
    monkeypatch.setattr("fasttextcat.features.vectorizer._TEXTS_PER_BATCH", 50)
    path, results = tmp_path / "vectorizer.ftc", set()
    for n_jobs, texts in (1, TEXTS), (2, TEXTS), (8, iter(TEXTS)):
        X = vectorizer.set_params(n_jobs=n_jobs).fit_transform(texts, LABELS)
        vectorizer.save(path)
        results.add((path.read_bytes(), X.indices.tobytes(), X.data.tobytes()))
    assert len(results) == 1
    for copy in vectorizer, ftc.load(path), pickle.loads(pickle.dumps(vectorizer)):
        assert_same(copy.transform(TEXTS), X)
        assert len(set(copy.get_feature_names_out())) == X.shape[1]


WITH_GAPS = ["nice hotel, a very nice hotel indeed", None, "", "Ünï 好"]


@pytest.mark.parametrize(
    "column",
    [
        tuple(WITH_GAPS),
        [np.str_(WITH_GAPS[0]), float("nan"), pd.NA, WITH_GAPS[3]],
        np.array(WITH_GAPS, object),
        np.array([text or "" for text in WITH_GAPS]),
        pd.Series(WITH_GAPS, dtype=object),
        pd.Series(WITH_GAPS, dtype="string[pyarrow]", index=[9, 3, 1, 0]),
        pd.Series(WITH_GAPS, dtype="category"),
        pl.Series(WITH_GAPS),
        pa.array(["skipped"] * 9 + WITH_GAPS)[9:],
        pa.array(["skipped"] * 9 + WITH_GAPS, pa.string_view())[9:],
        pa.chunked_array([WITH_GAPS[:1], [], WITH_GAPS[1:]], pa.large_string()),
        pa.array(WITH_GAPS).dictionary_encode(),
        {
            "subject": ["nice hotel", None, "", "Ünï"],
            "body": ["a very nice hotel indeed", "", None, "好"],
        },
    ],
    ids=lambda column: type(column).__name__,
)
def test_every_kind_of_column_gives_the_same_rows(column):
    vectorizer = ftc.Vectorizer(**COUNTS)
    first = {"nice": 2, "hotel": 2, "a": 1, "very": 1, "indeed": 1}
    expected = [first, {}, {}, {"ünï": 1, "好": 1}]
    assert rows_by_name(vectorizer, vectorizer.fit_transform(column)) == expected


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ("one text", "one string"),
        (np.array([["a"], ["b"]]), "whole ndarray"),
        (["a", 7], "Text 1 is int"),
        ([b"a"], "Decode"),
        ({"a": ["x"], "b": ["x", "y"]}, "different numbers"),
        ([], "empty vocabulary"),
        (["", "..."], "no word"),
    ],
)
def test_bad_texts_are_refused_by_name(texts, cause):
    with pytest.raises(ftc.InputError, match=cause):
        ftc.Vectorizer().fit(texts)


@pytest.mark.parametrize(
    "settings",
    [
        {"ngram_range": (2, 1)},
        {"ngram_range": (1, 99)},
        {"tf": "sqrt"},
        {"min_df": 1.5},
        {"select": "chi2"},
        {"stop_words": "klingon"},
        {"stemmer": "klingon"},
        {"subwords": 3},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(ftc.InputError, match=next(iter(settings))):
        ftc.Vectorizer(**settings).fit(TEXTS, LABELS)


def test_a_dropped_word_leaves_no_trace_in_the_file(tmp_path):
    texts = [*TEXTS[:-1], f"{TEXTS[0]} qzxjvw {TEXTS[1]}"]
    ftc.TextClassifier(vectorizer=ftc.Vectorizer.recommended(min_df=2)).fit(texts, LABELS).save(
        tmp_path / "model.ftc"
    )
    assert b"zxj" not in (tmp_path / "model.ftc").read_bytes()
    names = ftc.load(tmp_path / "model.ftc").vectorizer_.get_feature_names_out()
    assert not any("zx" in name for name in names)


@pytest.mark.parametrize(
    ("settings", "text", "expected"),
    [
        ({"stemmer": "english", "stop_words": ["The"]}, "The cats, the cat", {"cat": 2}),
        ({"stemmer": {"Mice": "mouse"}}, "MICE mouse cat", {"mouse": 2, "cat": 1}),
        ({}, ["New York", "a", "", "a"], {"New York": 1, "a": 2}),
        (
            {"strip_html": True},
            "<p class=x>Caf&eacute;</p><script>no()</script>a<br>b &lt; c<!-- no -->",
            {"café": 1, "a": 1, "b": 1, "c": 1},
        ),
    ],
)
def test_stems_lemmas_tokens_and_html(settings, text, expected):
    vectorizer = ftc.Vectorizer(**settings, **COUNTS).fit([text])
    assert rows_by_name(vectorizer, vectorizer.transform([text])) == [expected]


def test_a_word_adds_a_unit_vector_of_its_subwords():
    vectorizer = ftc.Vectorizer(subwords=(3, 3), term_weight=None).fit(["cat"])
    known, unknown = rows_by_name(vectorizer, vectorizer.transform(["cat", "cats"]))
    third, quarter = 1.25 / 3**0.5, 1.25 / 2
    assert known == pytest.approx({"cat": 1, "[<ca]": third, "[cat]": third, "[at>]": third})
    assert unknown == pytest.approx({"[<ca]": quarter, "[cat]": quarter})


def test_a_share_of_the_texts_is_met_exactly():
    texts = ["a"] * 7 + ["b"] * 29 + ["c"] * 64
    names = ftc.Vectorizer(min_df=0.07, max_df=0.29).fit(texts).get_feature_names_out()
    assert sorted(names) == ["a", "b"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["a", "c", "'", "+", "#", " ", "é", "\u0301", "好", "ดี", "b " * 20]),
            max_size=6,
        ).map("".join)
        | st.just(["given", "tokens"]),
        max_size=150,
    ),
    st.sampled_from(["unicode", "punctuation", "sklearn"]),
)
def test_a_text_gives_the_same_row_whatever_its_neighbours(texts, tokens):
    vectorizer = ftc.Vectorizer(tokens=tokens, ngram_range=(1, 2))
    together = vectorizer.fit_transform([*texts, "some words"]).toarray()[:-1]
    assert (vectorizer.transform(texts).toarray() == together).all()
    for text, row in zip(texts, together, strict=True):
        assert (vectorizer.transform([text]).toarray() == row).all()
