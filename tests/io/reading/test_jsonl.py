import json
import random
import re

import pytest

import fasttextcat as ftc


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("labels", [["007", "NA"], [7, 8], [True, False], [["a"], []], ["a", None]])
def test_labels_keep_their_type(saved, labels):
    content = lines(*({"text": "2020-01-01", "label": label} for label in labels))
    corpus = ftc.read(saved("a.jsonl", content))
    assert repr(corpus.labels) == repr(labels)
    assert corpus.texts == ["2020-01-01"] * 2


def test_a_uniform_file_keeps_its_gaps(saved):
    records = [
        {"id": n, "text": f"é {n}" if n % 3 else None, "score": n / 4, "more": {"a": [n]}}
        | ({"labels": ["a", "b"]} if n % 5 == 0 else {})
        for n in range(5000)
    ]
    corpus = ftc.read(saved("a.jsonl", lines(*records)), keep="score", batch_bytes=10_000)
    assert corpus.texts == [record["text"] or "" for record in records]
    assert corpus.labels == [record.get("labels", []) for record in records]
    assert corpus.kept == {"score": [record["score"] for record in records]}


@pytest.mark.parametrize("seed", range(60))
def test_types_may_change_from_record_to_record(saved, seed):
    rng = random.Random(seed)
    kinds = ["s", 3, -2.5, True, None, 2**70, [], ["a"], [1], [1, "a"], {"b": 1, "a": None}]
    values = rng.choices(rng.sample(kinds, rng.randint(1, 3)), k=12)
    content = lines(*({"text": "t", "k": value} for value in values))
    corpus = ftc.read(saved("a.jsonl", content), keep="k", batch_bytes=rng.choice([30, 90, 999]))
    assert repr(corpus.kept["k"]) == repr(values)


def test_a_line_is_refused_exactly_if_python_refuses_it(saved):
    rng = random.Random(0)
    record = {"text": 'é👍 "q"\n' + "x" * 70, "o": {"a": [-1.5e-7, True, None, {}, []]}, "k": 10}
    whole, damaged = json.dumps(record), []
    for _ in range(5000):
        start = rng.randrange(len(whole))
        filling = rng.choice(["", "", *'"{}[],:\\0-.eu \t\x01', "NaN"])
        damaged.append(whole[:start] + filling + whole[start + rng.randrange(3) :])
    corpus = ftc.read(saved("a.jsonl", "\n".join(damaged)), keep="o", on_error="mark")
    for row, line in enumerate(damaged):
        try:
            expected = json.loads(line, parse_constant=lambda _: None)
        except ValueError:
            assert f"line {row + 1}:" in corpus.errors[row]
            continue
        assert row not in corpus.errors
        expected = {key.strip(): value for key, value in expected.items()}
        assert corpus.texts[row] == re.sub("[\ud800-\udfff]", "\ufffd", expected.get("text", ""))
        assert corpus.kept["o"][row] == expected.get("o")
    assert 1000 < len(corpus.errors) < 4000


def test_dotted_names_reach_nested_fields(saved):
    records = [
        {"meta": {"body": "a", "source": {"url": "u"}}},
        {"meta.body": "b", "meta": {"body": "hidden"}},
        {"meta": None},
        {"Meta": {"source.url": 7, "body": "d"}},
    ]
    corpus = ftc.read(saved("a.jsonl", lines(*records)), text="meta.body", keep="meta.source.url")
    assert corpus.texts == ["a", "b", "", "d"]
    assert corpus.kept == {"meta.source.url": ["u", None, None, 7]}


def test_keeping_all_gives_a_column_for_each_field_or_says_why_not(saved):
    path = saved("a.jsonl", lines({"text": "a", "n": 1}, {"text": "b", "o": {"x": 2}}))
    kept = {"text": ["a", "b"], "n": [1, None], "o": [None, {"x": 2}]}
    assert ftc.read(path, keep_all=True).kept == kept
    with pytest.raises(ftc.InputError, match="'o' only after line"):
        ftc.read(path, keep_all=True, batch_bytes=25)


def test_half_an_emoji_is_replaced_with_a_notice(saved):
    corpus = ftc.read(saved("a.jsonl", '{"text":"a \\ud83d"}\n{"text":"\\ud83d\\udc4d"}\n'))
    assert corpus.texts == ["a \ufffd", "👍"]
    assert corpus.notices[0].endswith("half of an emoji became U+FFFD: 1.")


def test_keys_may_be_missing_or_respelled(saved):
    records = [{"text": "a"}, {"Text": "b", "label": "x"}, {"label": "y"}, {"text": 12.5}]
    corpus = ftc.read(saved("a.jsonl", lines(*records)))
    assert corpus.texts == ["a", "b", "", "12.5"]
    assert corpus.labels == [None, "x", "y", None]
    assert corpus.notices[0].endswith("records without 'text', read as empty texts: 1.")
    respelled = lines({"text": "a", "label": "x"}, {"text": "b", "Label": "y"})
    assert ftc.read(saved("a.jsonl", respelled)).labels == ["x", "y"]


@pytest.mark.parametrize("options", [{"text": "body"}, {"label": "queue"}, {"keep": "key"}])
def test_a_key_that_no_record_has_is_an_error(saved, options):
    with pytest.raises(ftc.InputError, match="Its columns are 'text', 'n'"):
        ftc.read(saved("a.jsonl", lines({"text": "a", "n": 1})), **options)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (b'{"text": "cut', "is not JSON"),
        (b'{"o": ' + b"[" * 900 + b"]" * 900 + b"}", "too deeply nested"),
        (b"null", "is not a JSON object"),
        (b'[{"text": "a"}]', "whole object"),
        (b'{"text": ["a"]}', "not a text"),
        (b'{"text": "a", "text": "b"}', "appears twice"),
        (b'{"text": "caf\xe9"}', "encoding="),
    ],
)
def test_a_bad_record_is_named_or_marked(saved, record, message):
    path = saved("a.jsonl", b'{"text": "ok"}\r\n' * 20_000 + b"\n" + record + b'\n{"text": "end"}')
    with pytest.raises(ftc.InputError, match=f"line 20002: .*{message}"):
        ftc.read(path)
    corpus = ftc.read(path, on_error="mark")
    assert corpus.texts[19_999:] == ["ok", "", "end"]
    assert list(corpus.errors) == [20_000]
