import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat.classifier import trainer_for

TEXTS, LABELS = texts_and_labels(n_rows=3000, n_terms=2000, n_classes=6, length=6)


@pytest.fixture(scope="module")
def model():
    return ftc.TextClassifier().fit(TEXTS[:1500], LABELS[:1500])


def test_a_few_texts_give_no_certainty():
    texts, labels = ["red apple", "blue sea"] * 10, ["fruit", "water"] * 10
    assert 0.8 < ftc.TextClassifier().fit(texts, labels).classify("red apple").probability < 0.98


@pytest.mark.parametrize("learner", [None, ftc.MultinomialNB(), ftc.KNN(), ftc.Rocchio()], ids=repr)
def test_probabilities_are_calibrated_on_new_texts(learner):
    model = ftc.TextClassifier(learner).fit(TEXTS[:1500], LABELS[:1500])
    labels, probabilities = model.top_k(TEXTS[1500:], 1)
    right, order = labels[:, 0] == LABELS[1500:], np.argsort(probabilities[:, 0])
    assert 0.4 < right.mean() < 0.9
    for part in np.array_split(order, 3):
        assert abs(right[part].mean() - probabilities[part].mean()) < 0.08


def test_labels_that_cannot_be_learned_give_no_confidence():
    labels = np.random.default_rng(0).integers(0, 2, 1000)
    model = ftc.TextClassifier().fit(TEXTS[:1000], labels)
    assert model.predict_proba(TEXTS[1000:]).max(axis=1).mean() < 0.56


def test_it_abstains_when_unsure_and_finds_the_threshold_for_a_precision(model):
    for threshold in (
        model.threshold_for_precision(0.9),
        model.threshold_for_precision(0.9, TEXTS[1500:], LABELS[1500:]),
    ):
        answers = list(model.classify_many(TEXTS[1500:], threshold))
        assert answers[:50] == [model.classify(text, threshold) for text in TEXTS[1500:1550]]
        pairs = zip(answers, LABELS[1500:], strict=True)
        given = [answer.label == label for answer, label in pairs if answer.reason is None]
        unsure = [answer for answer in answers if answer.reason == "unsure"]
        assert np.mean(given) == pytest.approx(0.9, abs=0.04)
        assert unsure
        assert all(answer.label is None and answer.probability < threshold for answer in unsure)


def test_a_hierarchy_stops_at_the_parent_when_unsure():
    texts = ["sport ball tennis", "sport ball golf", "money bank loan", "money bank tax"] * 30
    labels = ["sport/tennis", "sport/golf", "money/loan", "money/tax"] * 30
    model = ftc.TextClassifier(ftc.Hierarchy(ftc.LinearSVM()), min_probability=0.8).fit(
        texts, labels
    )
    asked = ["sport ball tennis", "sport ball", "ball bank"]
    assert [answer.label for answer in model.classify_many(asked)] == [
        "sport/tennis",
        "sport",
        None,
    ]


def test_a_chosen_learner_and_vectorizer_score_as_their_pipeline_does():
    parts = ftc.Vectorizer.recommended(), ftc.LinearSVM()
    model = ftc.TextClassifier(parts[1], parts[0]).fit(TEXTS[:500], LABELS[:500])
    expected = make_pipeline(*parts).fit(TEXTS[:500], LABELS[:500]).decision_function(TEXTS)
    assert model.vectorizer_.map_.folded
    np.testing.assert_allclose(model.decision_function(TEXTS), expected, atol=1e-4)


def test_quantised_weights_score_almost_as_exact_ones(model, monkeypatch, tmp_path):
    monkeypatch.setattr("fasttextcat.pipeline.compaction._MIN_QUANTISED_BYTES", 0)
    ftc.TextClassifier().fit(TEXTS[:1500], LABELS[:1500]).save(tmp_path / "small.ftc")
    model.save(tmp_path / "exact.ftc")
    assert (tmp_path / "small.ftc").stat().st_size < (tmp_path / "exact.ftc").stat().st_size
    scores = ftc.load(tmp_path / "small.ftc").decision_function(TEXTS)
    np.testing.assert_allclose(scores, model.decision_function(TEXTS), atol=0.03)


def test_an_explanation_gives_each_terms_true_part(model):
    text = f"{TEXTS[0].upper()} — ﬁ{TEXTS[1]}"
    for label in model.classes_[:2]:
        explanation, code = model.explain(text, label), model.classes_.tolist().index(label)
        assert explanation.bias == pytest.approx(model.learner_.intercept_[code], abs=1e-5)
        assert explanation.score == pytest.approx(model.decision_function([text])[0, code])


def test_knn_explains_by_its_neighbours():
    model = ftc.TextClassifier(ftc.KNN(3)).fit(TEXTS[:100], LABELS[:100])
    nearest, *others = model.explain(TEXTS[7]).neighbours
    assert (nearest, len(others)) == ((7, LABELS[7], pytest.approx(1)), 2)


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("这家酒店很好", "这家酒店很差"),
        ("โรงแรมดีมาก", "โรงแรมแย่มาก"),
        ("hotel 👍", "hotel 👎"),
        ("5 star", "1 star"),
        ("C++", "C#"),
    ],
)
def test_two_texts_are_enough_to_tell_them_apart(good, bad):
    model = ftc.TextClassifier().fit([good, bad], [True, False])
    assert model.classify(good).label is True
    assert model.classify(bad).label is False


def test_rare_classes_are_predicted():
    texts = [*TEXTS[:990], *(f"{text} idiot scum" for text in TEXTS[990:1000]), "refund refund"]
    model = ftc.TextClassifier().fit(texts, pd.Series(["ok"] * 990 + ["abuse"] * 10 + ["money"]))
    asked = [f"{TEXTS[2000]} idiot scum", TEXTS[2001], "refund"]
    assert model.predict(asked).tolist() == ["abuse", "ok", "money"]


def test_sorted_rows_are_as_good_as_shuffled_ones(model):
    labels, texts = zip(*sorted(zip(LABELS[:1500], TEXTS[:1500], strict=True)), strict=True)
    accuracy = ftc.TextClassifier().fit(texts, labels).score(TEXTS[1500:], LABELS[1500:])
    assert accuracy == pytest.approx(model.score(TEXTS[1500:], LABELS[1500:]), abs=0.01)


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        (["a", "b"], ["x", "x"], "one class"),
        ([], [], "no rows"),
        (["a", "b"], ["x"], "2 texts or rows but 1 labels"),
        (["a", "b", "c"], ["x", None, "y"], "missing.*row 1"),
        (["a", "b"], [0.5, 1.5], "continuous"),
        (["a", "b"], ["x", ["y"]], "single label"),
        (["", ""], ["x", "y"], "no word"),
        ("ab", ["x", "y"], "one string"),
    ],
)
def test_bad_training_data_is_refused_and_the_fit_stays(model, texts, labels, cause):
    before = model.predict_proba(TEXTS[:5])
    with pytest.raises(ftc.InputError, match=cause):
        model.fit(texts, labels)
    np.testing.assert_array_equal(model.predict_proba(TEXTS[:5]), before)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(LABELS[:2], "3 texts or rows and 2 labels"), ([["a"]] * 3, "one label a row")],
)
def test_a_score_needs_labels_that_match_the_answers(model, labels, cause):
    with pytest.raises(ftc.InputError, match=cause):
        model.score(TEXTS[:3], labels)


def test_a_multilabel_score_is_not_taken_against_single_labels():
    model = ftc.TextClassifier().fit(["aa", "bb"] * 3, [["a"], ["b"]] * 3)
    assert model.score(["aa", "bb"], [["a"], []]) == 0.5
    with pytest.raises(ftc.InputError, match="a list of labels"):
        model.score(["aa", "bb"], ["a", "b"])


def test_nested_lists_of_0_and_1_are_an_indicator_matrix():
    texts, rows = ["aa", "bb", "aa cc"], [[1, 0, 0], [0, 1, 0], [1, 0, 1]]
    for labels in rows * 4, np.array(rows * 4), pd.Series(rows * 4):
        model = ftc.TextClassifier().fit(texts * 4, labels)
        assert model.predict(texts).tolist() == rows
        assert model.score(texts, rows) == 1
    batched = ftc.TextClassifier(ftc.MultinomialNB()).partial_fit(texts * 4, np.array(rows * 4))
    assert batched.predict(texts).tolist() == rows


@pytest.mark.parametrize("form", [list, np.array])
def test_equally_long_lists_of_names_are_answered_with_lists(form):
    sets = [["a", "b"], ["a", "c"]]
    assert ftc.TextClassifier().fit(["x", "y"] * 4, form(sets * 4)).predict(["x", "y"]) == sets


def test_a_model_of_one_column_finds_it_in_a_table_or_asks_for_it(model):
    for table in pd.DataFrame({"body": TEXTS}), pd.DataFrame({"id": 1, "text": TEXTS}):
        assert model.predict(table).tolist() == model.predict(TEXTS).tolist()
    with pytest.raises(ftc.InputError, match="Pass the one with the texts"):
        model.predict([{"subject": "a", "body": "b"}])


def test_masked_labels_are_missing_and_times_are_no_labels():
    with pytest.raises(ftc.InputError, match="missing"):
        ftc.TextClassifier().fit(TEXTS[:3], np.ma.array([0, 1, 2], mask=[0, 0, 1]))
    with pytest.raises(ftc.InputError, match="datetime64"):
        ftc.TextClassifier().fit(TEXTS[:2], np.array([0, 1], "datetime64[ns]"))


def test_texts_labels_and_weights_may_be_iterators_but_a_setting_may_not():
    data = TEXTS[:100], LABELS[:100], [1, 2] * 50
    streamed, listed = ftc.TextClassifier().fit(*map(iter, data)), ftc.TextClassifier().fit(*data)
    np.testing.assert_array_equal(streamed.predict_proba(TEXTS), listed.predict_proba(TEXTS))
    with pytest.raises(ftc.InputError, match="iterator"):
        ftc.TextClassifier(vectorizer=ftc.Vectorizer(stop_words=iter(["a"]))).fit(*data)


def test_an_unfitted_model_says_so():
    for method in "predict", "predict_proba", "classify", "explain", "top_k", "save":
        with pytest.raises(ValueError, match="not fitted"):
            getattr(ftc.TextClassifier(), method)(["text"])


def test_fields_are_matched_by_name():
    fields = {"subject": TEXTS[:300], "body": TEXTS[300:600]}
    model = ftc.TextClassifier().fit(fields, LABELS[:300])
    swapped = {"body": fields["body"], "subject": fields["subject"]}
    np.testing.assert_array_equal(model.predict_proba(swapped), model.predict_proba(fields))
    assert model.classify({"body": TEXTS[300], "subject": TEXTS[0]}) == next(
        model.classify_many(fields)
    )
    with pytest.raises(ftc.InputError, match="subject"):
        model.predict({"body": TEXTS})


def test_a_huge_text_is_scored(model):
    huge = (TEXTS[0] + " ") * (20_000_000 // len(TEXTS[0])) + "x" * 5_000_000
    assert model.classify(huge).label == model.classify((TEXTS[0] + " ") * 100).label


@pytest.mark.parametrize("change", [{"loss": "hinge"}, {"C": 2.0}, {"negatives": "auto"}])
def test_a_nested_setting_changes_the_default_in_that_alone(change, tmp_path):
    texts, label_sets = TEXTS[:200], [[label] for label in LABELS[:200]]
    expected = ftc.TextClassifier().fit(texts, label_sets).learner_.get_params() | change
    nested = {f"learner__{name}": value for name, value in change.items()}
    changed = clone(ftc.TextClassifier().set_params(**nested)).fit(texts, label_sets)
    changed.save(tmp_path / "model.ftc")
    tuned = ftc.tune(texts, label_sets, {name: [value] for name, value in nested.items()}, cv=2)
    for model in changed, ftc.load(tmp_path / "model.ftc").fit(texts, label_sets), tuned.model:
        assert model.learner_.get_params() == expected
        assert trainer_for(model).quantises
    X = changed.vectorizer_.transform(texts)
    alone = changed.learner.fit(X, label_sets)
    np.testing.assert_array_equal(alone.coef_, ftc.LinearSVM(**expected).fit(X, label_sets).coef_)


def test_an_svm_that_is_passed_keeps_its_settings():
    model = ftc.TextClassifier(ftc.LinearSVM()).fit(TEXTS[:200], [[y] for y in LABELS[:200]])
    assert model.learner_.get_params() == ftc.LinearSVM().get_params()
    assert not trainer_for(model).quantises


def test_it_works_in_a_grid_search():
    search = GridSearchCV(
        ftc.TextClassifier(), {"learner__C": [1e-6, 1], "vectorizer__tf": ["raw"]}
    )
    best = search.fit(TEXTS[:300], LABELS[:300]).best_estimator_
    assert (best.learner_.C, best.vectorizer_.tf) == (search.best_params_["learner__C"], "raw")


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 3)])
def test_naive_bayes_in_batches_equals_one_fit(ngram_range, tmp_path):
    counts = ftc.Vectorizer(tf="raw", term_weight=None, norm=None, ngram_range=ngram_range)
    labels, texts = zip(*sorted(zip(LABELS[:600], TEXTS[:600], strict=True))[::-1], strict=True)
    model = ftc.TextClassifier(ftc.MultinomialNB(), counts)
    for start in range(0, 600, 75):
        model.partial_fit(texts[start : start + 75], labels[start : start + 75])
        model.save(tmp_path / "model.ftc")
        model = ftc.load(tmp_path / "model.ftc")
    whole = ftc.TextClassifier(ftc.MultinomialNB(), counts).fit(texts, labels)
    assert model.vectorizer_.vocabulary_.keys() == whole.vectorizer_.vocabulary_.keys()
    np.testing.assert_allclose(
        model.decision_function(TEXTS), whole.decision_function(TEXTS), atol=1e-4
    )


@pytest.mark.parametrize("learner", [ftc.Rocchio(), ftc.KNN(3)], ids=repr)
def test_a_later_batch_brings_new_words_and_classes(learner):
    model = ftc.TextClassifier(learner).fit(TEXTS[:300], LABELS[:300])
    model.partial_fit(["zebra quokka", "quokka yak", "yak zebra"], ["animals"] * 3)
    assert model.classify("a zebra").label == "animals"
    assert model.score(TEXTS[:300], LABELS[:300]) > 0.8


def test_the_svm_names_the_learners_that_learn_in_batches():
    with pytest.raises(ftc.InputError, match="naive Bayes"):
        ftc.TextClassifier().partial_fit(TEXTS[:50], LABELS[:50])


def test_a_list_of_texts_is_not_taken_for_one_texts_tokens(model):
    assert model.classify(TEXTS[0].split()) == model.classify(TEXTS[0])
    with pytest.raises(ftc.InputError, match="classify_many"):
        model.classify(["qzx vvk", "zzz jjj"])


def test_labels_of_another_type_than_the_classes_are_not_just_counted_wrong(model):
    with pytest.raises(ftc.InputError, match="another type"):
        ftc.evaluate(model, TEXTS[:2], [0, 1])


def test_a_later_text_of_no_weight_adds_no_word():
    model = ftc.TextClassifier(ftc.MultinomialNB()).fit(TEXTS[:50], LABELS[:50])
    model.partial_fit(["zebra", "secret"], LABELS[:2], sample_weight=[1, 0])
    assert model.vectorizer_.vocabulary_.keys() & {"zebra", "secret"} == {"zebra"}
