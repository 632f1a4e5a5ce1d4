import json
import random

import pytest

import fasttextcat as ftc
from fasttextcat.io.reading.formats import jsonl


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("labels", [["007", "NA"], [7, 8], [True, False], [["a"], []], ["a", None]])
def test_labels_keep_their_type(saved, labels):
    content = lines(*({"text": "2020-01-01", "label": label} for label in labels))
    corpus = ftc.read(saved("a.jsonl", content))
    assert repr(corpus.labels) == repr(labels)
    assert corpus.texts == ["2020-01-01"] * 2


def test_a_uniform_file_needs_no_python_per_record(saved, monkeypatch):
    monkeypatch.delattr(jsonl._Parser, "exact")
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


def test_the_quick_and_exact_parsers_agree_on_damaged_files(saved, monkeypatch):
    rng = random.Random(0)
    whole = lines(*({"text": f"t{n}", "other": {"a": [n, "x"]}, "k": n} for n in range(4)))
    paths = []
    for number in range(400):
        start = rng.randrange(len(whole))
        filling = rng.choice(["", "", "\n", '"', "}", "{", ",", "]"])
        damaged = whole[:start] + filling + whole[start + rng.randrange(12) :]
        paths.append(saved(f"{number}.jsonl", whole[: whole.index("\n") + 1] + damaged))

    def outcomes():
        corpora = (ftc.read(path, keep="k", on_error="mark") for path in paths)
        return [(list(corpus.texts), corpus.kept, corpus.errors) for corpus in corpora]

    quick = outcomes()
    monkeypatch.setattr(jsonl._Parser, "quick", lambda *_: None)
    assert quick == outcomes()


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
        (b"null", "is not a JSON object"),
        (b'[{"text": "a"}]', "jq -c"),
        (b'{"text": ["a"]}', "not a text"),
        (b'{"text": "a", "text": "b"}', "appears twice"),
        (b'{"text": "caf\xe9"}', "--encoding"),
    ],
)
def test_a_bad_record_is_named_or_marked(saved, record, message):
    path = saved("a.jsonl", b'{"text": "ok"}\r\n' * 20_000 + b"\n" + record + b'\n{"text": "end"}')
    with pytest.raises(ftc.InputError, match=f"line 20002: .*{message}"):
        ftc.read(path)
    corpus = ftc.read(path, on_error="mark")
    assert corpus.texts[19_999:] == ["ok", "", "end"]
    assert list(corpus.errors) == [20_000]
