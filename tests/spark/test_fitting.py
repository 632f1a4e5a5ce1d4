"""A fit on Spark against the same fit on one machine."""

from functools import partial

import numpy as np
import pytest
from manual import ROOT, run_examples
from synthetic import as_texts, rows_and_label_sets, texts_and_labels

import fasttextcat as ftc
from fasttextcat import spark
from fasttextcat._base.estimator import clone
from fasttextcat._data.matrices import as_rows
from fasttextcat._data.targets import as_targets
from fasttextcat.spark.backend import SparkBackend
from fasttextcat.spark.blocks import train_blocks_on
from fasttextcat.spark.spread import Reader, spread

# With so many rows one held-out fold calibrates, which spares jobs.
TEXTS, LABELS = texts_and_labels(n_rows=5100, n_terms=2000, n_classes=20, length=8)
TEXTS[3], TEXTS[4000] = None, "Größe 火箭 ?!"


def assert_same_file(model, other, folder):
    model.save(folder / "one.ftc")
    other.save(folder / "other.ftc")
    assert (folder / "one.ftc").read_bytes() == (folder / "other.ftc").read_bytes()


def test_the_default_model_is_that_of_one_machine_to_the_byte(frame_of, tmp_path):
    model = spark.fit(ftc.TextClassifier(), frame_of({"text": TEXTS, "label": LABELS}))
    assert_same_file(model, ftc.TextClassifier().fit(TEXTS, LABELS), tmp_path)


def test_naive_bayes_is_too_with_fields_and_weights(frame_of, tmp_path):
    fields, weights = {"subject": TEXTS, "body": TEXTS[::-1]}, [1, 2, 3] * 1700
    frame = frame_of(fields | {"queue": LABELS, "w": weights}, n_partitions=3)
    model = ftc.TextClassifier(ftc.MultinomialNB())
    spark.fit(model, frame, list(fields), "queue", weight="w")
    assert_same_file(model, clone(model).fit(fields, LABELS, weights), tmp_path)


def test_an_array_column_is_multi_label(frame_of, tmp_path):
    rows, label_sets = rows_and_label_sets(n_rows=60)
    texts, model = as_texts(rows), ftc.TextClassifier(ftc.BernoulliNB())
    spark.fit(model, frame_of({"text": texts, "labels": label_sets}))
    assert_same_file(model, clone(model).fit(texts, label_sets), tmp_path)


@pytest.mark.parametrize("learner", [ftc.Rocchio(), ftc.KNN()], ids=repr)
def test_other_learners_agree_with_one_machine(frame_of, learner):
    model = spark.fit(ftc.TextClassifier(learner), frame_of({"text": TEXTS, "label": LABELS}))
    expected = clone(model).fit(TEXTS, LABELS).predict_proba(TEXTS[:200])
    np.testing.assert_allclose(model.predict_proba(TEXTS[:200]), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "n_rows", "n_partitions"),
    [
        ({"ngram_range": (1, 3), "stop_words": ["ba"], "stemmer": {"da": "fa"}}, 9, 12),
        ({"tokens": "sklearn", "max_features": 99, "term_weight": "redundancy"}, 300, 2),
        ({"select": "chi2", "max_features": 99, "term_weight": "nb", "min_df": 2}, 300, 2),
        ({"select": "greedy", "max_features": 20, "subwords": (2, 3), "tf": "binary"}, 300, 2),
    ],
)
def test_terms_and_weights_are_those_of_one_machine(
    frame_of, tmp_path, settings, n_rows, n_partitions
):
    texts, labels, vectorizer = TEXTS[:n_rows], LABELS[:n_rows], ftc.Vectorizer(**settings)
    frame = frame_of({"text": texts, "label": labels}, n_partitions)
    with spread(frame, Reader(vectorizer, "text"), [frame.label]) as (corpus, _):
        fitted = SparkBackend().vectorize(vectorizer, corpus, as_targets(labels, n_rows)).vectorizer
    assert_same_file(fitted, clone(vectorizer).fit(texts, labels), tmp_path)


def test_blocks_run_as_tasks_and_give_the_same_pruned_weights(session, tmp_path):
    texts, labels = texts_and_labels(n_rows=900, n_terms=20_000, n_classes=300)
    X, context = ftc.Vectorizer().fit_transform(texts), session.sparkContext
    context.setJobGroup("blocks", "")
    on_spark = ftc.FitContext(train_blocks=partial(train_blocks_on, context))
    learner = ftc.LinearSVM().trained(as_rows(X), as_targets(labels, 900), on_spark)
    context.setLocalProperty("spark.jobGroup.id", None)
    assert type(learner.weights_).__name__ == "SparseWeights"
    assert_same_file(learner, ftc.LinearSVM().fit(X, labels), tmp_path)
    tracker = context.statusTracker()
    (job,) = tracker.getJobIdsForGroup("blocks")
    assert tracker.getStageInfo(tracker.getJobInfo(job).stageIds[0]).numTasks > 1


def test_no_text_reaches_the_driver_and_nothing_stays_cached(frame_of, monkeypatch):
    import pickle

    from pyspark import RDD

    received, collect = [], RDD.collect
    monkeypatch.setattr(RDD, "collect", lambda rdd: received.append(collect(rdd)) or received[-1])
    frame = frame_of({"text": TEXTS, "label": LABELS})
    cached = frame.sparkSession.sparkContext._jsc.getPersistentRDDs
    before = set(cached())
    spark.fit(ftc.TextClassifier(ftc.ComplementNB()), frame)
    everything = pickle.dumps(received)
    assert LABELS[0].encode() in everything
    assert not any(text.encode() in everything for text in TEXTS[10::100])
    assert set(cached()) <= before


@pytest.mark.parametrize(
    ("columns", "keep", "message"),
    [
        ({"text": ["a", "b"], "class": [1, 2]}, "true", "no columns named 'label'"),
        ({"text": ["a", "b"], "label": [1, 2]}, "label > 2", "no rows"),
        ({"text": ["a", "b", "c"], "label": [1, 2, None]}, "true", "missing"),
        ({"text": ["", None], "label": [1, 2]}, "true", "empty vocabulary"),
    ],
)
def test_a_failed_fit_says_why_and_keeps_the_model(frame_of, columns, keep, message):
    model = ftc.TextClassifier().fit(["red", "blue"], ["r", "b"])
    with pytest.raises(ftc.InputError, match=message):
        spark.fit(model, frame_of(columns).where(keep))
    assert model.classify("red").label == "r"


def texts_after_a_loss(frame_of, flag, change):
    """Each partition's texts, once the executors have lost them and the frame gives `change`."""

    def source(batches):
        return (change(batch) if flag.exists() else batch for batch in batches)

    frame = frame_of({"text": ["a", "b b", "c c c", "a", None, "d d d d", "e", "f f"]})
    frame = frame.mapInArrow(source, frame.schema)
    with spread(frame, Reader(ftc.Vectorizer(), "text"), []) as (corpus, _):
        flag.touch()
        corpus.batches.unpersist(blocking=True)
        return corpus.gather(lambda part, _: part.sequences.sizes.tolist())


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 0, 3, 1]])
def test_lost_partitions_come_back_in_the_order_of_their_labels(frame_of, tmp_path, order):
    sizes = texts_after_a_loss(frame_of, tmp_path / "lost", lambda batch: batch.take(order))
    assert sizes == [[1, 2, 3, 1], [0, 4, 1, 2]]


@pytest.mark.parametrize("rows", [slice(1, None), slice(0)])
def test_a_lost_partition_that_comes_back_with_other_rows_stops_the_fit(frame_of, tmp_path, rows):
    with pytest.raises(Exception, match="gave other rows"):
        texts_after_a_loss(frame_of, tmp_path / "lost", lambda batch: batch[rows])


def test_the_manuals_example(frame_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts, labels = texts_and_labels(n_rows=80)
    frames = {
        "labelled": frame_of({"body": texts, "queue": labels}),
        "tickets": frame_of({"body": texts}),
    }
    scored = run_examples(ROOT / "docs/spark.md", frames)["scored"]
    assert [row.label for row in scored.collect()] == labels


def test_near_copies_and_groups_are_held_out_as_on_one_machine(frame_of, tmp_path):
    texts, labels = TEXTS[4:2004] + [f"RE: {text}" for text in TEXTS[4:2004]], LABELS[4:2004] * 2
    threads = [row // 3 for row in range(2000)] * 2
    frame = frame_of({"text": texts, "label": labels, "thread": threads}, n_partitions=3)
    model = spark.fit(ftc.TextClassifier(), frame, group="thread")
    assert_same_file(model, ftc.TextClassifier().fit(texts, labels, groups=threads), tmp_path)
