"""The Markov chain, against a language model that walks through each text."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from synthetic import texts_and_labels

import fasttextcat as ftc


def walking_model(texts, order, n_words, backoff, smoothing):
    """The log-likelihood of a list of tokens. Its end counts as a token that no class has seen."""
    after = defaultdict(Counter)
    for tokens in texts:
        for end, token in enumerate(tokens):
            for start in range(max(0, end - order + 1), end + 1):
                after[tuple(tokens[start:end])][token] += 1

    def chance(context, token):
        seen = after[context]
        if not context:
            return (1 - smoothing) * seen[token] / seen.total() + smoothing / n_words
        lower, reserve = chance(context[1:], token), backoff * len(seen)
        return (seen[token] + reserve * lower) / (seen.total() + reserve) if seen else lower

    return lambda tokens: sum(
        np.log(chance(tuple(tokens[max(0, end - order + 1) : end]), token))
        for end, token in enumerate([*tokens, None])
    )


@pytest.mark.parametrize(
    ("order", "unit", "n_classes"),
    [(1, "words", 3), (2, "words", 2), (3, "words", 11), (5, "characters", 3)],
)
def test_scores_are_the_log_likelihoods(order, unit, n_classes):
    texts, labels = texts_and_labels(n_rows=100, n_terms=30, n_classes=n_classes, length=12)
    new, texts, labels = [*texts[:10], f"{texts[0]} zzz {texts[1]}", ""], texts[10:], labels[10:]
    split = str.split if unit == "words" else list
    n_words = len({token for text in texts for token in split(text)})
    expected = []
    for name in sorted(set(labels)):
        own = [split(text) for text, label in zip(texts, labels, strict=True) if label == name]
        likelihood = walking_model(own, order, n_words, 2, 0.2)
        expected.append([np.log(len(own)) + likelihood(split(text)) for text in new])
    expected = np.transpose(expected)
    model = ftc.TextClassifier(ftc.MarkovChain(order, unit, backoff=2, smoothing=0.2))
    scores = model.fit(texts, labels).decision_function(new)
    found = scores[:, None] if n_classes == 2 else scores[:, 1:] - scores[:, :1]
    np.testing.assert_allclose(found, expected[:, 1:] - expected[:, :1], atol=2e-3)


TEXTS = ["dog bites man", "man bites dog", "bites man dog"] * 4
LABELS = ["dull/a", "news/b", "dull/c"] * 4


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: ftc.ECOC(x, 3), ftc.Hierarchy])
def test_order_counts_also_after_saving(wrap, tmp_path):
    ftc.TextClassifier(wrap(ftc.MarkovChain(3))).fit(TEXTS, LABELS).save(tmp_path / "model.ftc")
    model = ftc.load(tmp_path / "model.ftc")
    assert model.predict(TEXTS).tolist() == LABELS
    assert "man bites" in [t.term for t in model.explain(TEXTS[1]).terms if t.contribution > 0]


def test_batches_add_up():
    texts, labels = texts_and_labels()
    whole, parts = (ftc.TextClassifier(ftc.MarkovChain(3)) for _ in range(2))
    parts.partial_fit(texts[:50], labels[:50]).partial_fit(texts[50:], labels[50:])
    expected = whole.fit(texts, labels).decision_function(texts)
    np.testing.assert_allclose(parts.decision_function(texts), expected, atol=1e-3)


@pytest.mark.parametrize("change", [{"ngram_range": (2, 3)}, {"tf": "log"}, {"subwords": (3, 4)}])
def test_other_features_than_whole_counts_are_refused(change):
    vectorizer = ftc.Vectorizer(tf="raw", term_weight=None, norm=None).set_params(**change)
    with pytest.raises(ftc.InputError, match="plain counts"):
        ftc.TextClassifier(ftc.MarkovChain(), vectorizer).fit(TEXTS, LABELS)


def test_a_forged_link_is_refused(tmp_path):
    model = ftc.TextClassifier(ftc.MarkovChain()).fit(TEXTS, LABELS)
    model.learner_._links[-1, 2] = 10_000
    model.save(tmp_path / "model.ftc")
    with pytest.raises(ftc.ModelFileError, match="link"):
        ftc.load(tmp_path / "model.ftc")


@pytest.mark.parametrize("how", ["weights", "repeats"])
@pytest.mark.parametrize("unit", ["words", "characters"])
def test_more_weight_on_a_rare_class_never_lowers_its_recall(how, unit):
    texts, labels = texts_and_labels(n_rows=2400, n_terms=3000, n_classes=2, length=12)
    common, rare = ([t for t, x in zip(texts, labels, strict=True) if x == c] for c in {*labels})
    recalls = []
    for factor in 1, 10, 99:
        n_copies, weight = (factor, 1) if how == "repeats" else (1, factor)
        model = ftc.TextClassifier(ftc.MarkovChain(unit=unit)).fit(
            common[:990] + rare[:10] * n_copies,
            [0] * 990 + [1] * 10 * n_copies,
            [1] * 990 + [weight] * 10 * n_copies,
        )
        recalls.append((model.decision_function(rare[10:]) > 0).mean())
    assert recalls == sorted(recalls)
    assert recalls[-1] > recalls[0]


@pytest.mark.parametrize("small", [1e-6, 0.05])
def test_rows_of_little_weight_do_not_sink_their_class(small):
    texts, labels = texts_and_labels(n_rows=1600, n_terms=3000, n_classes=2, length=8)
    weights = [small if x == "class 0" and i % 4 == 0 else 1 for i, x in enumerate(labels[:800])]
    plain, weighted = (
        ftc.TextClassifier(ftc.MarkovChain()).fit(texts[:800], labels[:800], x)
        for x in (None, weights)
    )
    assert weighted.score(texts[800:], labels[800:]) > plain.score(texts[800:], labels[800:]) - 0.03
