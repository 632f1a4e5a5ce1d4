"""Probabilities and estimates hold on new texts, whatever the training rows repeat or lack."""

import numpy as np
import pytest
from synthetic import texts_and_labels, word

import fasttextcat as ftc

ALL, ALL_LABELS = texts_and_labels(n_rows=5500, n_terms=5000, n_classes=3, length=10)
TEXTS, LABELS, NEW, TRUTH = ALL[:1500], ALL_LABELS[:1500], ALL[1500:], np.array(ALL_LABELS[1500:])
COPIES = {
    "exact": TEXTS,
    "prefix": [f"RE: {text}" for text in TEXTS],
    "reference": [f"{text} ref {100_000 + 7 * row}" for row, text in enumerate(TEXTS)],
}


def answers(model, texts=NEW, truth=TRUTH):
    labels, probabilities = model.top_k(texts, 1)
    return probabilities[:, 0], labels[:, 0] == truth


def noise(n_rows, length, seed=0):
    rows = np.random.default_rng(seed).zipf(1.2, (n_rows, length)) % 3000
    return [" ".join(map(word, row)) for row in rows.tolist()]


@pytest.mark.parametrize("copies", COPIES.values(), ids=COPIES)
def test_copies_change_no_estimate(copies):
    model = ftc.TextClassifier().fit(TEXTS + copies, LABELS * 2)
    sure, right = answers(model)
    assert abs(sure.mean() - right.mean()) < 0.04
    assert abs(model.held_out_score_ - right.mean()) < 0.04
    assert ftc.cross_validate(TEXTS + copies, LABELS * 2).accuracy < right.mean() + 0.03
    assert right[sure >= model.threshold_for_precision(0.95)].mean() >= 0.94


def test_coin_flips_three_times_each_give_no_confidence():
    labels = np.random.default_rng(0).integers(2, size=600).tolist()
    model = ftc.TextClassifier().fit(TEXTS[:600] * 3, labels * 3)
    assert model.predict_proba(NEW).max(axis=1).mean() < 0.58
    assert model.held_out_interval_[0] < 0.53


def test_groups_keep_an_authors_words_from_passing_for_skill():
    authors = np.arange(1200) // 12
    labels = np.random.default_rng(0).integers(2, size=100)[authors]
    texts = [f"{word(9000 + a)} {text}" for a, text in zip(authors, noise(1200, 8), strict=True)]
    assert ftc.TextClassifier().fit(texts, labels).held_out_score_ > 0.9
    assert ftc.TextClassifier().fit(texts, labels, groups=authors).held_out_score_ < 0.65


def test_a_repeated_rare_class_is_not_below_its_base_rate():
    texts, labels = texts_and_labels(n_rows=4000, n_terms=5000, n_classes=20, length=10)
    is_rare = np.array(labels) == "class 0"
    rows = np.r_[np.flatnonzero(~is_rare[:2000]), np.flatnonzero(is_rare[:2000]).repeat(10)]
    model = ftc.TextClassifier().fit([texts[row] for row in rows], is_rare[rows])
    assert model.predict_proba(texts[2000:])[:, 1].mean() >= is_rare.mean()


def test_an_outcome_that_is_never_likely_is_flagged_only_if_costs_ask():
    rng = np.random.default_rng(0)
    is_risky = rng.random(8000) < 0.3
    texts = np.char.add(np.where(is_risky, "late ", ""), noise(8000, 8))
    labels = rng.random(8000) < np.where(is_risky, 0.25, 0.03)
    model, is_risky = ftc.TextClassifier().fit(texts[:5000], labels[:5000]), is_risky[5000:]
    probabilities = model.predict_proba(texts[5000:])[:, 1]
    assert model.predict(texts[5000:]).mean() < 0.001
    for rows in np.split(np.argsort(probabilities), 3):
        assert abs(probabilities[rows].mean() - labels[5000:][rows].mean()) < 0.05
    assert model.set_params(costs={True: 10}).predict(texts[5000:])[is_risky].mean() > 0.5


def test_classes_of_one_example_count_in_the_estimates():
    texts, labels = texts_and_labels(n_rows=200, n_terms=3000, n_classes=5, length=30)
    texts, labels = texts + noise(72, 30), labels + [f"rare {n}" for n in range(72)]
    assert ftc.cross_validate(texts, labels).accuracy <= 200 / 272
    assert ftc.TextClassifier().fit(texts, labels).held_out_score_ <= 200 / 272


def test_a_long_tail_of_short_texts_costs_the_default_little():
    rng = np.random.default_rng(0)
    shares, own = 1 / np.arange(1, 201), rng.integers(2000, size=(200, 6))
    labels = rng.choice(200, 9000, p=shares / shares.sum())
    terms = own[labels[:, None], rng.integers(6, size=(9000, 3))]
    terms = np.where(rng.random(terms.shape) < 0.5, terms, rng.zipf(1.2, terms.shape) % 2000)
    texts = [" ".join(map(word, row)) for row in terms.tolist()]
    rivals = [ftc.LinearSVM(C=C, class_weight=x) for C in (0.25, 2) for x in (None, "balanced")]
    ours, *others = (
        ftc.TextClassifier(x).fit(texts[:4000], labels[:4000]).score(texts[4000:], labels[4000:])
        for x in (None, *rivals)
    )
    assert ours > max(others) - 0.01
    assert min(others) < ours - 0.02


@pytest.mark.parametrize("n_classes", [2, 40])
def test_a_rare_class_with_words_of_its_own_is_predicted(n_classes):
    texts, labels = texts_and_labels(n_rows=2020, n_terms=3000, n_classes=n_classes, length=8)
    abuse = [f"{text} idiot scum" for text in texts[2000:]]
    model = ftc.TextClassifier().fit(texts[:2000] + abuse[:10], labels[:2000] + ["abuse"] * 10)
    assert (model.predict([*abuse[10:], "idiot", "scum idiot"]) == "abuse").mean() > 0.9


def test_little_evidence_gives_little_confidence_and_none_gives_the_shares():
    texts, labels = texts_and_labels(n_rows=3000, n_terms=5000, n_classes=3, length=100)
    labels = np.array(labels) == "class 0"
    model = ftc.TextClassifier().fit(texts[:1500], labels[:1500])
    share = labels[:1500].mean()
    np.testing.assert_allclose(model.predict_proba([None, "", "qzx"]), [[1 - share, share]] * 3)
    for n_words in 1, 3, 8:
        starts = [" ".join(text.split()[:n_words]) for text in texts[1500:]]
        sure, right = answers(model, starts, labels[1500:])
        assert abs(sure.mean() - right.mean()) < 0.06


def test_a_language_model_is_as_sure_of_short_texts_as_it_is_right():
    texts, labels = texts_and_labels(n_rows=2000, n_terms=300, n_classes=8, length=60)
    model = ftc.TextClassifier(ftc.MarkovChain(unit="characters")).fit(texts[:1000], labels[:1000])
    sure, right = answers(model, [text[:40] for text in texts[1000:]], np.array(labels[1000:]))
    assert abs(sure.mean() - right.mean()) < 0.08


def test_the_default_ignores_the_scale_of_the_weights():
    weights = np.random.default_rng(0).uniform(0.5, 2, len(TEXTS))
    found = [
        ftc.TextClassifier().fit(TEXTS, LABELS, weights * scale).predict_proba(NEW)
        for scale in (1, 1 / len(TEXTS), 1000)
    ]
    np.testing.assert_allclose(found[1:], [found[0]] * 2, atol=0.01)


def test_symbols_alone_are_answered():
    model = ftc.TextClassifier().fit([":)", ":("] * 20, ["glad", "sad"] * 20)
    assert [model.classify(text).label for text in (":)", ":(", "")] == ["glad", "sad", None]
    assert [one.label for one in model.classify_many([":)", ":("])] == ["glad", "sad"]


@pytest.mark.parametrize("n_classes", [2, 3, 50])
def test_probabilities_sum_to_one_in_double_precision(n_classes):
    texts, labels = texts_and_labels(n_rows=600, n_classes=n_classes, length=8)
    sums = ftc.TextClassifier().fit(texts, labels).predict_proba([*NEW, ""]).sum(axis=1)
    np.testing.assert_allclose(sums, 1, rtol=0, atol=1e-14)
