"""Files of labels as people save them."""

from contextlib import closing

import pytest

import fasttextcat as ftc
from fasttextcat.labeling.journal import Journal

AWKWARD = '=1, "two"; three\tfour\\\nMüll'
FILES = {
    "plain.csv": "text,label\na,x\n",
    "unended.csv": "label,text\nx,a",
    "excel.csv": "\ufeffLabel;Notes;Text\r\nx;seen;a\r\n;;\r\n",
    "hint.csv": "sep=;\ntext;label\na;x\n",
    "titled.csv": "My labels\n\ntext,label\na,x\n",
    "pandas.csv": ",text,label,,\n0,a,x,,\n",
    "padded.csv": "text, label\na, x\n",
    "mac.csv": "text,label\ra,x\r",
    "with-id.csv": "label,ID,text\nx,k7,a\n",
    "prodigy.csv": "text,label,answer\na,x,accept\n",
    "plain.tsv": "label\ttext\nx\ta\n",
    "plain.jsonl": '{"label": "x", "text": "a", "note": 1}',
    "capitals.jsonl": '{"Text": "a", "Label": "x"}\r\n',
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_keeps_its_bytes_and_takes_more_records(name, tmp_path):
    (path := tmp_path / name).write_bytes(before := FILES[name].encode())
    with closing(Journal(str(path))) as journal:
        assert (journal.texts, journal.labels) == (["a"], ["x"])
        journal.add(1, "b", "z")
        journal.take_back()
        assert path.read_bytes() == before
        journal.add(2, AWKWARD, "y")
    assert path.read_bytes().startswith(before)
    saved = ftc.read(path)
    assert (list(saved.texts), saved.labels) == (["a", AWKWARD], ["x", "y"])


@pytest.mark.parametrize(("cell", "separator"), [("x,y", ","), ("x|y", "|"), ("['x', 'y']", None)])
def test_lists_of_labels_stay_lists(cell, separator, tmp_path):
    (path := tmp_path / "labels.csv").write_text(f'text,label\na,"{cell}"\n')
    with closing(Journal(str(path), label_separator=separator)) as journal:
        assert journal.multilabel
        journal.add(1, "b", ["y", "z"])
        journal.add(2, "c", [])
    assert ftc.read(path, label_separator=separator).labels == [["x", "y"], ["y", "z"], []]


def test_the_texts_may_be_in_the_pools_column(tmp_path):
    (path := tmp_path / "labels.csv").write_text("Body,label\na,x\n")
    with closing(Journal(str(path), text_column="body")) as journal:
        journal.add(1, "b", "y")
    assert path.read_text() == "Body,label\na,x\nb,y\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_untouched(encoding, tmp_path):
    (path := tmp_path / "labels.csv").write_bytes(before := "text,label\nMüll,x\n".encode(encoding))
    with pytest.raises(ftc.InputError, match="Save it again as UTF-8"):
        Journal(str(path))
    assert path.read_bytes() == before


def test_a_json_array_is_refused(tmp_path):
    (path := tmp_path / "labels.jsonl").write_text('[\n{"text": "a", "label": "x"}\n]\n')
    with pytest.raises(ftc.InputError, match="on each line"):
        Journal(str(path))
