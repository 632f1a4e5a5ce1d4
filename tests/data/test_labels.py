import numpy as np
import pandas as pd
import pytest

import fasttextcat as ftc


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
