import gzip
import io
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

import fasttextcat as ftc

TEXTS = [f"é {n}" for n in range(50)]
CONTENT = "text,label\n" + "".join(f"{text},x\n" for text in TEXTS)


@pytest.fixture
def texts(saved):
    return ftc.read(saved("a.csv", CONTENT), batch_bytes=60).texts


def test_texts_behave_as_a_list(texts):
    assert texts == TEXTS
    assert texts != TEXTS[::-1]
    assert [texts[i] for i in range(-50, 50)] == TEXTS * 2
    for part in [slice(3, 31), slice(None, None, -3), slice(9, 2), slice(-5, 99), slice(60, 70)]:
        assert texts[part] == TEXTS[part]
    assert texts[np.array([49, 0])] == [TEXTS[49], TEXTS[0]]
    assert texts[np.arange(50) < 2] == TEXTS[:2]
    assert texts + texts == TEXTS + texts == texts + TEXTS
    assert pickle.loads(pickle.dumps(texts)) == np.asarray(texts).tolist() == TEXTS
    with pytest.raises(IndexError):
        texts[50]


def test_texts_reach_arrow_uncopied(texts):
    first, second = pa.chunked_array(texts), pa.chunked_array(texts)
    assert first.to_pylist() == TEXTS
    assert first.chunk(0).buffers()[2].address == second.chunk(0).buffers()[2].address


def test_several_files_and_several_text_columns(saved):
    paths = [
        saved("a.csv", "subject,body,label\ns1,b1,1\n"),
        saved("b.jsonl", '{"body": "b2", "subject": "s2", "label": 1}'),
        saved("c.jsonl", ""),
    ]
    corpus = ftc.read(paths, text=["subject", "body"])
    assert corpus.texts == {"subject": ["s1", "s2"], "body": ["b1", "b2"]}
    assert (corpus.labels, corpus.ids) == (["1", "1"], [1, 2])
    assert f"{paths[2]} has no records." in corpus.notices


@pytest.mark.parametrize(("suffix", "codec"), [(".gz", "gzip"), (".zst", "zstd")])
def test_compressed_files_are_read_whole_or_refused(saved, suffix, codec):
    packed = pa.compress(CONTENT.encode(), codec, asbytes=True)
    assert ftc.read(saved("a.csv" + suffix, packed)).texts == TEXTS
    with pytest.raises(ftc.InputError, match="cut short"):
        ftc.read(saved("a.csv" + suffix, packed[:-9]))


def test_standard_input(monkeypatch):
    packed = gzip.compress(CONTENT.encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert ftc.read("-").texts == TEXTS


@pytest.mark.parametrize(
    ("header", "record"),
    [
        ("", '{{"text": "{}"}}\n'),
        ("id,text\r\n", '1,"{}"\r\n'),
        ("", "{}\n"),
        ("", "__label__a {}\n"),
    ],
)
def test_a_slow_pipe_gives_each_record_as_it_arrives(monkeypatch, header, record):
    reading, writing = os.pipe()
    with open(reading) as stdin, ThreadPoolExecutor(1) as pool, open(writing, "wb", 0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        batches = ftc.read_batches("-")
        pipe.write(header.encode())
        for text in ["one word", "two words", "three words"]:
            pipe.write(record.format(text).encode())
            batch = pool.submit(next, batches).result(timeout=30)
            assert (batch.texts, batch.bytes_total) == ([text], None)


def test_batches_are_bounded_and_tell_their_progress(saved):
    path = saved("a.csv", "text\n" + "123456789\n" * 50_000)
    batches = list(ftc.read_batches([path, path], batch_bytes=20_000))
    assert max(map(len, batches)) <= 2000
    assert [batch.start for batch in batches[1:]] == np.cumsum(
        list(map(len, batches[:-1]))
    ).tolist()
    done = [batch.bytes_done for batch in batches]
    assert done == sorted(done)
    assert done[-1] == batches[0].bytes_total == 2 * path.stat().st_size


def test_a_wrong_path_is_reported_before_any_reading(saved, tmp_path):
    with pytest.raises(FileNotFoundError):
        ftc.read_batches([saved("a.csv", CONTENT), tmp_path / "missing.csv"])


@pytest.mark.parametrize(
    "options",
    [{"format": "xml"}, {"encoding": "hex"}, {"separator": "::"}, {"on_error": "skip"}],
)
def test_a_wrong_option_is_named(saved, options):
    with pytest.raises(ftc.InputError, match=repr(*options.values())):
        ftc.read(saved("a.csv", CONTENT), **options)


def test_slow_imports_are_avoided(saved, tmp_path):
    program = """
import sys, fasttextcat as ftc, numpy as np
from fasttextcat.io import Coded, open_writer
assert "pyarrow" not in sys.modules
for name in ["out.csv", "out.jsonl"]:
    with open_writer(name, ["label", "probability"], keep=["text"]) as writer:
        for batch in ftc.read_batches(sys.argv[1:], keep="text"):
            codes = np.zeros(len(batch.labels), int)
            writer.write(batch.kept, {"label": Coded(["=a"], codes), "probability": codes / 2})
print({"pandas", "pyarrow.dataset", "scipy"} & set(sys.modules))
"""
    paths = [saved("a.csv", CONTENT), saved("a.jsonl", '{"text": "a"}\n'), saved("a.txt", "a b\n")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-c", program, *paths]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment).strip() == b"set()"
