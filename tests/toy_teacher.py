"""Texts whose many rare words each belong to a topic, and a teacher that knows their meanings."""

import zlib

import numpy as np
from synthetic import word

TOPICS = ["billing", "delivery", "login", "refund"]
N_WORDS = 300  # of a topic, and as many that belong to none
WORDS = list(map(word, np.random.default_rng(0).permutation(5 * N_WORDS) + 100))
MEANINGS = {name: topic for topic, name in enumerate(TOPICS)}
MEANINGS |= {WORDS[n]: n // N_WORDS for n in range(len(TOPICS) * N_WORDS)}


def texts_and_topics(n_texts, seed=0, topics_a_text=1):
    rng, texts, labels = np.random.default_rng(seed), [], []
    for row in range(n_texts):
        topics = {row % 4, *rng.integers(4, size=topics_a_text - 1).tolist()}
        owners = [*np.repeat(sorted(topics), 3), rng.integers(4), 4, 4]
        texts.append(" ".join(WORDS[t * N_WORDS + rng.integers(N_WORDS)] for t in owners))
        names = [TOPICS[topic] for topic in sorted(topics)]
        labels.append(names[0] if topics_a_text == 1 else names)
    return texts, labels


def noise(texts):
    return np.array([np.random.default_rng(zlib.crc32(x.encode())).normal(size=16) for x in texts])


def teacher(texts):
    vectors = 0.4 * noise(texts)
    for vector, text in zip(vectors, texts, strict=True):
        np.add.at(vector, [MEANINGS[x] for x in text.split() if x in MEANINGS], 1)
    return vectors


def first_only(labels, n_kept):
    return [*labels[:n_kept], *[None] * (len(labels) - n_kept)]
