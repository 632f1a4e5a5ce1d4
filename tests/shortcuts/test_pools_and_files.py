"""Shortcuts of active learning, of validation and of the block parsers."""

import gzip
import json

import numpy as np
import pytest
from synthetic import as_texts, texts_and_labels

import fasttextcat as ftc
from fasttextcat._core.search import pool
from fasttextcat.labeling import active


def test_a_large_pool_scored_in_part_gives_the_queries_of_a_full_sweep(examples, spy, monkeypatch):
    X, y, _ = examples(n_rows=1500, n_classes=3)
    texts, labels = as_texts(X), [np.asarray(label).tolist() for label in y]
    for name, value in {"_WHOLE_POOL": 100, "_LEAST_SLICE": 200, "_SHORTLIST": 400}.items():
        monkeypatch.setattr(active, name, value)
    calls, queries, n_scored = spy(pool.Narrowed), [], []
    for exhaustive in True, False:
        learner = ftc.ActiveLearner(texts, exhaustive=exhaustive)
        learner.teach(range(200), labels[:200])
        learner.query(5)
        learner.teach(range(200, 203), labels[200:203])
        calls.clear()
        queries.append(set(learner.query(10).tolist()))
        n_scored.append(sum(len(call[1]) for call in calls))
    assert n_scored[1] < n_scored[0] - 400
    assert len(queries[0] & queries[1]) >= 8


def test_validation_that_keeps_no_scores_counts_the_same_answers(examples, monkeypatch):
    X, y, _ = examples(n_rows=90)
    kept = ftc.cross_validate(ftc.TextClassifier(), as_texts(X), y)
    monkeypatch.setattr("fasttextcat.model_selection.cross_validation.MAX_KEPT_SCORES", 0)
    dropped = ftc.cross_validate(ftc.TextClassifier(), as_texts(X), y)
    assert kept.break_even is not None
    assert dropped.break_even is None
    assert [row[:6] for row in dropped.per_class] == [row[:6] for row in kept.per_class]
    assert dropped.fold_scores == kept.fold_scores


def test_suspects_in_batches_are_those_by_rank(monkeypatch):
    texts, labels = texts_and_labels()
    suspects = ftc.suspect_labels(texts, labels[:200] + labels[:40])
    monkeypatch.setattr("fasttextcat.labeling.suspects._SUSPECTS_PER_BATCH", 3)
    assert len(suspects) > 6
    assert list(suspects) == [suspects[rank] for rank in range(len(suspects))]


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_a_file_read_again_at_each_block_equals_a_packed_one(tmp_path, kind):
    texts, labels = texts_and_labels(n_rows=2500)
    pairs = list(zip(texts, labels, strict=True))
    if kind == "csv":
        lines = ["text,label", *(f'"{text}\r\n",{label}' for text, label in pairs)]
    else:
        lines = [json.dumps({"text": f"{text}\r\n", "label": label}) for text, label in pairs]
    lines.insert(1500, "a,bad,record")
    path = tmp_path / f"data.{kind}"
    path.write_bytes("\r\n".join(lines).encode())

    def read():
        corpus = ftc.read(path, label="label", on_error="mark", batch_bytes=10_000)
        return list(corpus.texts), corpus.labels, corpus.errors

    whole = read()
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert read() == whole
    assert len(whole[2]) == 1
    assert [text for text in whole[0] if text] == [f"{text}\r\n" for text in texts]
