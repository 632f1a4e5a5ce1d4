"""Files that a release wrote (tools/make_released_models.py) still load, and mean the same."""

import ast
import json
import pickle
import pickletools
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import released_samples as samples

import fasttextcat as ftc
from fasttextcat.labeling.journal import Journal

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.jsonl"))
MODELS = [
    pytest.param(release, expected, id=f"{release.name}-{expected['name']}")
    for release in RELEASES
    for expected in map(json.loads, (release / "answers.jsonl").read_text().splitlines())
]


def assert_same(found, expected):
    assert repr(found["exact"]) == repr(expected["exact"])  # True must not become 1
    assert found["numbers"] == pytest.approx(expected["numbers"], rel=1e-4, abs=1e-5)


@pytest.mark.parametrize(("release", "expected"), MODELS)
def test_a_released_model_gives_the_same_answers(release, expected):
    name = expected["name"]
    assert_same(samples.answers(name, ftc.load(release / f"{name}.ftc")), expected)


def test_every_public_estimator_is_among_the_latest_models():
    saved = b"".join(path.read_bytes() for path in RELEASES[-1].glob("*.ftc"))
    kinds = [name for name in ftc.__all__ if getattr(getattr(ftc, name), "stored_name", None)]
    assert len(kinds) > 20
    assert [name for name in kinds if rf"[\"{name}\",".encode() not in saved] == []


@pytest.mark.parametrize("name", samples.LABELLING_FILES)
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_labelling_resumes_from_a_released_file(release, name, tmp_path):
    with closing(Journal(str(shutil.copy(release / name, tmp_path)))) as journal:
        assert list(journal.texts) == samples.LABELLED
        assert journal.labels == samples.LABELLING_FILES[name]


def pickles(kind):
    return [
        pytest.param(path.with_name(f"{name}.pickle"), expected, id=f"{path.parts[-3]}-{name}")
        for path in Path(__file__).parent.glob(f"*/pickled-{kind}/answers.json")
        for name, expected in json.loads(path.read_text()).items()
    ]


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize(("path", "expected"), pickles("models"))
def test_a_released_pickle_gives_the_same_answers(path, expected):
    assert_same(samples.answers(path.stem, pickle.loads(path.read_bytes())), expected)


@pytest.mark.parametrize(("path", "expected"), pickles("results"))
def test_a_released_result_reads_the_same(path, expected):
    result = pickle.loads(path.read_bytes())
    if isinstance(result, ftc.Report):  # it may have gained figures, and be laid out anew
        figures, printed = ast.literal_eval(expected)
        assert repr({name: result.to_dict()[name] for name in figures}) == repr(figures)
        assert set(re.findall(r"\d\.\d+", printed)) <= set(re.findall(r"\d\.\d+", str(result)))
    else:
        assert samples.contents(result) == expected
    if hasattr(result, "_repr_html_"):
        assert ("<div" if isinstance(result, ftc.ModelChange) else "<table") in result._repr_html_()


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize(("path", "_"), pickles("models") + pickles("results"))
def test_a_pickle_names_no_private_module(path, _):
    again = pickle.dumps(pickle.loads(path.read_bytes()))
    strings = {x for _, x, _ in pickletools.genops(again) if isinstance(x, str)}
    modules = {x for x in strings if x.startswith("fasttextcat.")}
    assert modules
    assert not [module for module in modules if "._" in module]
    if path.parent.name == "pickled-models":
        assert modules == {"fasttextcat.pickles"}


@pytest.mark.parametrize("name", ["texts-default-changed", "texts-ECOC-28", "texts-KNN-7"])
def test_a_new_process_opens_an_old_pickle_and_a_new_one(name, tmp_path):
    old = RELEASES[0] / "pickled-models" / f"{name}.pickle"
    model = pickle.loads(old.read_bytes())
    (tmp_path / "new").write_bytes(pickle.dumps(model))
    script = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).predict(['snow']))"
    for path in old, tmp_path / "new":
        shown = subprocess.check_output([sys.executable, "-c", script, path], text=True)
        assert shown.strip() == str(model.predict(["snow"]))
