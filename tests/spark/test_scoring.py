import os
import re

import pytest
from fasttext_files import write_model
from synthetic import as_texts, rows_and_label_sets, texts_and_labels

import fasttextcat as ftc
from fasttextcat import spark

TEXTS, LABELS = texts_and_labels()
ASKED = [*TEXTS[:40], None, "", "zzzzqq", "火箭 🚀"]


@pytest.fixture(scope="module")
def model():
    return ftc.TextClassifier().fit(TEXTS, LABELS)


@pytest.mark.parametrize(
    ("classes", "kind"),
    [("abcd", "string"), ([7, -1, 2**40, 0], "bigint"), ([True, False] * 2, "boolean")],
)
def test_answers_are_those_of_classify_with_labels_in_their_own_type(frame_of, classes, kind):
    model = ftc.TextClassifier().fit(TEXTS, [classes[int(label[-1])] for label in LABELS])
    scored = spark.predict(model, frame_of({"text": ASKED}), min_probability=0.9)
    assert scored.dtypes[1:] == [("label", kind), ("probability", "double"), ("reason", "string")]
    expected = zip(ASKED, model.classify_many(ASKED, 0.9), strict=True)
    assert list(map(tuple, scored.collect())) == [(text, *answer) for text, answer in expected]


def test_multi_label_answers_are_arrays(frame_of):
    rows, label_sets = rows_and_label_sets()
    texts = as_texts(rows)
    model, asked = ftc.TextClassifier().fit(texts, label_sets), [*texts[:60], None]
    scored = spark.predict(model, frame_of({"text": asked}))
    assert scored.dtypes[1:3] == [("labels", "array<bigint>"), ("probabilities", "array<double>")]
    assert [row[1:] for row in scored.collect()] == list(model.classify_many(asked))


def test_a_fasttext_model_is_taken_too(frame_of, tmp_path):
    model = ftc.load(write_model(tmp_path / "model.bin"))
    scored = spark.predict(model, frame_of({"text": ASKED}))
    assert [row[1:] for row in scored.collect()] == list(model.classify_many(ASKED))


def test_top_gives_the_likeliest_labels(model, frame_of):
    scored = spark.predict(model, frame_of({"text": TEXTS[:9]}), top=2).collect()
    assert [row.labels for row in scored] == model.top_k(TEXTS[:9], 2)[0].tolist()


def test_empty_partitions_and_empty_frames_are_scored(model, frame_of):
    frame = frame_of({"text": TEXTS[:2]}, n_partitions=5)
    assert [row.label for row in spark.predict(model, frame).collect()] == LABELS[:2]
    assert spark.predict(model, frame.where("length(text) = 0")).collect() == []


def test_columns_that_clash_or_have_odd_names_are_kept(model, frame_of):
    columns = {"a.b `c`": TEXTS[:2], "Label": [1, 2], "input_label": [3, 4], "reason": ["x", None]}
    scored = spark.predict(model, frame_of(columns), "a.b `c`")
    kept = ["a.b `c`", "input_input_Label", "input_label", "input_reason"]
    assert scored.columns == [*kept, "label", "probability", "reason"]
    assert [row[:5] for row in scored.collect()] == list(
        zip(*columns.values(), LABELS[:2], strict=True)
    )


def test_a_model_of_several_fields_finds_its_columns(frame_of):
    fields = {"subject": TEXTS, "body": [None, *TEXTS[1:]]}
    model = ftc.TextClassifier().fit(fields, LABELS)
    scored = spark.predict(model, frame_of(dict(reversed(fields.items()))))
    assert [row[2:] for row in scored.collect()] == list(model.classify_many(fields))


def test_texts_are_scored_in_one_pass(model, frame_of):
    scored = spark.predict(model, frame_of({"text": TEXTS[:2]}))
    plan = scored._jdf.queryExecution().executedPlan().toString()
    assert len(re.findall(r"ArrowEvalPython", plan)) == len(re.findall(r"score\(", plan)) == 1


class NotesItsLoads:
    """Unpickling it adds a byte to a file that is named after the process."""

    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        path = f"{self.folder!r} + {os.sep!r} + str(__import__('os').getpid())"
        return eval, (f"open({path}, 'ab', 0).write(b'.') and None",)


def test_a_worker_loads_the_model_once(frame_of, tmp_path):
    model = ftc.TextClassifier().fit(TEXTS, LABELS)
    model.random_state = NotesItsLoads(tmp_path)
    frame = frame_of({"text": TEXTS * 30}, n_partitions=8).localCheckpoint()
    assert len(spark.predict(model, frame).collect()) == 30 * len(TEXTS)
    loads = [file.read_bytes() for file in tmp_path.iterdir()]
    assert set(loads) == {b"."}
    assert len(loads) < 8


def test_repeated_calls_share_one_copy_of_a_model_until_it_changes(frame_of, tmp_path):
    frame = frame_of({"text": TEXTS[:2]})
    folder = frame.sparkSession.sparkContext._temp_dir
    model = ftc.TextClassifier(random_state=7).fit(TEXTS, LABELS)
    model.save(tmp_path / "model.ftc")

    def new_files(calls):
        before = set(os.listdir(folder))
        for asked, top in calls:
            spark.predict(asked, frame, top=top)
        return len(set(os.listdir(folder)) - before)

    assert new_files([(model, None), (model, 2), (model, None)]) == 1
    assert new_files((ftc.load(tmp_path / "model.ftc"), None) for _ in range(3)) <= 1
    earlier = spark.predict(model, frame)
    later = spark.predict(model.fit(TEXTS, [label.upper() for label in LABELS]), frame)
    assert [row.label for row in earlier.collect()] == LABELS[:2]
    assert [row.label for row in later.collect()] == [label.upper() for label in LABELS[:2]]


def test_an_array_column_is_a_text_in_tokens(model, frame_of):
    tokens = [*(text.split() for text in TEXTS[:9]), [], None]
    scored = spark.predict(model, frame_of({"text": tokens}))
    assert [row[1:] for row in scored.collect()] == list(model.classify_many(tokens))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "body"}, "no columns named 'body'.*'text', 'n'"),
        ({"text": "n"}, "holds bigint"),
        ({"text": []}, "names no column"),
        ({"top": 0}, "top"),
        ({"top": 2, "min_probability": 2}, "min_probability"),
    ],
)
def test_mistakes_are_reported_before_any_job(model, frame_of, options, message):
    with pytest.raises(ftc.InputError, match=message):
        spark.predict(model, frame_of({"text": ["a"], "n": [1]}), **options)


def test_wrong_arguments_are_named(model, frame_of):
    frame = frame_of({"text": ["a"]})
    with pytest.raises(ftc.InputError, match="TextClassifier first"):
        spark.predict(frame, model)
    with pytest.raises(ftc.InputError, match="Spark DataFrame"):
        spark.predict(model, ["a"])
    with pytest.raises(ValueError, match="not fitted"):
        spark.predict(ftc.TextClassifier(), frame)


def test_categories_and_numbers_are_read_in_their_own_types(frame_of):
    table = {"text": TEXTS, "urgent": [True, False, None] * 80, "amount": [*range(239), None]}
    model = ftc.TextClassifier().fit(table, [*LABELS[:200], *["large"] * 40])
    scored = spark.predict(model, frame_of(table)).collect()
    assert [tuple(row[3:]) for row in scored] == list(model.classify_many(table))
