"""Arrays, archives and folders of parts, and tables whose rows could be mistaken."""

import bz2
import gzip
import json
import lzma
import struct
import zipfile

import pyarrow as pa
import pytest
from pyarrow import parquet

import fasttextcat as ftc
from fasttextcat.io.reading import blocks

TABLE = b"text,label\none,a\ntwo,b\n"


@pytest.mark.parametrize("batch_bytes", [1, 7, 1 << 20])
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["a.json", "a"])
def test_a_json_array(saved, name, indent, batch_bytes):
    texts = ['a "quote", ] and }', "ends in \\", "line\nbreak", ""]
    records = [{"text": text, "label": ["a", "]"], "more": {"x": [1, {}]}} for text in texts]
    path = saved(name, json.dumps(records, indent=indent) + "\n")
    corpus = ftc.read(path, batch_bytes=batch_bytes)
    assert (corpus.texts, corpus.labels) == (texts, [["a", "]"]] * 4)


@pytest.mark.parametrize("batch_bytes", [1, 1 << 20])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"text": "a"},\n{"text": "b', "cut short"),
        ('[{"text": "a"}]\n[{"text": "b"}]', "goes on after"),
        ('[\n{"text": "a"},\n\n 7]', "line 4: '7' is not a JSON object"),
        ('[{"text": "a"} {"text": "b"}]', "is not JSON"),
    ],
)
def test_a_broken_json_array(saved, content, cause, batch_bytes):
    with pytest.raises(ftc.InputError, match=cause):
        ftc.read(saved("a.json", content), batch_bytes=batch_bytes)


def as_pzstd_packs(data):
    frame = pa.compress(data, "zstd", asbytes=True)
    return struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame


@pytest.mark.parametrize(
    ("name", "pack"), [("bz2", bz2.compress), ("xz", lzma.compress), ("zst", as_pzstd_packs)]
)
def test_other_compressions(saved, name, pack):
    packed = pack(TABLE[:15]) + pack(TABLE[15:])
    assert ftc.read(saved(f"a.csv.{name}", packed)).labels == ["a", "b"]
    with pytest.raises(ftc.InputError, match="cut short"):
        ftc.read(saved(f"b.csv.{name}", packed[:-12]))


def test_a_long_zstd_window_is_named_as_the_cause(saved):
    window_of_2_gb, last_raw_block = b"\x00\xa8", struct.pack("<I", len(TABLE) << 3 | 1)[:3]
    with pytest.raises(ftc.InputError, match="zstd -dc --long=31"):
        ftc.read(saved("a.csv.zst", b"\x28\xb5\x2f\xfd" + window_of_2_gb + last_raw_block + TABLE))


def test_a_zip_archive_of_one_file(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data/train.csv", TABLE)
        archive.writestr("__MACOSX/data/._train.csv", "x")
    assert ftc.read(path).labels == ["a", "b"]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("test.csv", TABLE)
    with pytest.raises(ftc.InputError, match=r"holds 2 files.*test\.csv"):
        ftc.read(path)


@pytest.mark.parametrize("name", ["a.yml", "a.xml", "a.tar.gz", "a.arrow"])
def test_formats_that_are_not_read_say_so(saved, name):
    with pytest.raises(ftc.InputError, match="is not read"):
        ftc.read(saved(name, "nlu:\n- intent: billing\n"))


def test_a_folder_of_parts_split_by_label(saved, tmp_path):
    table = pa.table({"text": ["one", "two", "three"], "queue": ["a b", "c/d", None]})
    parquet.write_to_dataset(table, tmp_path / "parts", ["queue"])
    saved("parts/_SUCCESS", "")
    corpus = ftc.read(tmp_path / "parts", label="queue")
    assert dict(zip(corpus.texts, corpus.labels, strict=True)) == {
        "one": "a b",
        "two": "c/d",
        "three": None,
    }
    assert ftc.read(saved("label=old/a.csv", TABLE)).labels == ["a", "b"]


def test_splits_in_one_folder_are_not_mixed(saved):
    saved("data/train-00000.csv", TABLE)
    with pytest.raises(ftc.InputError, match="splits"):
        ftc.read(saved("data/test-00000.csv", TABLE).parent)


def test_folders_of_texts(saved, tmp_path):
    for name in "pos/1.txt", "neg/2.txt", "neg/_SUCCESS", "unsup/3.txt", "notes.csv":
        saved(f"all/{name}", name)
    assert ftc.read(tmp_path / "all").labels == ["neg", "pos", None]
    assert ftc.read([tmp_path / "all/pos", tmp_path / "all/neg"]).labels == ["pos", "neg"]


@pytest.mark.parametrize("batch_bytes", [1, 1 << 20])
@pytest.mark.parametrize("text", ['say "hi"', 'a ", b', '5"', 'c:\\ "x"'])
def test_quotes_escaped_as_spark_does(saved, text, batch_bytes):
    written = text.replace("\\", "\\\\").replace('"', '\\"')
    path = saved("a.csv", f'text,label\nplain,a\n"{written}",b\n"x, y",c\n')
    assert ftc.read(path, batch_bytes=batch_bytes).texts == ["plain", text, "x, y"]


def test_a_backslash_before_a_closing_quote_is_text(saved):
    assert ftc.read(saved("a.csv", 'text,label\n"c:\\",a\n"d:\\",b\n')).texts == ["c:\\", "d:\\"]


def test_a_nul_at_the_end_of_a_row_joins_no_records(saved):
    rows = [f"{row},text {'x' * row}\0" for row in range(70)]
    corpus = ftc.read(saved("a.csv", "\n".join(["label,text", *rows, ""])))
    assert corpus.texts == [row.partition(",")[2] for row in rows]


@pytest.mark.parametrize(
    "rows",
    [
        "id,message,type\n1,I cannot log in,image\n2,You charged me twice,text\n3,Late,voice\n",
        "message;type\nhello;Text\nthanks;Text\n",
        "message,type\nhello,image\nthanks,text\nbye,voice\n",
    ],
)
def test_a_cell_that_says_text_is_no_header(saved, rows):
    with pytest.raises(ftc.InputError, match=r"has no column 'text'. Its columns are .*'message'"):
        ftc.read(saved("a.csv", rows))


def test_every_row_of_an_unlabelled_table_is_a_record(saved):
    assert ftc.read(saved("a.csv", "text,note\none,a\n,\n\ntwo,b\n")).texts == ["one", "", "two"]
    lines = ftc.read(path := saved("a.txt", "Text\none\n\ntwo\n"))
    assert lines.texts == ["Text", "one", "", "two"]
    assert "format='csv'" in lines.notices[0]
    assert ftc.read(path, format="csv").texts == ["one", "two"]


@pytest.mark.parametrize("name", ["a.txt.gz", "a.csv.gz", "a.json.gz", "folder/a/1.txt.gz"])
def test_a_record_with_no_end_stops_at_the_limit(saved, tmp_path, monkeypatch, name):
    monkeypatch.setattr(blocks, "LONGEST_RECORD", 1 << 20)
    saved(name, gzip.compress(b'[{"text": "' + b"a" * (8 << 20)))
    with pytest.raises(ftc.InputError, match="no end within 1 MB"):
        ftc.read(tmp_path / name.partition("/")[0])


def test_a_long_text_that_parquet_stores_once_comes_in_small_batches(tmp_path):
    column = pa.DictionaryArray.from_arrays([0] * 999 + [None], ["a" * 20_000])
    path = tmp_path / "a.parquet"
    parquet.write_table(pa.table({"text": column}), path, store_schema=False)
    sizes = [len(batch) for batch in ftc.read_batches(path, batch_bytes=100_000)]
    assert sum(sizes) == 1000
    assert max(sizes) <= 11


def test_python_callers_get_pythons_names(saved):
    path = saved("a.csv", "--id,body,queue\n1,my parcel is late,a\n2,a wrong invoice,b\n")
    with pytest.raises(ftc.InputError) as caught:
        ftc.read(path, label=True)
    assert str(caught.value).endswith("text='body', label='queue'")
    assert str(caught.value).count("--") == str(caught.value).count("'--id'") == 1
