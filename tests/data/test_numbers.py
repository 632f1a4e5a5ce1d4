import numpy as np
import pyarrow as pa
import pytest

import fasttextcat as ftc
from fasttextcat._data.cells import Numbers
from fasttextcat.features.bins import learn_cuts


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["12", " -3.5 ", "+.5", "1e3", "−7", "１２"], [12, -3.5, 0.5, 1000, -7, 12]),
        (
            ["$1,234.50", "1,234", "USD 9", "(12.50)", "-$4", "15%"],
            [1234.5, 1234, 9, -12.5, -4, 15],
        ),
        (["1.234,5 €", "1.234", "12,5", "7 EUR"], [1234.5, 1234, 12.5, 7]),
        (["1 234,5", "1\u202f234", "1,234"], [1234.5, 1234, 1.234]),
        (["1'234.50", "12,34,567", "1.234"], [1234.5, 1234567, 1.234]),
        (["1.234", "0.125"], [1.234, 0.125]),
        (["", "N/A", "-", None, np.nan, True], [np.nan] * 5 + [1]),
    ],
)
def test_numbers_are_read_as_people_type_them(cells, numbers):
    np.testing.assert_array_equal(Numbers.of(cells, "amount").values, numbers)


@pytest.mark.parametrize("cell", ["twelve", "1-2", "12k", "1.2.3", "$", ".", "3 4", "1,234", b"1"])
def test_a_cell_that_is_no_number_or_could_be_two_is_named(cell):
    with pytest.raises(ftc.InputError) as error:
        Numbers.of(["5", cell], "amount")
    assert f"'amount' has {cell!r}" in str(error.value)


def test_a_model_reads_a_lone_cell_by_the_mark_that_it_was_trained_on():
    assert [Numbers.of(pa.array(["1.234"]), "x", mark).values[0] for mark in ".,"] == [1.234, 1234]


@pytest.mark.parametrize("n_classes", [2, 100])
def test_cuts_are_where_the_labels_change_and_otherwise_the_quartiles(n_classes):
    rng = np.random.default_rng(0)
    values, codes = rng.integers(1000, size=8000) * 1.0, rng.integers(n_classes, size=8000)
    np.testing.assert_allclose(learn_cuts(values, codes), [250, 500, 750], atol=25)
    codes[(values > 200) & (values <= 640)] = n_classes
    assert learn_cuts(values, codes).tolist() == [200, 640]


@pytest.mark.parametrize("values", [[], [np.nan] * 9, [3.0] * 9, [np.inf, -np.inf, 0.0]])
def test_a_column_with_nothing_to_cut_has_no_cut(values):
    assert len(learn_cuts(np.array(values), np.arange(len(values)) % 2)) == 0


def test_arrow_parses_plain_numbers_as_the_cells_are_read_one_by_one():
    cells = ["1.234", "-0.5", "12", "1e-3", ".5", "7.", "+3", "inf", "nan", None]
    quick, plain = (Numbers.of(column, "x", ".").values for column in (pa.array(cells), cells))
    np.testing.assert_array_equal(quick, plain)
