import copy
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from every_learner import LEARNERS
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat._storage import model_file

TEXTS, LABELS = texts_and_labels(n_rows=30, n_terms=20, n_classes=3, length=5)


@pytest.fixture
def path(tmp_path):
    ftc.TextClassifier(ftc.MultinomialNB()).fit(TEXTS, LABELS).save(tmp_path / "model.ftc")
    return tmp_path / "model.ftc"


def test_any_changed_byte_and_any_cut_is_noticed(path):
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x29]) + whole[place + 1 :])
        with pytest.raises(ftc.ModelFileError):
            ftc.load(path)
    for size in range(0, len(whole), 37):
        path.write_bytes(whole[:size])
        with pytest.raises(ftc.ModelFileError):
            ftc.load(path)


def test_other_files_and_later_formats_are_named(path):
    description, arrays = model_file.unseal(path.read_bytes())
    path.write_bytes(model_file.seal(description | {"format": 99}, arrays))
    with pytest.raises(ftc.ModelFileError, match=r"format 99.*Upgrade"):
        ftc.load(path)
    path.write_bytes(pickle.dumps(ftc.LinearSVM()))
    with pytest.raises(ftc.ModelFileError, match="not a fasttextcat model"):
        ftc.load(path)


def test_labels_too_long_for_the_header_of_safetensors_are_saved(path):
    labels = [label + "\0" * 5_000_000 for label in LABELS]  # 7 bytes each in a header: 105 MB
    ftc.TextClassifier().fit(TEXTS, labels).save(path)
    assert int.from_bytes(path.read_bytes()[:8], "little") < 10_000
    assert ftc.load(path).classes_.tolist() == sorted(set(labels))


@pytest.mark.parametrize("kind", ["?", "u1", "u8", ">i4", "f2", "U5", "T"])
def test_labels_in_any_kind_of_array_come_back_equal(path, kind):
    if kind == "T":
        pytest.importorskip("numpy", "2")
    labels = (np.arange(len(TEXTS)) % 2).astype(kind)
    model = ftc.TextClassifier().fit(TEXTS, labels)
    model.save(path)
    assert repr(ftc.load(path).predict(TEXTS).tolist()) == repr(model.predict(TEXTS).tolist())


def forgeries(description, arrays):
    """Files with a valid checksum, each with one array or one value spoiled."""
    for name, array in arrays.items():
        extreme = np.full_like(array, np.nan if array.dtype.kind == "f" else 127)
        far = array * 0 + np.iinfo(array.dtype).max if array.dtype.kind in "iu" else array[::-1]
        for spoiled in array[:-1], array[:0], np.r_[array, array], extreme, far, array.astype("f2"):
            yield description, arrays | {name: np.ascontiguousarray(spoiled)}
    for trail in leaves(description["model"], ()):
        for value in None, -1, 0, 10**9, "x":
            holder = forged = copy.deepcopy(description)
            for key in ("model", *trail[:-1]):
                holder = holder[key]
            holder[trail[-1]] = value
            yield forged, arrays


def leaves(value, trail):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[key], (*trail, key))
    elif not isinstance(value, str):
        yield trail


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("learner", [None, *LEARNERS], ids=repr)
def test_a_forged_file_is_refused_or_works(learner, path):
    ftc.TextClassifier(learner).fit(TEXTS, LABELS).save(path)
    n_refused = 0
    for description, arrays in forgeries(*model_file.unseal(path.read_bytes())):
        path.write_bytes(model_file.seal(description, arrays))
        try:
            model = ftc.load(path)
        except ftc.ModelFileError:
            n_refused += 1
        else:
            assert model.predict_proba(TEXTS).shape == (len(TEXTS), len(model.classes_))
    assert n_refused > 50


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("on_limit", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "kill"])
def test_a_failed_save_leaves_the_earlier_file_whole(path, on_limit):
    before = path.read_bytes()
    script = f"""
import resource, signal, sys, fasttextcat as ftc
model = ftc.TextClassifier().fit(["a b", "c d"], [1, 2])
signal.signal(signal.SIGXFSZ, signal.{on_limit})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
model.save(sys.argv[1])
"""
    assert subprocess.run(
        [sys.executable, "-B", "-c", script, path], capture_output=True
    ).returncode
    assert path.read_bytes() == before
    assert on_limit == "SIG_DFL" or os.listdir(path.parent) == [path.name]


def test_a_part_that_was_fitted_before_leaves_that_fit_out_of_the_file(path):
    vectorizer = ftc.Vectorizer().fit(["confidential"])
    ftc.TextClassifier(vectorizer=vectorizer).fit(TEXTS, LABELS).save(path)
    assert b"confidential" not in path.read_bytes()
