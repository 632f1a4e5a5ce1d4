from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fasttextcat as ftc
from fasttextcat.io import clean_labels
from fasttextcat.io.spellings import are_tidy, spellings


def test_spellings_that_differ_in_case_become_the_commonest():
    cleaned = clean_labels(["spam", " Spam", "Spam\xa0", "", None, "007", "7", "Maße", "Masse"])
    assert cleaned.labels == ["Spam", "Spam", "Spam", None, None, "007", "7", "Maße", "Masse"]
    assert cleaned.n_empty == 2
    assert cleaned.notices == [
        "Labels 'spam' that were read as 'Spam': 1.",
        "Records with an empty label, read as unlabelled: 2.",
    ]


def test_one_list_makes_every_record_a_set():
    cleaned = clean_labels([["tax", "Tax ", ""], "fraud", None, [], ["tax"]])
    assert (cleaned.labels, cleaned.n_empty) == ([["tax"], ["fraud"], [], [], ["tax"]], 2)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([1, 2.0, float("nan"), ""], [1, 2, None, None]),
        ([1, 2.5], [1.0, 2.5]),
        ([1, "1", True, "x"], ["1", "1", "true", "x"]),
        ([True, False, None], [True, False, None]),
    ],
)
def test_labels_end_in_one_type(labels, expected):
    assert repr(clean_labels(labels).labels) == repr(expected)


def test_known_classes_lend_their_spelling_and_type():
    assert repr(clean_labels(["1", "3"], known=np.array([1, 2])).labels) == "[1, '3']"
    assert clean_labels(["SPAM", "c", "C"], known=["spam", "c", "C"]).labels == ["spam", "c", "C"]


def test_an_object_is_no_label():
    with pytest.raises(ftc.InputError, match="cannot be a label"):
        clean_labels([{"name": "a"}])


def test_labels_collected_by_batch_clean_as_a_whole_file_does(saved):
    path = saved("a.csv", "text,label\n" + "t,spam\n" * 3 + "t,SPAM\n" * 4 + "t,\n")
    labels = [label for batch in ftc.read_batches(path, batch_bytes=4) for label in batch.labels]
    assert clean_labels(labels).labels == ftc.read(path).labels == ["SPAM"] * 7 + [None]


@pytest.mark.parametrize("cell", ["a| b", '"[""a"", ""b""]"', "\"['a', 'b']\""])
def test_several_labels_in_a_cell(saved, cell):
    separator = "|" if "|" in cell else None
    path = saved("a.csv", f"text,labels\nt,{cell}\nt,\nt,c\n")
    assert ftc.read(path, label_separator=separator).labels == [["a", "b"], [], ["c"]]


def test_a_cell_that_may_hold_several_labels_is_not_guessed(saved):
    path = saved("a.csv", "text,labels\nt,a;b\n")
    with pytest.raises(ftc.InputError, match="label_separator=';'"):
        ftc.read(path)
    assert ftc.read(path, label="labels").labels == ["a;b"]


def test_a_label_typed_with_a_stop_or_wide_letters_is_the_same_label():
    apart = ["C", "C++", ".", ",", "m2", "m²", "250", "250.0"]
    cleaned, notices, _ = clean_labels(["a tax", "a tax", "a  tax.", "a ｔａｘ", *apart])
    assert cleaned == ["a tax"] * 4 + apart
    assert notices[2:] == ["The labels '250' and '250.0' are two classes."]


@pytest.mark.parametrize("cell", ["['a', {1}]", "['a', b'x']", r"['\ud83d']"])
def test_a_list_that_holds_no_labels_is_refused(saved, cell):
    with pytest.raises(ftc.InputError, match="looks like a list"):
        ftc.read(saved("a.tsv", f"text\tlabel\nt\t{cell}\n"))


@pytest.mark.parametrize(
    "slips",
    [
        ["Billing", "billing ", "BILLING", "bILLING", "BIlling"],
        ["PayPal", "paypal", "Paypal"],
        ["No", "no"],
        ["Tier 2 Support", "tier 2 support"],
        ["1", "1.0", "1.00"],
    ],
)
def test_slips_merge(slips):
    assert set(clean_labels(slips * 3 + slips[:1]).labels) == {slips[0]}


@pytest.mark.parametrize("codes", [["MW", "mW"], ["aB3xK", "Ab3Xk"], ["aBcDe", "AbCdE"]])
def test_what_no_typist_makes_stays_apart(codes):
    labels, notices, _ = clean_labels(codes * 5)
    assert labels == codes * 5
    assert "are two classes" in notices[0]
    assert clean_labels(codes[1:], known=codes[:1]).labels == codes[1:]


def test_case_that_may_be_meant_is_not_guessed():
    labels = ["US"] * 30 + ["us"] * 20
    with pytest.raises(ftc.InputError, match="label_case='keep'"):
        clean_labels(labels)
    assert clean_labels(labels, label_case="keep").labels == labels
    assert clean_labels(labels, known=["US", "us"]).labels == labels
    assert clean_labels(labels, label_case="merge").labels == ["US"] * 50
    assert clean_labels(labels[:32]).labels == ["US"] * 32


def test_whole_numbers_of_two_files_are_the_same_classes(saved):
    paths = saved("a.csv", "text,label\nt,1\nt,0\n"), saved("b.csv", "text,label\n" + "t,1.0\n" * 2)
    assert ftc.read(paths).labels == ["1", "0", "1", "1"]
    assert clean_labels(["1.0", "0.0"], known=[0, 1]).labels == [1, 0]
    codes = ["250", "250.0", "250.1"]
    assert clean_labels(codes).labels == codes


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.text("aAb1 ._-/é", max_size=4), min_size=1, max_size=4))
def test_labels_that_pass_for_tidy_need_no_merging(labels):
    notices = []
    if are_tidy(set(labels)):
        assert spellings(Counter(labels), [], "auto", notices) == {x: x for x in labels}
        assert not notices
    assert are_tidy({"spam", "not spam"})
