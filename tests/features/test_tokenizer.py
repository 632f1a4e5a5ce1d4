import re
import sys
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fasttextcat as ftc
from fasttextcat._core.text.tokens import RULES, Tokenizer
from fasttextcat._data.texts import as_texts

quick = settings(max_examples=300, derandomize=True, deadline=None)
any_text = st.text(st.characters(max_codepoint=0x1FAFF, exclude_categories=["Cs"]), max_size=80)


def tokens(text, rules="unicode"):
    return Tokenizer(rules).tokens(as_texts([text]), 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, World! It's 5 o'clock", "hello world it's 5 o clock"),
        ("मुझे किताब चाहिए", "मुझे किताब चाहिए"),
        ("这家酒店很好ok", "这 家 酒 店 很 好 ok"),
        ("โรงแรมดี", "โร รง งแ แร รม มดี"),
        ("東京タワーへgo", "東 京 タワ ワー ーへ go"),
        ("hotel👍👎 £5 $6", "hotel 👍 👎 £ 5 $ 6"),
        ("C++, C#, C, c++11 a+b #tag", "c++ c# c c++11 a b tag"),
        ("l'hôtel d’un 'quoted'", "l hôtel d'un quoted"),
        ("a\nb\0c\ud83dd\ufffde\u200bf_g", "a b c d e f g"),
        ("Brand™", "brand tm"),
        ("\u0301 - \u0301", ""),
    ],
)
def test_worked_examples(text, expected):
    assert ftc.tokenize(text) == expected.split()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("génial", "ge\u0301nial"),
        ("GE\u0301NIAL", "génial"),
        ("ＡＢＣ", "abc"),
        ("ﬁn", "fin"),
        ("großartig", "GROSSARTIG"),
        ("İADE", "iade"),
        ("I\u0307ADE", "iade"),
        ("don’t", "don't"),
        ("no\xa0break", "no break"),
        ("co\xadop", "coop"),
        ("ｶﾞｽ", "ガス"),
        ("\u1112\u1161\u11ab\u1100\u1173\u11af", "한글"),
        ("ΟΔΟΣ", "οδος"),
        ("❤\ufe0f", "❤"),
    ],
)
def test_forms_of_the_same_text_agree(one, other):
    assert ftc.tokenize(one) == ftc.tokenize(other) != []


@pytest.mark.parametrize(
    ("one", "other"),
    [("ข้าว", "ข่าว"), ("ガス", "カス"), ("1 star", "5 star"), ("โรงแรมดีมาก", "โรงแรมแย่มาก")],
)
def test_different_texts_differ(one, other):
    assert ftc.tokenize(one) != ftc.tokenize(other)


NAIVE_WORD = (
    r"(?:[a-z0-9]|(?<=[a-z])(?:'(?=[a-z](?![a-z0-9]{2}))|\+\+(?![a-z])|[+#](?![a-z0-9+])))+"
)


@quick
@given(
    st.lists(st.sampled_from(["a", "Bc", "7", "'", "++", "#", "$", " ", ".", "x" * 31])).map(
        "".join
    )
)
def test_ascii_follows_a_regular_expression(text):
    text = re.sub(r"#\+|\+{3,}", " ", text)
    assert tokens(text) == re.findall(rf"{NAIVE_WORD}|\$+", text.lower())


@quick
@given(
    st.text(
        "aeoAE\u0300\u0301\u0302\u0316\u0323\u0327éậ\u0915\u093c\u094d\u09c7\u09be", max_size=12
    )
)
def test_marks_are_ordered_and_composed(marks):
    assert tokens("o" + marks) == [unicodedata.normalize("NFKC", "o" + marks.casefold())]


def test_every_letter_folds_as_its_decomposition_does():
    letters = [chr(c) for c in range(sys.maxunicode) if unicodedata.category(chr(c))[0] == "L"]
    composed = " ".join(c for c in letters if unicodedata.normalize("NFD", c) != c)
    assert len(composed) > 20_000
    assert tokens(unicodedata.normalize("NFD", composed)) == tokens(composed)


@quick
@given(st.one_of(any_text, st.text("Σσa A.'İ_1\u0301", max_size=10)))
def test_sklearn_rules_match_its_pattern(text):
    text = "".join(c for c in text if unicodedata.ucd_3_2_0.category(c) != "Cn")
    expected = re.findall(r"(?u)\b\w\w+\b", text.lower())
    assert tokens(text, "sklearn") == expected
    assert Tokenizer("sklearn").tokens(as_texts(pa.array([text])), 0) == expected


@quick
@given(any_text, st.sampled_from(list(RULES)))
def test_every_path_gives_the_same_tokens_and_true_spans(text, rules):
    expected, texts, locator = tokens(text, rules), as_texts([text]), Tokenizer(rules, True)
    assert Tokenizer(rules).tokens(as_texts(pa.array([text])), 0) == expected
    assert locator.tokens(texts, 0) == expected
    for token, (start, end) in zip(expected, locator.spans(texts, 0), strict=True):
        assert 0 <= start < end <= len(text)
        if rules == "unicode" and token.isascii() and token.isalnum():
            assert token in "".join(tokens(text[start:end]))


@quick
@given(
    st.lists(
        st.sampled_from(["Word ", "x" * 30, "é", "Ж", "好", "👍", "e\u0301", "ﷺ", "Σ", ". "]),
        min_size=20,
        max_size=200,
    ).map("".join),
    st.sampled_from(list(RULES)),
)
def test_blocks_of_mixed_scripts_fold_as_single_characters_do(text, rules):
    expected = Tokenizer(rules, keep_origins=True).tokens(as_texts([text]), 0)
    assert tokens(text, rules) == expected
    assert Tokenizer(rules).tokens(as_texts(pa.array([text])), 0) == expected


@quick
@given(st.binary(max_size=200), st.sampled_from(list(RULES)))
def test_broken_utf8_in_an_arrow_column_is_survived(data, rules):
    column = pa.array([b"good " + data + b" end"]).view(pa.string())
    found = "".join(Tokenizer(rules).tokens(as_texts(column), 0))
    assert found.startswith("good")
    assert found.endswith("end")


def test_punctuation_and_characters_can_be_tokens():
    assert tokens("Why?! It's “fine” :) 好。", "punctuation") == [
        *["why", "?!", "it's", '"', "fine", '"', ":)", "好", "。"]
    ]
    assert tokens("  Né \n\t好! ", "characters") == ["n", "é", " ", "好", "!"]


def test_huge_words_and_piles_of_marks_take_linear_time():
    assert ftc.tokenize("é" * 2_500_000) == ["é" * 2_500_000]
    assert len(ftc.tokenize("a" + "\u0316\u0301" * 200_000)) == 1


def test_a_text_past_the_limit_is_refused_unread():
    size = 2_000_000_001  # its pages are never touched
    buffers = [None, pa.py_buffer(np.array([0, size])), pa.py_buffer(np.zeros(size, np.uint8))]
    with pytest.raises(ftc.InputError, match="may have 2,000,000,000"):
        ftc.Vectorizer().fit(["a b"]).transform(
            pa.Array.from_buffers(pa.large_string(), 1, buffers)
        )
