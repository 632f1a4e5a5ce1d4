import doctest
import pickle

import numpy as np
import pytest
import scipy.stats
from synthetic import as_texts, rows_and_label_sets, texts_and_labels, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat.labeling import active as module
from fasttextcat.labeling.strategies import STRATEGIES, priorities


def rounds(active, labels, n_rounds, size=10):
    asked = []
    for _ in range(n_rounds):
        rows = active.query(size)
        active.teach(rows, [labels[row] for row in rows])
        asked += rows.tolist()
    return asked


def taught(n_classes, **options):
    """An active learner with 60 labels, and the same learner's scores computed plainly."""
    texts, labels = texts_and_labels(n_rows=400, n_classes=n_classes)
    learner = ftc.LogisticRegression(multi_class="multinomial", tol=1e-7)
    active = ftc.ActiveLearner(texts, learner, ftc.Vectorizer(), **options)
    active.teach(range(60), labels[:60])
    X = ftc.Vectorizer().fit_transform(texts)
    learner.fit(X[:60], labels[:60])
    return active, learner.decision_function(X[60:]), learner.predict_proba(X[60:])


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("strategy", ["margin", "least_confident", "entropy", "relevance"])
def test_a_query_is_the_best_by_the_textbook_measure(strategy, n_classes):
    active, scores, shares = taught(n_classes, strategy=strategy, relevant="class 0")
    logs = np.sort(np.log(shares), axis=1)
    measure = {
        "margin": logs[:, -1] - logs[:, -2],
        "least_confident": logs[:, -1],
        "entropy": (shares * np.log(shares)).sum(axis=1),
        "relevance": scores if n_classes == 2 else -scores[:, 0],
    }[strategy]
    assert measure[active.query(8) - 60] == pytest.approx(np.sort(measure)[:8], abs=2e-3)


def test_both_sides_takes_half_from_each():
    active, scores, _ = taught(2, strategy="both_sides")
    chosen = scores[active.query(10) - 60]
    assert np.sort(chosen[chosen > 0]) == pytest.approx(np.sort(scores[scores > 0])[:5], abs=2e-3)


@pytest.mark.parametrize("in_part", [False, True])
def test_chosen_labels_beat_random_ones_on_a_rare_class(in_part, monkeypatch):
    if in_part:
        for name, value in {"_WHOLE_POOL": 100, "_LEAST_SLICE": 200, "_SHORTLIST": 60}.items():
            monkeypatch.setattr(module, name, value)
    texts, classes = texts_and_labels(n_rows=4000, n_classes=16, n_terms=2000, length=40)
    labels = [label == "class 0" for label in classes]
    f1 = {}
    for strategy in "margin", "random":
        active = ftc.ActiveLearner(texts[:3000], strategy=strategy)
        active.teach([labels.index(True), labels.index(False)], [True, False])
        assert len(set(rounds(active, labels, 10))) == 100
        f1[strategy] = ftc.evaluate(active.model, texts[3000:], labels[3000:]).per_class[1].f1
    assert f1["margin"] > max(f1["random"] + 0.1, 0.85)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_multilabel_from_no_labels(strategy, tmp_path):
    X, label_sets = rows_and_label_sets(n_rows=200, n_classes=3, length=40)
    active = ftc.ActiveLearner(texts := as_texts(X), strategy=strategy)
    rounds(active, label_sets, 9)
    active.model.save(tmp_path / "model")
    assert ftc.evaluate(ftc.load(tmp_path / "model"), texts, label_sets).micro_f1 > 0.8
    assert 0 < active.stability <= 1


@pytest.mark.parametrize(
    "learner",
    [
        ftc.MultinomialNB(),
        ftc.BernoulliNB(),
        ftc.KNN(3),
        ftc.Rocchio(),
        ftc.KernelSVM(),
        ftc.MLP(),
        ftc.MarkovChain(),
        ftc.EM(),
        ftc.CoEM(),
        ftc.ECOC(ftc.LinearSVM(), 7),
    ],
)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_any_learner(learner, n_classes):
    texts, labels = texts_and_labels(n_classes=n_classes, length=50)
    active = ftc.ActiveLearner(texts, learner)
    rounds(active, labels, 8)
    assert type(active.model.learner_) is type(learner)
    assert active.model.score(texts, labels) > 0.75


def test_copies_come_last_and_never_together():
    texts = ["red apple", "Red  apple", "red apple", "blue sky", "green grass", "", None]
    active, batches = ftc.ActiveLearner(texts), []
    while len(rows := active.query(3)):
        active.teach(rows, ["fruit" if row < 3 else "other" for row in rows])
        batches.append(rows.tolist())
    assert {3, 4} < set(batches[0])
    assert all(sum(row < 3 for row in batch) == 1 for batch in batches)
    assert sorted(row for batch in batches for row in batch) == list(range(7))
    assert active.should_stop


def test_near_copies_stay_out_of_a_batch():
    texts, _ = texts_and_labels(n_rows=10, n_terms=3000, length=80)
    rows = ftc.ActiveLearner([f"{text} {i}" for i in range(3) for text in texts]).query(10)
    assert sorted(rows % 10) == list(range(10))


def test_keywords_find_the_first_texts():
    texts = [*texts_and_labels()[0], "a refund please", "my password is lost"]
    by_label = ftc.ActiveLearner(texts, keywords={"money": ["Refund"], "login": "password"})
    assert by_label.query(5)[:2].tolist() == [240, 241]
    assert ftc.ActiveLearner(texts, keywords=["password"]).query(1).tolist() == [241]
    with pytest.raises(ftc.InputError, match="zebra"):
        ftc.ActiveLearner(texts, keywords=["zebra"])


def test_new_classes_corrections_skips_and_undoing():
    texts, labels = texts_and_labels()
    active = ftc.ActiveLearner(texts)
    active.teach([0], ["a"])
    with pytest.raises(ValueError, match="no model yet"):
        _ = active.model
    active.teach([1, 2], ["b", "b"])
    first, model = active.query(5), active.model
    active.teach(2, "c")
    assert (list(model.classes_), list(active.model.classes_)) == (["a", "b"], ["a", "b", "c"])
    active.teach(2, "b")
    active.skip(first)
    assert not set(active.query(300)) & {0, 1, 2, *first}
    active.forget(first)
    assert active.query(5).tolist() == first.tolist()
    for rows, bad in (
        ([3], [None]),
        ([240], ["a"]),
        ([-1], ["a"]),
        ([3], []),
        ([3], [["a"]]),
        ([0.5], ["a"]),
    ):
        with pytest.raises(ftc.InputError):
            active.teach(rows, bad)
    assert (active.labels, active.n_left) == ({0: "a", 1: "b", 2: "b"}, len(labels) - 3)


def test_the_signal_to_stop_comes_for_true_labels_and_not_for_noise():
    texts, labels = texts_and_labels(n_rows=1500, n_classes=2, length=40)
    noise = np.random.default_rng(0).permutation(labels).tolist()
    for answers in labels, noise:
        active = ftc.ActiveLearner(texts)
        rounds(active, answers, 2)
        assert (active.stability, active.should_stop) == (None, False)
        rounds(active, answers, 13)
        assert active.should_stop == (answers is labels)


def test_the_seed_alone_decides_the_queries():
    texts, labels = texts_and_labels()
    one, two, other = (
        rounds(ftc.ActiveLearner(texts, random_state=seed, n_jobs=n_jobs), labels, 4)
        for seed, n_jobs in [(0, 1), (0, 3), (1, 1)]
    )
    assert one == two != other


@pytest.mark.parametrize("as_label", [str, lambda label: [label]])
def test_rules_may_name_classes_that_have_not_been_taught(as_label):
    texts = ["late parcel", "wrong invoice", "new password", "lost parcel", "hello"]
    keywords = {"delivery": ["parcel"], "billing": ["invoice"], "account": ["password"]}
    active = ftc.ActiveLearner(texts, ftc.Rules(keywords, default="other"))
    active.teach([0, 1], [as_label("delivery"), as_label("billing")])
    assert sorted(active.query(3)) == [2, 3, 4]
    assert list(active.model.predict(["my password"])) == [as_label("account")]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_markov_chain_sees_the_order_of_words(n_classes):
    orders = ["a b c d", "d c b a", "b d a c", "c a d b"][:n_classes]
    labels = orders * 20
    texts = [f"{label} note{row}" for row, label in enumerate(labels)]
    active = ftc.ActiveLearner(texts, ftc.MarkovChain())
    active.teach(range(8), labels[:8])
    rounds(active, labels, 1)
    assert active.model.predict(texts).tolist() == labels


@pytest.mark.parametrize("learner", [ftc.Rocchio(), ftc.KNN(), ftc.LogisticRegression()], ids=repr)
def test_uncertainty_is_that_of_the_learners_own_probabilities(learner):
    X, y = unit_rows_and_labels(length=8)
    probabilities = learner.fit(X[:100], y[:100]).predict_proba(X[100:])
    scores = learner.score_matrix(X[100:])
    surest = priorities("least_confident", scores, learner, None)
    np.testing.assert_allclose(np.exp(surest), probabilities.max(axis=1), rtol=1e-4)
    entropy = scipy.stats.entropy(probabilities, axis=1)
    np.testing.assert_allclose(-priorities("entropy", scores, learner, None), entropy, atol=1e-4)


@pytest.mark.parametrize("is_pending", [False, True], ids=["after teach", "after query"])
@pytest.mark.parametrize("whole_pool", [50, 20_000], ids=["in slices", "whole"])
def test_a_pickle_goes_on_with_the_same_queries(whole_pool, is_pending, monkeypatch):
    for name, value in ("_WHOLE_POOL", whole_pool), ("_LEAST_SLICE", 40), ("_SHORTLIST", 36):
        monkeypatch.setattr(module, name, value)
    texts, labels = texts_and_labels(n_rows=600)
    keywords = {"unseen": iter(texts[0].split()[:1])}
    active = ftc.ActiveLearner(iter(texts), keywords=keywords, random_state=None)
    active.forget(rounds(active, labels, 9, 5)[:3])
    active.skip(active.query(2))
    if is_pending:
        active.query(5)
    saved = pickle.dumps(active)
    copy = pickle.loads(saved)
    assert rounds(copy, labels, 6, 5) == rounds(active, labels, 6, 5)
    assert (copy.labels, copy.n_left) == (active.labels, active.n_left)
    np.testing.assert_array_equal(
        copy.model.predict_proba(texts), active.model.predict_proba(texts)
    )
    assert saved.count(b"fasttextcat.") == saved.count(b"fasttextcat.pickles")


def test_a_pickle_has_the_pool_as_it_was_given():
    texts, labels = texts_and_labels()
    table = {"body": list(texts), "amount": np.arange(len(texts)) / 2}
    active = ftc.ActiveLearner(table)
    assert len(pickle.loads(pickle.dumps(active)).query(3)) == 3
    rounds(active, labels, 2)
    table["body"].reverse()
    assert rounds(pickle.loads(pickle.dumps(active)), labels, 2) == rounds(active, labels, 2)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_classes_are_ranked_as_a_plain_fit_ranks_them(n_classes):
    active, _, shares = taught(n_classes)
    for row in range(10):
        expected = [f"class {code}" for code in np.argsort(-shares[row])]
        assert list(active.class_scores(60 + row)) == expected
    assert ftc.ActiveLearner(["a text"]).class_scores(0) == {}
    with pytest.raises(ftc.InputError, match="row"):
        active.class_scores(400)


def test_the_example_runs():
    results = doctest.testmod(module)
    assert results.failed == 0 < results.attempted
