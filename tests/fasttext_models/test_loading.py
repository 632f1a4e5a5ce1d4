"""A file is not trusted."""

import struct
import tracemalloc

import numpy as np
import pytest
from fasttext_files import model_parts, write_model

import fasttextcat as ftc

PRUNED = {"n_kept": 2}
NAN = np.full(71 * 10, np.nan, np.float32).tobytes()


def labels(*entries):
    return b"".join(name + struct.pack("<xqB", count, kind) for name, count, kind in entries)


@pytest.mark.parametrize(
    ("shape", "changes", "cause"),
    [
        ({}, {"model": 1}, "not supervised"),
        ({}, {"version": 13}, "format 13"),
        ({}, {"loss": 5}, "loss, 5"),
        ({}, {"dim": 0}, "dim, 0"),
        ({}, {"dim": 11}, "does not match"),
        ({}, {"maxn": 2**31 - 1}, "maxn"),
        ({}, {"minn": -1}, "minn"),
        ({}, {"word_ngrams": 65}, "wordNgrams"),
        ({"bucket": 0}, {}, "buckets are too few"),
        ({}, {"bucket": 2**31 - 1}, "does not match"),
        ({}, {"size": 2**31 - 1}, "do not add up"),
        ({}, {"size": 2**31 - 1, "n_words": 2**31 - 6}, "cut short"),
        ({"n_labels": 0}, {}, "no labels"),
        ({}, {"n_kept": 2**62}, "cut short"),
        ({}, {"n_kept": -2}, "cut short"),
        ({}, {"n_kept": 0}, "pruned but not quantised"),
        ({"words": [b"a", b"a"]}, {}, "listed twice"),
        ({"words": [b"a", b""]}, {}, "malformed"),
        ({"n_labels": 1}, {"labels": labels((b"a", 1, 0))}, "not words and then labels"),
        ({"n_labels": 2}, {"labels": labels((b"a", 1, 1), (b"__label__a", 1, 1))}, "same name"),
        ({"n_labels": 1, "loss": "hs"}, {"labels": labels((b"a", 10**15, 1))}, "no tree"),
        ({}, {"inputs_quantised": 2}, "flag"),
        ({}, {"inputs": NAN}, "not a number"),
        ({"scale": 1e20}, {}, "beyond"),
        ({}, {"more": b"\0"}, "bytes follow"),
        (PRUNED, {"bucket": 2**31 - 1}, "too many buckets"),
        (PRUNED, {"kept": struct.pack("<4i", 0, 0, 50, 1)}, "out of range"),
        (PRUNED, {"kept": struct.pack("<4i", 7, 0, 7, 1)}, "kept twice"),
        (PRUNED, {"kept": struct.pack("<4i", 6, 0, 7, 2)}, "do not match their rows"),
        (PRUNED, {"inputs_n_codes": 0, "inputs_codes": b""}, "codes do not match"),
        (PRUNED, {"outputs_quantiser": struct.pack("<4i", 10, 4, 3, 2)}, "quantiser"),
    ],
)
@pytest.mark.parametrize("mmap", [False, True])
def test_a_wrong_field_is_named(tmp_path, shape, changes, cause, mmap):
    path = write_model(tmp_path / "model.bin", changes, **shape)
    with pytest.raises(ftc.ModelFileError, match=f"model.bin cannot be loaded: .*{cause}"):
        ftc.load(path, mmap=mmap)


@pytest.mark.parametrize("shape", [{"dim": 2}, {"dim": 1, "n_kept": 5}], ids=str)
def test_every_cut_is_refused(tmp_path, shape):
    whole, path = b"".join(model_parts(**shape).values()), tmp_path / "model"
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(ftc.ModelFileError):
            ftc.load(path)


@pytest.mark.parametrize("shape", [{"dim": 8}, {"dim": 4, "n_kept": 9, "loss": "hs"}], ids=str)
def test_an_altered_byte_is_refused_or_harmless_in_bounded_memory(tmp_path, shape):
    parts, path, n_refused = model_parts(**shape), tmp_path / "model", 0
    ftc.load(write_model(path, **shape))
    tracemalloc.start()
    try:
        for name, field in parts.items():
            for place in range(min(len(field), 24)):
                for bits in 0x01, 0x7F, 0x80:
                    altered = field[:place] + bytes([field[place] ^ bits]) + field[place + 1 :]
                    path.write_bytes(b"".join((parts | {name: altered}).values()))
                    try:
                        answers = ftc.load(path).predict_proba(["ba da 好 unknown", ""])
                    except ftc.ModelFileError:
                        n_refused += 1
                    else:
                        assert ((answers >= 0) & (answers < 1.001)).all()
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()
    assert n_refused > 200


def test_the_constructor_refuses_other_files_and_bad_parameters(tmp_path):
    (tmp_path / "empty").touch()
    with pytest.raises(ftc.ModelFileError, match="not a fastText model"):
        ftc.FastTextModel(tmp_path / "empty")
    with pytest.raises(ftc.InputError, match="min_probability"):
        ftc.FastTextModel(write_model(tmp_path / "model"), min_probability=2)
