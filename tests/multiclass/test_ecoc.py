import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn import naive_bayes, svm
from sklearn.linear_model import RidgeClassifier
from synthetic import counts_and_labels, unit_rows_and_labels

import fasttextcat as ftc
from fasttextcat._data.matrices import as_rows
from fasttextcat.multiclass import decoders

DECODINGS = ["hamming", "weighted", "loss", "learned", ftc.LinearSVM()]


class OneLabelBayes(ftc.MultinomialNB):
    _takes_multilabel = False


@pytest.mark.parametrize(
    "learner", [ftc.MultinomialNB(), OneLabelBayes(), naive_bayes.MultinomialNB()]
)
def test_it_equals_a_model_per_bit_decoded_naively(learner):
    X, y = counts_and_labels(n_classes=9, length=10)
    model = ftc.ECOC(learner, n_bits=15).fit(X[80:], y[80:])
    book = model.code_book_
    peers = [naive_bayes.MultinomialNB().fit(X[80:], column[y[80:]]) for column in book.T]
    bits = np.array([np.diff(peer.predict_log_proba(X[:80]))[:, 0] for peer in peers]).T
    distances = (np.sign(bits)[:, None] != book).sum(axis=2)
    assert (model.predict(X[:80]) == (1e6 * distances - bits @ book.T).argmin(axis=1)).all()
    np.testing.assert_allclose(model.decision_function(X[:80]), 7.5 - distances, atol=0.2501)
    model.set_params(decoding="loss").fit(X[80:], y[80:])
    losses = np.logaddexp(0, -bits[:, None] * book).sum(axis=2)
    expected = np.exp(-losses) / np.exp(-losses).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba(X[:80]), expected, atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3, 12])
@pytest.mark.parametrize(
    "settings",
    [{"decoding": decoding} for decoding in DECODINGS]
    + [{"code": code} for code in ("random", "one-vs-rest", "search")]
    + [{"assignment": "confusion"}, {"assignment": "distribution", "similar": "apart"}],
    ids=str,
)
def test_every_setting_learns_agrees_with_itself_and_is_saved(settings, n_classes, tmp_path):
    X, y = unit_rows_and_labels(n_rows=40 * n_classes + 100, n_classes=n_classes, length=60)
    y[-1] = n_classes if n_classes > 2 else y[-1]  # a class of one row
    model = ftc.ECOC(ftc.LinearSVM(), 31, **settings).fit(X[100:], y[100:])
    answers, probabilities = model.predict(X[:100]), model.predict_proba(X[:100])
    assert (answers == y[:100]).mean() > 0.8
    assert (answers == probabilities.argmax(axis=1)).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    model.save(tmp_path / "model.ftc")
    for copy in ftc.load(tmp_path / "model.ftc"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(X[:100]), probabilities)
        np.testing.assert_array_equal(copy.code_book_, model.code_book_)


def test_a_tie_too_fine_for_the_scores_is_still_won_by_the_margin():
    book = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 0]], bool)
    bits = np.float32([[1e-9, 2e-9, 1e3]])
    decoder = decoders.HammingDecoder(book)
    assert decoder.best(bits)[0] == decoder.scores(bits).argmax() == 1


def test_one_vs_rest_with_loss_decoding_is_the_plain_learner():
    X, y = unit_rows_and_labels(n_rows=400, n_classes=20, length=8)
    model = ftc.ECOC(ftc.LinearSVM(), code="one-vs-rest", decoding="loss").fit(X[99:], y[99:])
    assert (model.n_bits_, model.min_distance_) == (20, 2)
    assert (model.predict(X) == ftc.LinearSVM().fit(X[99:], y[99:]).predict(X)).all()


def test_a_users_matrix_is_used_as_given_and_scikit_learn_can_decode():
    X, y = unit_rows_and_labels(n_classes=3, length=60)
    matrix = [[1, -1], [-1, 1], [-1, -1]]
    model = ftc.ECOC(svm.LinearSVC(), code=matrix, decoding=RidgeClassifier()).fit(X, y)
    assert model.code_book_.tolist() == matrix
    assert pickle.loads(pickle.dumps(model)).score(X, y) > 0.95


@pytest.mark.parametrize("assignment", ["confusion", "distribution"])
def test_twin_classes_get_near_or_far_codewords(assignment):
    X, y = unit_rows_and_labels(n_rows=600, n_classes=10, length=60)
    y = 2 * y + np.arange(600) % 2

    def twin_distance(**settings):
        book = ftc.ECOC(ftc.LinearSVM(), 31, "random", **settings).fit(X, y).code_book_
        return (book[::2] != book[1::2]).sum(axis=1).mean()

    near, far = (twin_distance(assignment=assignment, similar=s) for s in ("together", "apart"))
    assert near + 2 < twin_distance() < far - 2


def test_dearer_bits_make_a_shorter_code():
    X, y = unit_rows_and_labels(n_rows=600, n_classes=12, length=15)
    cheap, dear = (ftc.ECOC(ftc.LinearSVM(), code="search", bit_cost=c).fit(X, y) for c in (0, 1))
    assert dear.n_bits_ < cheap.n_bits_ <= 63
    assert dear.min_distance_ >= 1


def test_class_weights_follow_the_classes_and_not_the_bits():
    X, y = unit_rows_and_labels(n_classes=5, length=8)
    named = ftc.ECOC(ftc.LinearSVM(class_weight={1: 9})).fit(X, y)
    by_row = ftc.ECOC(ftc.LinearSVM()).fit(X, y, np.where(y == 1, 9, 1))
    np.testing.assert_array_equal(named.decision_function(X), by_row.decision_function(X))


@pytest.mark.parametrize("takes_label_sets", [True, False])
def test_unlabelled_rows_reach_a_learner_that_takes_them(takes_label_sets):
    seen = []

    class Spy(ftc.MultinomialNB):
        traits = ftc.Traits(unlabelled=True, multilabel=takes_label_sets)

        def learn(self, rows, targets, context):
            seen.append(int((targets.codes < 0).sum()))
            labelled = targets.codes >= 0
            super().learn(rows.take(labelled), targets.take(labelled), context)

    X, y = counts_and_labels(length=60)
    labels = [None] * 50 + y[50:].tolist()
    model = ftc.ECOC(Spy(), decoding="learned", assignment="distribution").fit(X, labels)
    assert set(seen) == {50}
    assert model.score(X[:50], y[:50]) > 0.9
    with pytest.raises(ftc.InputError, match="missing"):
        ftc.ECOC(ftc.MultinomialNB()).fit(X, labels)


@pytest.mark.parametrize("decoding", ["loss", "learned"])
def test_terms_explain_all_of_the_score_but_the_biases(decoding):
    X, y = unit_rows_and_labels(n_classes=6)
    model = ftc.ECOC(ftc.LinearSVM(fit_intercept=False), decoding=decoding).fit(X, y)
    _, added, rest = model.contributions(as_rows(X[:1]), 4)
    assert added.sum() + rest == pytest.approx(model.decision_function(X)[0, 4], abs=1e-3)
    assert rest == pytest.approx(model.decision_function(0 * X)[0, 4], abs=1e-3)


def test_a_search_with_few_bits_still_parts_every_class():
    X, y = unit_rows_and_labels(n_rows=600, n_classes=100, length=60)
    searched, plain = (ftc.ECOC(ftc.LinearSVM(), 12, code).fit(X, y) for code in ("search", "bch"))
    assert searched.min_distance_ >= 1
    assert not np.array_equal(searched.code_book_, plain.code_book_)


def test_an_earlier_fit_of_the_learner_stays_out_of_the_file(tmp_path):
    X, y = unit_rows_and_labels()
    used = ftc.LinearSVM().fit(X, [f"secret {label}" for label in y])
    ftc.ECOC(used).fit(X, y).save(tmp_path / "model.ftc")
    assert b"secret" not in (tmp_path / "model.ftc").read_bytes()


def test_ten_thousand_classes_need_no_array_of_rows_by_classes():
    X, y = sparse.identity(10_000, format="csr"), np.arange(10_000)
    tracemalloc.start()
    model = ftc.ECOC(ftc.MultinomialNB(alpha=1e-6)).fit(X, y)
    answers, peak = model.predict(X), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (answers == y).all()
    assert model.min_distance_ >= 23
    assert peak < 100e6


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_bits": 3}, "Use at least 5"),
        ({"code": "exhaustive"}, "use code='bch'"),
        ({"code": "golay"}, "code must be one of"),
        ({"decoding": "soft"}, "decoding must be one of"),
        ({"learner": "svm"}, "not a learner"),
    ],
)
def test_an_impossible_setting_is_named(settings, cause):
    with pytest.raises(ftc.InputError, match=cause):
        ftc.ECOC(ftc.LinearSVM()).set_params(**settings).fit(*counts_and_labels(n_classes=20))


@pytest.mark.parametrize("decoding", ["hamming", "weighted", "loss"])
def test_two_classes_are_ranked_as_by_the_learner_alone(decoding):
    X, y = unit_rows_and_labels(n_classes=2)
    coded = ftc.ECOC(ftc.LinearSVM(), decoding=decoding).fit(X, y).decision_function(X)
    np.testing.assert_allclose(coded, ftc.LinearSVM().fit(X, y).decision_function(X), atol=0.05)


def test_a_learner_of_counts_is_refused_as_a_decoder():
    with pytest.raises(ftc.InputError, match="cannot decode"):
        ftc.ECOC(ftc.LinearSVM(), decoding=ftc.MultinomialNB()).fit(*unit_rows_and_labels())
