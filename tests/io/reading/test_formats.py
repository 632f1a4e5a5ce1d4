import datetime
import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet
from sklearn.datasets import dump_svmlight_file

import fasttextcat as ftc

PUBLISHED = Path(__file__).parents[3] / "shared" / "files"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last", ["__label__c  x y", "x y __label__c", "x __label__c y"])
def test_fasttext_labels_may_be_anywhere(saved, ending, last):
    lines = ["__label__a __label__b\tcafé ", "", "no label", "__label__a", last]
    corpus = ftc.read(saved("a.txt", ending.join(lines) + ending))
    assert corpus.texts == ["café", "no label", "", "x y"]
    assert corpus.labels == [["a", "b"], [], ["a"], ["c"]]


def test_fasttext_with_one_label_a_line_is_not_multilabel(saved):
    assert ftc.read(saved("a.train", "__label__1 a\n__label__007 b")).labels == ["1", "007"]


@pytest.mark.parametrize("batch_bytes", [1, 100])
def test_plain_lines_give_a_record_each(saved, batch_bytes):
    path = saved("a.txt", b'Well, "hi"\r\n\n stray\rreturn\nbad \xff\nlast')
    corpus = ftc.read(path, on_error="mark", batch_bytes=batch_bytes)
    assert corpus.texts == ['Well, "hi"', "", " stray\rreturn", "", "last"]
    assert "line 4" in corpus.errors[3]


def test_a_table_without_the_column_is_not_taken_for_plain_lines(saved):
    with pytest.raises(ftc.InputError, match="Its columns are 'id', 'body'"):
        ftc.read(saved("a.txt", "id,body\n1,hello\n"))


@pytest.mark.parametrize(
    "content",
    [
        "label,text\n__label__x,a\n",
        "Report\n\nText\tLabel\na\tx\n",
        '{"text": "a", "label": "x"}\n',
        "% note\n@RELATION r\n@attribute t string\n@attribute c {x}\n@data\na,x\n",
    ],
)
def test_the_first_lines_tell_the_format_when_the_name_does_not(saved, content):
    assert ftc.read(saved("data", content)).texts == ["a"]


def test_svmlight_gives_the_matrix_that_was_dumped(tmp_path):
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(30, 9)) * (rng.random((30, 9)) < 0.3)
    labels = rng.choice([-1, 1], 30)
    dump_svmlight_file(dense, labels, str(tmp_path / "a"), comment="note", query_id=np.arange(30))
    corpus = ftc.read(tmp_path / "a", batch_bytes=100)
    np.testing.assert_allclose(corpus.texts.toarray(), dense, rtol=1e-15)
    assert corpus.labels == list(map(str, labels))


def test_svmlight_labels_and_width(saved):
    path = saved("a.svm", "+1 3:2 1:.5 # first\n1.0,2\n 2:1\n")
    corpus = ftc.read(path, n_features=3, keep="comment")
    assert corpus.texts.toarray().tolist() == [[0, 0.5, 0], [0, 0, 0], [0, 0, 1]]
    assert corpus.labels == [["1"], ["1", "2"], []]
    assert corpus.kept["comment"] == ["first", "", ""]
    assert corpus.notices[0].endswith("unknown features, left out: 1.")


@pytest.mark.parametrize("pairs", ["1:nan", "-1:2", "1:1 1:2", "1:1e999", "9999999999:1", "1:1 x"])
def test_svmlight_refuses_what_a_matrix_cannot_hold(saved, pairs):
    with pytest.raises(ftc.InputError, match="line 2"):
        ftc.read(saved("a.svm", f"1 1:1\n1 {pairs}\n"))


ARFF = r"""% A comment
@relation 'two words'
@attribute n numeric
@ATTRIBUTE 'the body' STRING
@attribute class {'not spam', spam}
@data
1, 'it\'s\n50\% \\n, ok', spam % why
2,"b",?
{1 'sparse, too'}
3	plain	'not spam'
"""


def test_arff(saved):
    corpus = ftc.read(saved("a.arff", ARFF), keep="n")
    assert corpus.texts == ["it's\n50% \\n, ok", "b", "sparse, too", "plain"]
    assert corpus.labels == ["spam", None, "not spam", "not spam"]
    assert corpus.kept["n"] == ["1", "2", "0", "3"]


@pytest.mark.parametrize("row", ["1,'it's',spam", "1,a", "{7 a}", "1,'open,spam"])
def test_arff_names_a_bad_row(saved, row):
    with pytest.raises(ftc.InputError, match="line 11"):
        ftc.read(saved("a.arff", ARFF + row))


def test_a_folder_per_class(saved, tmp_path):
    saved("b/2.txt", "\ufefftwo\nlines")
    saved("a/x/1.gz", gzip.compress(b"one"))
    saved("a/.DS_Store", b"\xff")
    saved("README", "about")
    corpus = ftc.read(tmp_path)
    assert corpus.texts == ["one", "two\nlines"]
    assert (corpus.labels, corpus.ids) == (["a/x", "b"], ["a/x/1.gz", "b/2.txt"])
    assert corpus.notices[0].endswith("outside the class folders, skipped: 1.")
    saved("b/3.txt", b"caf\xe9")
    with pytest.raises(ftc.InputError, match=r"b/3.txt: .*encoding="):
        ftc.read(tmp_path)


def test_a_folder_of_tables_is_not_taken_for_texts(saved):
    folder = saved("part-0.csv", "text\na\n").parent
    assert ftc.read(folder).texts == ["a"]
    assert ftc.read(folder, format="folder").texts == ["text\na\n"]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.binary(), "dictionary"])
def test_parquet(tmp_path, kind):
    texts = pa.array(["é", None, "b"])
    texts = texts.dictionary_encode() if kind == "dictionary" else texts.cast(kind)
    table = pa.table({"Text": texts, "label": [1.0, float("nan"), 2.0], "id": [5, 6, 7]})
    parquet.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    corpus = ftc.read(tmp_path / "a.parquet")
    assert (corpus.texts, corpus.ids) == (["é", "", "b"], [5, 6, 7])
    assert repr(corpus.labels) == "[1, None, 2]"


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx"])
def test_a_file_that_is_not_what_its_name_says(saved, name):
    with pytest.raises(ftc.InputError, match="cannot be read as"):
        ftc.read(saved(name, "text,label\na,b\n"))


def test_a_workbook_reads_as_its_csv_would(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("May")
    day = datetime.date(2020, 1, 2)
    for row in [[], [None, "Title"], [None, "Text", "Label"], [None, "a\nb", 7], [None, 1.5], []]:
        sheet.append(row)
    sheet.append([None, day, True])
    sheet.merge_cells("C4:C5")
    book.save(tmp_path / "a.xlsx")
    corpus = ftc.read(tmp_path / "a.xlsx")
    assert (corpus.texts, corpus.labels) == (["a\nb", "1.5", "2020-01-02"], ["7", "7", "TRUE"])

    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ftc.InputError, match="sheet="):
        ftc.read(tmp_path / "a.xlsx")
    assert ftc.read(tmp_path / "a.xlsx", sheet="may").texts == corpus.texts


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="needs the published files")
@pytest.mark.parametrize(
    ("name", "options", "records", "classes"),
    [
        ("spam.csv", {"text": "v2", "label": "v1", "encoding": "latin-1"}, 5572, 2),
        ("10kgnad_test.csv", {"columns": ["label", "text"], "quote": "'"}, 1028, 9),
        ("cooking.stackexchange.txt", {}, 15404, 736),
        ("ReutersCorn-train.arff", {}, 1554, 2),
        ("sofia_demo.train.svmlight", {}, 1000, 2),
    ],
)
def test_published_files(name, options, records, classes):
    labels = ftc.read(PUBLISHED / name, **options).labels
    assert (len(labels), len(set(np.hstack(labels)))) == (records, classes)


@pytest.mark.parametrize(
    ("column", "label"),
    [
        (pa.array([b"x"]), "x"),
        (pa.array([[b"x"]], pa.large_list(pa.binary())), ["x"]),
        (pa.array([datetime.date(2020, 1, 2)]), "2020-01-02"),
    ],
)
def test_parquet_labels_of_other_types_become_text(tmp_path, column, label):
    parquet.write_table(pa.table({"text": ["t"], "label": column}), tmp_path / "a.parquet")
    assert ftc.read(tmp_path / "a.parquet").labels == [label]


@pytest.mark.parametrize(
    "column",
    [
        pa.array([b"\xff"]),
        pa.array(["{"], pa.json_()),
        pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())),
    ],
)
def test_parquet_values_that_cannot_be_labels_are_refused(tmp_path, column):
    parquet.write_table(pa.table({"text": ["t"], "label": column}), tmp_path / "a.parquet")
    with pytest.raises(ftc.InputError):
        ftc.read(tmp_path / "a.parquet")


def test_a_damaged_parquet_name_is_refused(tmp_path):
    path = tmp_path / "a.parquet"
    parquet.write_table(pa.table({"text": ["t"], "other": [1]}), path, store_schema=False)
    path.write_bytes(path.read_bytes().replace(b"other", b"o\xffher"))
    with pytest.raises(ftc.InputError, match="cannot be read as Parquet"):
        ftc.read(path)


def test_a_row_group_of_long_texts_does_not_make_a_large_batch(tmp_path):
    texts = ["a"] * 5000 + [f"{number:1000}" for number in range(50)]
    parquet.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", row_group_size=5000)
    batches = ftc.read_batches(tmp_path / "a.parquet", batch_bytes=10_000)
    assert max(sum(map(len, batch.texts)) for batch in batches) <= 10_000


def test_hidden_sheets_and_repeated_headers_are_not_records(tmp_path):
    book = openpyxl.Workbook()
    for row in [["text", "label"], ["a", "x"]] * 2:
        book.active.append(row)
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    for sheet in None, "Sheet Copy":
        assert ftc.read(tmp_path / "a.xlsx", sheet=sheet).labels == ["x", "x"]
