"""The baseline and the AVX2 builds give the same bytes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fasttextcat._core.cpu import has_avx2

SCRIPT = """
import hashlib, pathlib, tempfile, fasttextcat as ftc
from fasttextcat._storage.model_file import serialise
from fasttextcat._core.runtime.buffers import instruction_set
from every_learner import LEARNERS
from fasttext_files import write_model
from synthetic import texts_and_labels
from fasttextcat.pipeline import compaction
compaction._MIN_QUANTISED_BYTES = 0
print(instruction_set)
for n_classes in 2, 11:
    texts, labels = texts_and_labels(n_classes=n_classes, length=150)
    texts[0] += " Ünï 好 don't C++ โรงแรม"
    for learner in None, *LEARNERS:
        model = ftc.TextClassifier(learner).fit(texts[:150], labels[:150])
        content = serialise(model) + model.predict_proba(texts).tobytes()
        print(n_classes, learner, hashlib.sha256(content).hexdigest())
with tempfile.TemporaryDirectory() as folder:
    for loss in "softmax", "hs", "ova":
        for shape in {"n_labels": 40}, {"dim": 30, "n_kept": 20}:
            model = ftc.load(write_model(pathlib.Path(folder, "model"), loss=loss, **shape))
            print(loss, shape, hashlib.sha256(model.predict_proba(texts)).hexdigest())
"""


@pytest.mark.skipif("FASTTEXTCAT_SANITIZE" in os.environ, reason="only the baseline is built")
@pytest.mark.skipif(not has_avx2(), reason="this CPU runs only the baseline build")
def test_both_builds_give_the_same_models_and_answers():
    def run(kernels):
        path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
        environment = os.environ | {"FASTTEXTCAT_KERNELS": kernels, "PYTHONPATH": path}
        return subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)

    baseline, best = run("baseline").splitlines(), run("").splitlines()
    assert (baseline[0], best[0]) == ("sse2", "avx2")
    assert baseline[1:] == best[1:]
