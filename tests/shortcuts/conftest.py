import sys

import numpy as np
import pytest
from synthetic import rows_and_label_sets, unit_rows_and_labels


@pytest.fixture
def spy(monkeypatch):
    """Gives the list of a function's calls, under whatever name the package imported it."""

    def watch(function, stand_in=None):
        calls = []

        def recorded(*arguments, **keywords):
            calls.append(arguments)
            return (stand_in or function)(*arguments, **keywords)

        for name, module in list(sys.modules.items()):
            for key, value in list(vars(module).items()) if name.startswith("fasttextcat") else []:
                if value is function:
                    monkeypatch.setattr(module, key, recorded)
        return calls

    return watch


@pytest.fixture(params=["plain", "repeated rows", "sample weights", "several labels"])
def examples(request):
    """Makes rows, their labels and their weights, of each kind that a shortcut must keep."""

    def make(**shape):
        is_multilabel = request.param == "several labels"
        X, y = (rows_and_label_sets if is_multilabel else unit_rows_and_labels)(**shape)
        rng = np.random.default_rng(0)
        if request.param == "repeated rows":
            chosen = rng.permutation(np.r_[: len(y), rng.integers(len(y) // 3, size=len(y) // 2)])
            X, y = X[chosen], y[chosen]
        weights = rng.choice([0.0, 1, 2, 5], len(y)) if request.param == "sample weights" else None
        return X, y, weights

    return make
