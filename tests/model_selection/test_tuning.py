import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from synthetic import as_texts, rows_and_label_sets, texts_and_labels, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.targets import as_targets
from fasttextcat.classifier import trainer_for
from fasttextcat.features.vectorizer import Vectorizer
from fasttextcat.learners.base.learner import Learner
from fasttextcat.model_selection import tuning
from fasttextcat.model_selection.cost_lanes import joint_problem
from fasttextcat.model_selection.splitting import Splits

SPLITTER = StratifiedKFold(3, shuffle=True, random_state=0)


def calls_of(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or original(*args))
    return calls


def tagged_texts():
    X, label_sets = rows_and_label_sets(n_rows=150, n_classes=3)
    return as_texts(X), label_sets


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("learner", [None, ftc.MultinomialNB(), ftc.KNN()])
def test_pooled_answers_are_those_of_separate_fits(learner, n_classes):
    texts, labels = texts_and_labels(n_classes=n_classes, length=8)
    model = ftc.TextClassifier(learner)
    answers = cross_val_predict(model, texts, labels, cv=SPLITTER)
    report = ftc.cross_validate(texts, labels, model, cv=SPLITTER)
    expected = ftc.Report.from_predictions(labels, answers)
    assert 1.2 / n_classes < report.accuracy < 1
    assert report.macro_f1 == pytest.approx(expected.macro_f1, abs=0.005)
    assert np.mean(report.fold_scores["accuracy"]) == pytest.approx(report.accuracy)
    assert all(answers[m.row] == m.predicted[0] for m in report.mistakes[:10])
    assert report.break_even > 1.2 / n_classes


def test_random_labels_are_not_learned_through_supervised_features_or_copies():
    texts, _ = texts_and_labels(n_rows=300, n_terms=5000)
    labels = np.random.default_rng(0).integers(2, size=300).tolist()
    features = ftc.Vectorizer.recommended(select="chi2", max_features=200)
    model = ftc.TextClassifier(vectorizer=features)
    assert ftc.cross_validate(texts * 3, labels * 3, model).accuracy < 0.6
    assert ftc.tune(texts * 3, labels * 3, model=model).best_score < 0.6


def test_groups_share_a_fold():
    texts, labels = texts_and_labels()
    groups = np.arange(len(texts)) // 6
    folds = Splits(texts, labels, trainer_for(ftc.TextClassifier()), 4, groups, 0).folds
    assert len(folds) == 4
    assert not any(set(groups[fold.train]) & set(groups[fold.test]) for fold in folds)


def test_unlabelled_texts_and_separate_views_are_trained_on_and_never_tested():
    texts, labels = texts_and_labels(n_classes=2, length=40)
    halves = [text.split(maxsplit=20) for text in texts]
    views = {
        "head": [" ".join(half[:-1]) for half in halves],
        "tail": [half[-1] for half in halves],
    }
    model = ftc.CoEM(views=("head", "tail"))
    report = ftc.cross_validate(views, labels[:60] + [None] * 180, model, cv=2)
    assert report.n_texts == 60
    assert report.accuracy > 0.8


def test_calibration_is_fitted_only_on_request():
    texts, labels = texts_and_labels(length=8)
    plain, calibrated = (ftc.cross_validate(texts, labels, calibrate=c) for c in (False, True))
    assert plain.calibration_error is None
    assert calibrated.calibration_error < 0.15
    assert calibrated.accuracy == plain.accuracy


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("kind", [ftc.LinearSVM, ftc.LogisticRegression])
def test_trials_match_grid_search(kind, n_classes):
    texts, labels = texts_and_labels(n_rows=300, n_classes=n_classes, length=8)
    labels[:40] = ["class 0"] * 40
    model = ftc.TextClassifier(kind(class_weight="balanced", tol=1e-6), ftc.Vectorizer())
    grid = {"learner__C": [0.02, 1, 30]}
    expected = GridSearchCV(model, grid, cv=SPLITTER, refit=False).fit(texts, labels).cv_results_
    found = {
        t.params["learner__C"]: t.score
        for t in ftc.tune(texts, labels, grid, model, SPLITTER).trials
    }
    scores = [found[C] for C in grid["learner__C"]]
    assert scores == pytest.approx(expected["mean_test_score"], abs=0.015)
    assert len(set(scores)) > 1


@pytest.mark.parametrize("n_classes", [2, 3, 12, "labels"])
@pytest.mark.parametrize("kind", [ftc.LinearSVM, ftc.LogisticRegression])
@pytest.mark.parametrize("n_cached_terms", [100_000, 10], ids=["plain", "scattered"])
def test_costs_in_lanes_score_as_separate_fits(kind, n_classes, n_cached_terms, monkeypatch):
    monkeypatch.setattr("fasttextcat.learners.solvers.lanes._CACHED_TERMS", n_cached_terms)
    X, labels = rows_and_label_sets()
    if n_classes != "labels":
        X, labels = unit_rows_and_labels(n_classes=n_classes)
        labels[:40] = 0
    repeats = np.r_[:240, :30]
    X, labels = X[repeats], [labels[row] for row in repeats]
    weights = np.random.default_rng(0).integers(0, 4, len(repeats))
    learners = [kind(C, class_weight="balanced", tol=1e-6) for C in (0.02, 1, 30)]
    joint, targets = joint_problem(learners, as_targets(labels, len(labels), weights))
    tables = np.hsplit(joint.trained(as_rows(X), targets).decision_function(X), 3)
    for learner, scores in zip(learners, tables, strict=True):
        expected = learner.fit(X, labels, weights).decision_function(X)
        np.testing.assert_allclose(scores.squeeze(), expected, atol=0.05)


def test_each_trial_is_its_cross_validation_past_the_width_at_which_columns_are_packed():
    texts, labels = texts_and_labels(n_rows=1500, n_terms=200_000, n_classes=2, length=70)
    texts, labels = texts + texts[:5], labels + labels[:5]
    model = ftc.TextClassifier(vectorizer=ftc.Vectorizer(ngram_range=(1, 3)))
    assert model.vectorizer.fit(texts[:750]).n_terms_ > 100_000
    for trial in ftc.tune(texts, labels, {"learner__C": [0.5, 1, 2, 4]}, model, 2).trials:
        alone = ftc.cross_validate(texts, labels, model.set_params(**trial.params), 2)
        assert trial.score == pytest.approx(alone.accuracy, abs=0.002)
        assert trial.score > 0.9


def test_eight_costs_of_two_classes_take_one_fit_a_fold(monkeypatch):
    texts, labels = texts_and_labels(n_classes=2)
    tokenized = calls_of(monkeypatch, Vectorizer, "tokenize")
    features, fits = (
        calls_of(monkeypatch, Vectorizer, "learn"),
        calls_of(monkeypatch, Learner, "learn_anew"),
    )
    monkeypatch.setattr(Splits, "refitted", lambda self, model, trainer: model)
    tuned = ftc.tune(texts, labels, {"learner__C": np.geomspace(0.01, 100, 8)})
    assert (len(tokenized), len(features), len(fits), len(tuned.trials)) == (1, 5, 5, 8)


def test_the_choice_is_refitted_and_saved(tmp_path):
    texts, labels = texts_and_labels(length=8)
    learner = ftc.MultinomialNB()
    grid = {"learner": [learner], "learner__alpha": [1e-9, 0.5], "vectorizer__min_df": [9999, 1]}
    tuned = ftc.tune(texts, labels, grid)
    assert tuned.best_params == {"learner": learner, "learner__alpha": 0.5, "vectorizer__min_df": 1}
    assert learner.alpha == 1
    assert "no terms" in str(tuned)
    tuned.save(tmp_path / "model")
    loaded = ftc.load(tmp_path / "model")
    assert loaded.get_params()["learner__alpha"] == 0.5
    direct = ftc.TextClassifier(ftc.MultinomialNB(0.5)).fit(texts, labels)
    np.testing.assert_array_equal(loaded.predict_proba(texts), direct.predict_proba(texts))


def test_results_do_not_depend_on_threads_or_on_the_order_of_arguments():
    texts, labels = texts_and_labels(length=8)
    model, grid = (
        ftc.TextClassifier(),
        {"learner__C": [0.1, 1], "vectorizer__tokens": ["unicode", "sklearn"]},
    )
    one = ftc.tune(iter(texts), labels, grid, model, n_jobs=1)
    assert one.trials == ftc.tune(model, texts, labels, grid, n_jobs=3).trials
    assert trainer_for(one.model).quantises
    assert (
        ftc.cross_validate(model, texts, labels).accuracy
        == ftc.cross_validate(texts, labels).accuracy
    )


@pytest.mark.parametrize(("budget", "n_trials", "n_folds"), [(1, 1, 1), (22, 3, 2), (999, 3, 5)])
def test_the_budget_stops_the_search_with_trials_on_equal_folds(
    monkeypatch, budget, n_trials, n_folds
):
    fits = calls_of(monkeypatch, Learner, "learn_anew")
    monkeypatch.setattr(tuning, "monotonic", lambda: 2.0 * len(fits))  # a fit takes two seconds
    grid = {"learner__alpha": [1, 0.1, 0.01]}
    tuned = ftc.tune(*texts_and_labels(), grid, ftc.MultinomialNB(), time_budget=budget, n_jobs=1)
    assert [len(trial.fold_scores) for trial in tuned.trials] == [n_folds] * n_trials
    assert (len(tuned.untried), tuned.n_folds_skipped) == (3 - n_trials, 5 - n_folds)


@pytest.mark.parametrize("scoring", [None, "micro_f1"])
def test_multilabel(scoring):
    texts, label_sets = tagged_texts()
    tuned = ftc.tune(texts, label_sets, {"learner__C": [1e-5, 1]}, cv=3, scoring=scoring)
    alone = ftc.tune(texts, label_sets, {"learner__C": [1]}, cv=3, scoring=scoring)
    assert tuned.best_score >= alone.best_score - 0.01 > 0.7
    assert isinstance(tuned.predict(texts)[0], list)
    report = ftc.cross_validate(texts, label_sets, cv=3)
    assert (report.multilabel, report.n_texts) == (True, 150)
    assert report.micro_f1 > 0.7


@pytest.mark.parametrize("copies", [False, True])
def test_classes_of_40_40_and_1(copies):
    texts = [f"{word} {'' if copies else i}" for word in ("good", "bad") for i in range(40)]
    texts, labels = [*texts, "odd"], [1] * 40 + [2] * 40 + [3]
    report = ftc.cross_validate(texts, labels)
    assert (report.n_texts, report.accuracy) == (81, 80 / 81)  # the lone example is missed
    assert ftc.tune(texts, labels).predict(["good", "bad", "odd"]).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "learner",
    [
        ftc.KNN(),
        ftc.Rocchio(),
        ftc.MarkovChain(),
        ftc.DecisionTree(),
        ftc.Perceptron(),
        ftc.ECOC(ftc.BernoulliNB(), 7),
    ],
)
def test_the_default_grid_suits_the_learner(learner):
    tuned = ftc.tune(*texts_and_labels(n_rows=80), model=learner, cv=2)
    assert any(name.startswith("learner__") for name in tuned.best_params)


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_default_grid_centres_on_the_cost_of_the_default_model(multilabel):
    texts, labels = texts_and_labels(n_rows=80)
    labels = [[label] for label in labels] if multilabel else labels
    own = ftc.TextClassifier().fit(texts, labels).learner_.C
    tried = {trial.params["learner__C"] for trial in ftc.tune(texts, labels, cv=2).trials}
    assert own == (1 if multilabel else 2)
    assert (min(tried), max(tried), own in tried) == (own / 20, own * 10, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"C": [1]}}, "learner__C"),
        ({"grid": {"learner__C": 1}}, "list of values"),
        ({"grid": {"learner__C": [1, -1]}}, "C must be"),
        ({"grid": {"learner__cost": [1]}}, "no parameter"),
        ({"cv": 1}, "cv must be"),
        ({"cv": [([0, 1], [1, 2])]}, "both trains and tests"),
        ({"cv": [([0, 1], [999])]}, "pairs of training"),
        ({"scoring": "auc"}, "scoring must be"),
        ({"time_budget": 0}, "time_budget"),
        ({"groups": [1] * 240}, "held out"),
    ],
)
def test_bad_arguments_name_the_cause(options, message):
    with pytest.raises(ftc.InputError, match=message):
        ftc.tune(*texts_and_labels(), **options)
