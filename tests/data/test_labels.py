import numpy as np
import pandas as pd
import pytest

import fasttextcat as ftc
from fasttextcat._data.targets import as_targets


def test_indicator_rows_may_hold_objects():
    rows = list(np.array([[1, 0, True], [0, 1, False]], object))
    assert ftc.LinearSVM().fit(np.eye(2), rows).predict(np.eye(2)).tolist() == [
        [1, 0, 1],
        [0, 1, 0],
    ]


def test_a_gap_in_a_table_of_labels_is_named():
    table = pd.DataFrame({"a": [1, pd.NA], "b": [0, 1]}, dtype="Int64")
    with pytest.raises(ftc.InputError, match="missing"):
        ftc.LinearSVM().fit(np.eye(2), table)


@pytest.mark.parametrize("size", [99, 100, 1000])
@pytest.mark.parametrize("names", [["b", "", "é😀", "c d", "a"], ["['x', 'y']", "['x']", "[]"]])
def test_a_long_array_of_strings_is_read_as_a_list_of_them_is(size, names):
    column = np.random.default_rng(0).choice(names, 2 * size)[::2]
    found, expected = (as_targets(labels, size) for labels in (column, column.tolist()))
    assert found.classes.tolist() == expected.classes.tolist()
    assert found.labels() == expected.labels()
