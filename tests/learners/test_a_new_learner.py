"""The manual's example of a learner, which the whole package knows once it is exported."""

import pickle

import numpy as np
import pytest
from manual import ROOT, run_examples
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat.cli.models import make_learner

TEXTS, LABELS = texts_and_labels(n_rows=120, n_classes=3)
NAMES = {"ftc": ftc, "texts": TEXTS, "labels": LABELS, "__name__": __name__}


@pytest.fixture
def kind(monkeypatch):
    kind = run_examples(ROOT / "docs/writing-a-learner.md", dict(NAMES))["Centroids"]
    monkeypatch.setattr(ftc, "Centroids", kind, raising=False)
    monkeypatch.setattr(ftc, "__all__", [*ftc.__all__, "Centroids"])
    return kind


def test_the_base_is_abstract():
    with pytest.raises(TypeError, match=r"learn.*score_rows"):
        ftc.Learner()


def test_tune_compare_and_the_command_know_it(kind):
    assert type(make_learner("centroids")) is kind
    assert "learner__power" in ftc.tune(TEXTS, LABELS, model=kind(), cv=2).best_params
    scores = {result.name: result.score for result in ftc.compare(TEXTS, LABELS, cv=2).results}
    assert scores["Centroids"] > 0.8


def test_it_is_saved_and_pickled(kind, tmp_path):
    model = ftc.TextClassifier(kind()).fit(TEXTS, LABELS)
    model.save(tmp_path / "model.ftc")
    for copy in ftc.load(tmp_path / "model.ftc"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(TEXTS), model.predict_proba(TEXTS))


def test_it_gets_one_problem_at_a_time_unless_it_asks_for_lists(kind):
    assert ftc.TextClassifier(ftc.ECOC(kind())).fit(TEXTS, LABELS).score(TEXTS, LABELS) > 0.9
    with pytest.raises(ftc.InputError, match="one label a row"):
        ftc.TextClassifier(kind()).fit(TEXTS, [[label] for label in LABELS])


def test_scores_of_the_wrong_type_are_blamed_on_score_rows(kind):
    class Doubles(kind):
        def score_rows(self, source):
            return super().score_rows(source).astype(np.float64)

    with pytest.raises(ftc.InputError, match="score_rows gave float64"):
        ftc.TextClassifier(Doubles()).fit(TEXTS, LABELS)
