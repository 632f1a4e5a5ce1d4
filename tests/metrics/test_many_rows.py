"""Labels in every form are read and measured with no Python step for each row."""

import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fasttextcat as ftc
from fasttextcat._data.labels import encode_labels
from fasttextcat._data.targets import as_targets

FORMS = {
    "integers": lambda codes: codes,
    "strings": lambda codes: [f"class {code}" for code in codes],
    "pandas": pd.Series,
    "lists": lambda codes: [[f"a{code}", f"a{code // 2}"][: 1 + code % 2] for code in codes],
    "matrix": lambda codes: np.eye(7)[codes],
    "sparse matrix": lambda codes: sparse.csr_array(np.eye(7)[codes]),
    "matrix as lists": lambda codes: np.eye(7, dtype=int)[codes].tolist(),
}


def lines_run(call, *arguments):
    events, previous = [], sys.gettrace()

    def count(*_):
        events.append(None)
        return count

    sys.settrace(count)
    try:
        call(*arguments)
    finally:
        sys.settrace(previous)
    return len(events)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_no_line_of_python_runs_for_each_row(form):
    def measure(true, predicted, n_rows):
        as_targets(true, n_rows)
        report = ftc.Report.from_predictions(true, predicted, np.ones((n_rows, 7)))
        return report.per_class, report.mistakes, report.confusions(), report.break_even

    def lines_for(n_rows):
        true, predicted = map(form, np.random.default_rng(0).integers(7, size=(2, n_rows)))
        return lines_run(measure, true, predicted, n_rows)

    lines_for(100)  # imports
    assert lines_for(20_000) - lines_for(10_000) < 1000


@pytest.mark.parametrize(
    "labels",
    [
        np.array([127, -128, 0] * 100, np.int8),
        np.array([2**64 - 1, 2**64 - 2] * 2, np.uint64),
        np.array([-(2**63), 2**63 - 1]),
        np.array([True, False, True]),
        np.array([], np.int32),
    ],
)
def test_integer_labels_of_any_range_keep_their_values_and_type(labels):
    classes, codes = encode_labels(labels)
    np.testing.assert_array_equal(classes, np.unique(labels), strict=True)
    np.testing.assert_array_equal(classes[codes], labels, strict=True)
