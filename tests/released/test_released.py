"""Files that a release wrote (tools/make_released_models.py) still load, and mean the same."""

import json
import pickle
import shutil
from contextlib import closing
from pathlib import Path

import pytest
import released_samples as samples

import fasttextcat as ftc
from fasttextcat.io.formulas import unguarded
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
    kinds = [name for name in ftc.__all__ if hasattr(getattr(ftc, name), "get_params")]
    assert len(kinds) > 20
    assert [name for name in kinds if rf"[\"{name}\",".encode() not in saved] == []


@pytest.mark.parametrize("name", samples.LABELLING_FILES)
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_labelling_resumes_from_a_released_file(release, name, tmp_path):
    with closing(Journal(str(shutil.copy(release / name, tmp_path)))) as journal:
        assert list(map(unguarded, journal.texts)) == samples.LABELLED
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
    assert samples.contents(pickle.loads(path.read_bytes())) == expected
