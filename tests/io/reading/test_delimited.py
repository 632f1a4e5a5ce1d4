import csv
import io
import random

import pytest

import fasttextcat as ftc

TEXTS, LABELS = ["café, très bon", "2020-01-01", "NA"], ["Home & Garden", "007", "True"]
CLEAN = 'text,label\n"café, très bon",Home & Garden\n2020-01-01,007\nNA,True\n'
SEMICOLONS = "text;label\ncafé, très bon;Home & Garden\n2020-01-01;007\nNA;True\n"

AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CR LF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "title": 'Export of "May", all queues\n\n' + CLEAN,
    "title with an open quote": '"Tickets\n' + CLEAN,
    "header case and spaces": CLEAN.replace("text,label", " Text ,LABEL\xa0"),
    "empty rows": CLEAN.replace("007\n", '007\n\n,\n   \n"",""\n') + ",\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": CLEAN.replace("\n", ",\n").replace("label,", "label"),
    "space after separator": 'label, text\nHome & Garden, "café, très bon"\n007, 2020-01-01\n'
    "True, NA\n",
    "two files end to end": CLEAN.replace("NA,", "\ufefftext,label\nNA,"),
}


@pytest.mark.parametrize("batch_bytes", [1, 7, 1 << 20])
@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_a_file_as_people_save_it_reads_as_a_clean_one(saved, form, batch_bytes):
    corpus = ftc.read(saved("a.csv", AS_PEOPLE_SAVE_IT[form]), batch_bytes=batch_bytes)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize("seed", range(40))
def test_reads_what_the_csv_module_writes(saved, seed):
    rng = random.Random(seed)
    pieces = ["a", "é", " ", '"', ",", ";", "\n", "\r\n", "\0", "\ufeff", "long words " * 4]
    rows = [[str(n), "".join(rng.choices(pieces, k=rng.randrange(8))), "x"] for n in range(60)]
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(text, delimiter=rng.choice(",;"), quoting=quoting)
    writer.writerows([["id", "text", "label"], *rows])
    corpus = ftc.read(saved("a.csv", text.getvalue()), batch_bytes=rng.choice([50, 500, 1 << 20]))
    assert [list(row) for row in zip(corpus.ids, corpus.texts, corpus.labels, strict=True)] == rows


@pytest.mark.parametrize("separator", [",", "\t"])
def test_any_bytes_read_the_same_in_blocks_of_any_size(saved, separator):
    rng = random.Random(0)
    cells = ["a", "b c", "", " ", '5" disk', '"q"', '"x\ny"', '""', 'a""', '"', '"a" b', '"a,\tb"']
    cells += ['a"', '"a\t\nb\t"']
    weights = [9, 9, 2, 1, 4, 4, 4, 2, 2, 0.5, 0.5, 2, 2, 1]
    paths = []
    for number in range(300):
        rows = [separator.join(rng.choices(cells, weights, k=2)) for _ in range(4)]
        lines = rng.choice(["\n", "\r\n"]).join([f"text{separator}k", *rows])
        paths.append(saved(f"{number}.csv", lines + rng.choice(["", "\n"])))

    def outcomes(**options):
        corpora = (ftc.read(path, keep="k", on_error="mark", **options) for path in paths)
        return [(list(corpus.texts), corpus.kept, corpus.errors) for corpus in corpora]

    assert outcomes() == outcomes(batch_bytes=9)


def test_a_bad_byte_costs_only_the_text(saved):
    path = saved("a.csv", b"id,text\nT1,a\nT2,caf\xe9\n")
    corpus = ftc.read(path, keep="text", on_error="mark")
    assert (corpus.ids, corpus.texts, list(corpus.errors)) == (["T1", "T2"], ["a", ""], [1])
    assert corpus.kept == {"text": ["a", "caf\ufffd"]}


def test_keeping_all_keeps_columns_with_no_name(saved):
    corpus = ftc.read(saved("a.csv", ",,text,\n17,x,a,\n"), keep_all=True)
    assert corpus.kept == {"": ["17"], "Unnamed: 1": ["x"], "text": ["a"]}


def test_a_quote_inside_a_plain_field_is_text(saved):
    rows = '1,"a, ""b""\nc",x\r\n2,a 5" disk,y\r\n3,,\r\n' * 5000
    corpus = ftc.read(saved("a.csv", "id,text,label\r\n" + rows), batch_bytes=10_000)
    assert corpus.texts == ['a, "b"\nc', 'a 5" disk', ""] * 5000


def test_a_record_longer_than_a_batch(saved):
    text = 'word "quoted",\n' * 200_000
    content = 'text,label\n"' + text.replace('"', '""') + '",a\nshort,b\n'
    assert ftc.read(saved("a.csv", content), batch_bytes=1000).texts == [text, "short"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (b"a,b,c\n", "has 3 fields, not 2"),
        (b"stray, comma,\n", "has 3 fields, not 2"),
        (b"alone\n", "has 1 field, not 2"),
        (b'"never closed,a\n', "does not end with one.*quote='none'"),
        (b'"Hi" she said,a\n', "does not end with one"),
        (b"caf\xe9,a\n", "after 'caf' are not utf-8.*encoding="),
    ],
)
def test_a_bad_record_is_named_or_marked(saved, record, message):
    good = b'"two\r\nlines",a\r\n' * 20_000
    path = saved("a.csv", b"title\ntext,label\n" + good + record + b"after,b\n")
    with pytest.raises(ftc.InputError, match=f"a.csv, line 40003: .*{message}"):
        ftc.read(path)
    corpus = ftc.read(path, on_error="mark")
    assert corpus.texts[19_999:] == ["two\r\nlines", "", "after"]
    assert list(corpus.errors) == [20_000]
    assert "line 40003" in corpus.errors[20_000]


def test_tsv_quotes_may_be_plain_text(saved):
    path = saved("a.tsv", 'text\tlabel\n"Hi" she said\ta\n"a\tb"\tb\n"open\tc\n')
    assert ftc.read(path).texts == ['"Hi" she said', "a\tb", '"open']


def test_tsv_quotes_that_may_swallow_records_are_not_guessed(saved):
    path = saved("a.tsv", 'text\tlabel\n"one\ta\ntwo"\tb\n')
    with pytest.raises(ftc.InputError, match=r"line 2.*quote='none'"):
        ftc.read(path)
    assert ftc.read(path, quote="none").texts == ['"one', 'two"']
    assert ftc.read(path, quote='"').texts == ["one\ta\ntwo"]


def test_a_file_without_a_header(saved):
    path = saved("a.csv", "Sport;'a; b, c'\r\nWeb;it's\r\n")
    with pytest.raises(ftc.InputError, match="columns="):
        ftc.read(path)
    named = ftc.read(path, columns=["label", "text"], quote="'")
    numbered = ftc.read(path, header=False, text="2", label="1", separator=";", quote="'")
    assert named.texts == numbered.texts == ["a; b, c", "it's"]
    assert named.labels == numbered.labels == ["Sport", "Web"]


def test_one_column_keeps_its_commas_and_its_empty_texts(saved):
    corpus = ftc.read(saved("a.csv", 'text\na, b\n""\n\n"c, d"\n'))
    assert (corpus.texts, corpus.labels) == (["a, b", "", "c, d"], [None] * 3)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32"])
def test_other_encodings_are_named_not_guessed(saved, encoding):
    path = saved("a.csv", CLEAN.encode(encoding))
    with pytest.raises(ftc.InputError, match="encoding="):
        ftc.read(path)
    assert ftc.read(path, encoding=encoding).texts == TEXTS


def test_bytes_outside_the_named_encoding_are_refused(saved):
    with pytest.raises(ftc.InputError, match=r"no' are not cp1252"):
        ftc.read(saved("a.csv", b"text\nok\nno\x81\n"), encoding="cp1252")


def test_what_was_passed_over_is_reported(saved):
    path = saved("a.csv", "May\ntext,label,\na,x,spilt\nb,y,\n")
    assert [notice.split(": ", 1)[1] for notice in ftc.read(path).notices] == [
        "lines skipped above the header: 1.",
        "rows with values beyond the last named column, which were not read: 1.",
    ]


def test_missing_and_ambiguous_columns(saved):
    with pytest.raises(ftc.InputError, match=r"no column 'text'\. Its columns are 'id', 'body'"):
        ftc.read(saved("a.csv", "Tickets\nid;body\n1;a\n"))
    with pytest.raises(ftc.InputError, match="no column 'label' or 'labels'"):
        ftc.read(saved("a.csv", "text\na\n"), label=True)
    with pytest.raises(ftc.InputError, match=r"both 'Text' .* and 'TEXT' "):
        ftc.read(saved("a.csv", "Text,TEXT\na,b\n"))
    assert ftc.read(saved("a.csv", "Text,TEXT\na,b\n"), text="TEXT").texts == ["b"]
