import numpy as np
import pytest
from synthetic import texts_and_labels, word

import fasttextcat as ftc
from fasttextcat.classifier import trainer_for

SIGNATURE = "Kind regards, the service desk. Sent from my phone"
COPIES = {
    "exact": lambda text, row: text,
    "case": lambda text, row: text.upper() + "!",
    "prefix": lambda text, row: f"RE: {text}",
    "reference": lambda text, row: f"{text} ref {100_000 + 7 * row}",
    "signature": lambda text, row: f"{text}\n{SIGNATURE}",
}


def facts_of(texts, groups=None, n_jobs=None):
    trainer = trainer_for(ftc.TextClassifier(n_jobs=n_jobs))
    labels = np.arange(len(texts)) % 2  # copies need an even distance to share a label
    return trainer.targets(labels, trainer.vectorizer.tokenize(texts), groups=groups).texts


@pytest.mark.parametrize("length", [10, 40, 400])
@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_each_text_is_with_its_copy_and_no_other(copy, length):
    texts = texts_and_labels(n_rows=500, n_terms=3000, length=length)[0]
    found = facts_of(texts + [copy(text, row) for row, text in enumerate(texts)]).copies
    assert (found[:500] == found[500:]).mean() >= 0.99
    assert len(set(found[:500])) == 500


def test_short_copies_are_found_when_each_has_a_greeting_and_a_signature():
    texts = texts_and_labels(n_rows=500, n_terms=3000, length=10)[0] * 2
    framed = [f"Hi {word(n)}, {t} Thanks, {word(n + 1)} {word(2 * n)}" for n, t in enumerate(texts)]
    found = facts_of(framed).copies
    assert (found[:500] == found[500:]).mean() >= 0.98


def test_short_texts_from_one_pattern_do_not_form_a_chain():
    rng = np.random.default_rng(0)
    slots = rng.integers(8, size=(5000, 4)) + np.arange(0, 32, 8)
    pattern = "please {} the {} of my {} before next {}"
    texts = list({pattern.format(*map(word, row)) for row in slots.tolist()})
    assert np.bincount(facts_of(texts).copies).max() <= 0.02 * len(texts)


def test_a_shared_disclaimer_makes_no_copies():
    texts = texts_and_labels(n_rows=400, n_terms=3000, length=10)[0]
    disclaimer = " ".join(map(word, range(5000, 5100)))
    assert len(set(facts_of([f"{text} {disclaimer}" for text in texts]).copies)) == 400


def test_groups_join_copies_but_not_through_a_text_that_everyone_writes():
    texts = texts_and_labels(n_rows=1000, n_terms=3000, length=10)[0]
    texts[15], groups = texts[5], np.arange(1000) // 10
    texts[::10] = ["Thanks"] * 100
    found = facts_of(texts, groups).groups
    assert (found == found[::10].repeat(10)).all()
    assert found[5] == found[15]
    assert np.bincount(found).max() <= 100


def test_a_missing_group_joins_nothing_and_a_wrong_count_is_refused():
    texts = texts_and_labels(n_rows=4, length=10)[0]
    assert facts_of(texts, [None, "a", None, "a"]).groups.tolist() == [0, 1, 2, 1]
    assert facts_of(texts, ["", " ", "", " "]).groups.tolist() == [0, 1, 2, 3]
    for groups in ["all"] * 4, [0, 1, 0, 1]:
        with pytest.raises(ftc.InputError, match="smaller groups"):
            facts_of(texts, groups)
    with pytest.raises(ftc.InputError, match="4 texts but 2 groups"):
        facts_of(texts, ["a", "b"])


def test_like_texts_with_different_labels_stay_apart():
    texts = texts_and_labels(n_rows=101, n_terms=3000, length=20)[0]
    found = facts_of(texts + [f"RE: {text}" for text in texts]).copies
    assert len(set(found)) == 202
