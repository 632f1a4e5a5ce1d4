"""Files that a release wrote (tools/make_released_models.py) still load, and mean the same."""

import json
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


@pytest.mark.parametrize(("release", "expected"), MODELS)
def test_a_released_model_gives_the_same_answers(release, expected):
    name = expected["name"]
    found = samples.answers(name, ftc.load(release / f"{name}.ftc"))
    assert repr(found["exact"]) == repr(expected["exact"])  # True must not become 1
    assert found["numbers"] == pytest.approx(expected["numbers"], rel=1e-4, abs=1e-5)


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
