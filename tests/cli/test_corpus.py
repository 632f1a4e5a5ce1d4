"""`predict` on whole records, with scores, over folders of shards."""

import csv
import datetime
import gzip
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

import fasttextcat as ftc

FIELDS = ["label", "probability", "reason"]


@pytest.fixture(scope="module")
def quality(examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "quality.ftc"
    labels = ["hq" if label == "class 0" else "lq" for label in examples[1]]
    ftc.TextClassifier().fit(examples[0][:120], labels[:120]).save(path)
    return path


@pytest.fixture
def texts(examples):
    return examples[0][120:]


@pytest.fixture
def scores(quality, texts):
    return ftc.load(quality).predict_proba(texts)[:, 0].tolist()


def put(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with pa.output_stream(name) as file:  # which compresses by the extension
        file.write(content.encode() if isinstance(content, str) else content)
    return path


def as_lines(texts):
    return "".join(
        json.dumps({"id": n, "text": text, "meta": {"n": [n]}}) + "\n"
        for n, text in enumerate(texts)
    )


def listing(folder="out"):
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in paths if path.parts[0] != ".fasttextcat")


@pytest.fixture
def crawl(command, texts):
    names = [f"{'ab'[n % 2]}/part-{n}.jsonl" for n in range(5)]
    for name in names:
        put(f"crawl/{name}", as_lines(texts))
    return sorted(names)


def test_a_json_line_keeps_its_bytes(command, quality, texts):
    lines = [
        f'{{ "n":1.10 ,"text" : "{texts[0]}", "m": {{"\\u00e9": [1e5,NaN], "label": "é"}} }}',
        '{"text":"\\ud83d","text2":12345678901234567890123}',
    ]
    put("a.jsonl", "\ufeff" + "\r\n\n".join([*lines, "{ }"]))
    *written, last = command("predict", quality, "a.jsonl", "--keep-all").out.splitlines()
    for line, result in zip(lines, written, strict=True):
        assert result.startswith(line[:-1] + ',"label":')
        assert list(json.loads(result))[-3:] == FIELDS
    assert last == '{ "label":null,"probability":null,"reason":"empty"}'


def test_a_field_with_one_of_our_names_is_neither_lost_nor_doubled(command, quality):
    lines = [
        '{"label":1,"text":"a"}',
        '{"text":"b","input_label":2,"l\\u0061bel":3,"score_hq":4}',
        '{"text":"c","input_label":5}',
    ]
    put("a.jsonl", "\n".join(lines))
    out = command("predict", quality, "a.jsonl", "--keep-all", "--score", "hq").out
    rows = [json.loads(line, object_pairs_hook=list) for line in out.splitlines()]
    assert [[name for name, _ in row[-4:]] for row in rows] == [[*FIELDS, "score_hq"]] * 3
    assert [row[:-4] for row in rows] == [
        [("input_label", 1), ("text", "a")],
        [("text", "b"), ("input_label", 2), ("input_input_label", 3), ("input_score_hq", 4)],
        [("text", "c"), ("input_label", 5)],
    ]


@pytest.mark.parametrize("batch_bytes", [100, 1 << 20])
def test_a_score_has_all_its_digits_and_filters_whole_records(
    command, quality, texts, scores, monkeypatch, batch_bytes
):
    monkeypatch.setattr("fasttextcat.jobs.transfer._ANSWERS_PER_BATCH", 21)
    records = [{"label": n, "meta": {"body": text}} for n, text in enumerate(texts)]
    put("a.jsonl", "".join(json.dumps(record) + "\n" for record in records) + "{oops\n")
    cut = sorted(scores)[10]
    options = {
        "text": "meta.body",
        "keep_all": True,
        "on_error": "mark",
        "batch_bytes": batch_bytes,
    }
    summary = ftc.predict_files(
        ftc.load(quality), "a.jsonl", "o.jsonl", score=["hq", "lq"], min_score=cut, **options
    )
    *good, bad = map(json.loads, Path("o.jsonl").read_text().splitlines())
    expected = [(n, texts[n], score) for n, score in enumerate(scores) if score >= cut]
    assert [(r["input_label"], r["meta"]["body"], r["score_hq"]) for r in good] == expected
    assert {record["label"] for record in good} == {"hq", "lq"}
    assert [r["score_hq"] + r["score_lq"] for r in good] == pytest.approx([1] * len(good))
    assert (bad["score_hq"], f"line {len(texts) + 1}" in bad["reason"]) == (None, True)
    assert (summary.n_read, summary.n_kept) == (len(texts) + 1, len(expected) + 1)
    for percent in 0, 10, 50, 99, 100:
        exact = sorted(scores)[min(len(scores) * percent // 100, len(scores) - 1)]
        assert 0 <= exact - summary.percentile(percent) <= 1.001e-3 * min(exact, 1 - exact)


def test_the_summary_gives_the_cut_for_the_top_tenth(command, quality, texts):
    put("a.jsonl", as_lines(texts))
    options = ["predict", quality, "a.jsonl", "--keep", "id", "--score", "hq"]
    cut = re.search(r"score_hq: .* 90% ([\d.]+),", command(*options).err)[1]
    outcome = command(*options, "--min-score", cut)
    assert len(outcome.records) == 4
    assert re.search(r"40 read, 4 kept, in .* records/s", outcome.err)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "hq", "--min-probability", 0.018], "--score LABEL --min-score 0.018"),
        (["--min-score", 0.1], "needs --score"),
        (["--score", "mq"], "not one of the model's labels"),
        (["--shard", "2/2"], "from 0 to N - 1"),
        (["crawl/*.none"], "No file matches"),
        (["-o", "crawl/"], "also an input"),
        (["other", "-o", "out/"], "would both be written"),
        (["-", "-o", "out/"], "Standard input has no name"),
    ],
)
def test_a_job_that_cannot_be_meant_is_refused(command, quality, crawl, options, message):
    put(f"other/{crawl[0]}", as_lines(["a"]))
    status, out, err = command("predict", quality, "crawl", *options)
    assert (bool(status), out, listing("crawl"), os.path.exists("out")) == (True, "", crawl, False)
    assert message in err


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_shard_gets_an_output_in_its_own_format(command, quality, texts, scores, jobs):
    table = "id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts))
    put("crawl/a.jsonl.zst", as_lines(texts))
    put("crawl/x/b.json.gz", as_lines(texts))
    put("crawl/x/y/c.csv", table)
    put("crawl/x/y/d.tsv.gz", table.replace(",", "\t"))
    nested = pa.table({"id": range(len(texts)), "text": texts, "m": [{"a": 1}] * len(texts)})
    parquet.write_table(nested, "crawl/e.parquet")
    shards = listing("crawl")
    for name in "README.md", "_SUCCESS", ".a.crc", "_temporary/f.jsonl":
        put(f"crawl/{name}", "not a shard")
    options = ["--keep-all", "--score", "hq", "-o", "out/", "--jobs", jobs]
    status, _, err = command("predict", quality, "crawl/", *options)
    assert (status, listing()) == (0, shards)
    assert "such as 'README.md', skipped: 1" in err
    for name in shards:
        corpus = ftc.read(f"out/{name}", keep="score_hq")
        assert (corpus.texts, list(map(float, corpus.kept["score_hq"]))) == (texts, scores)
    assert parquet.read_table("out/e.parquet").select(["id", "text", "m"]) == nested
    assert gzip.decompress(Path("out/x/b.json.gz").read_bytes()).startswith(b'{"id": 0, ')


def test_a_parquet_shard_with_no_rows_left_has_the_others_columns(command, quality, texts):
    parquet.write_table(pa.table({"n": [1], "m": [{"body": texts[0]}]}), "a.parquet")
    options = ["predict", quality, "a.parquet", "--text", "m.body", "--keep-all", "--score", "hq"]
    assert command(*options, "-o", "all/").status == 0
    assert command(*options, "--min-score", 1, "-o", "none/").status == 0
    everything, nothing = (parquet.read_table(f"{name}/a.parquet") for name in ("all", "none"))
    assert (len(everything), len(nothing), nothing.schema) == (1, 0, everything.schema)
    assert everything["score_hq"][0].as_py() == ftc.load(quality).predict_proba(texts[:1])[0, 0]


def test_patterns_files_and_formats_that_cannot_be_written(command, quality, crawl):
    assert command("predict", quality, "crawl/**/part-[01].jsonl", "-o", "out/").status == 0
    assert listing() == ["a/part-0.jsonl", "b/part-1.jsonl"]
    assert (
        command("predict", quality, "crawl/**", "-o", "p/", "--output-format=parquet").status == 0
    )
    assert listing("p") == [name.replace("jsonl", "parquet") for name in crawl]
    put("notes/a.txt", "one\ntwo\n")
    assert command("predict", quality, "notes/a.txt", "notes", "-o", "t/").status == 0
    assert listing("t") == ["a.txt.jsonl", "notes.jsonl"]
    assert len(command("predict", quality, "crawl").records) == 200


def test_an_output_folder_inside_the_input_is_not_read(command, quality, crawl):
    for _ in range(2):
        assert command("predict", quality, "crawl", "-o", "crawl/out/").status == 0
    assert listing("crawl/out") == crawl


def test_machines_share_the_files_with_none_left_or_repeated(command, quality, crawl):
    summaries = [ftc.predict_files(quality, "crawl", Path("out"), shard=(i, 3)) for i in range(3)]
    assert [(len(s.written), s.skipped) for s in summaries] == [(2, []), (2, []), (1, [])]
    assert listing() == crawl
    assert "0 written" in command("predict", quality, "crawl", "-o", "out/", "--shard", "6/7").err


def test_a_second_run_does_only_what_is_unfinished(command, quality, crawl):
    first = ftc.predict_files(ftc.load(quality), "crawl", "out/", score="hq")
    content = Path(first.written[1]).read_bytes()
    os.remove(first.written[1])
    again = ftc.predict_files(ftc.load(quality), "crawl", "out/", score=["hq"], n_jobs=1)
    assert (again.written, len(again.skipped), again.n_read) == (first.written[1:2], 4, 40)
    assert Path(first.written[1]).read_bytes() == content


@pytest.mark.parametrize(
    ("change", "message", "n_redone"),
    [
        ("model", "another model", 5),
        ("options", "other options", 5),
        ("input", "an input that has changed", 1),
        ("output", "has changed since it was written", 1),
        ("receipt", "no record of how it was made", 1),
    ],
)
def test_another_jobs_output_is_neither_taken_as_done_nor_replaced_unasked(
    command, quality, saved, crawl, change, message, n_redone
):
    line = ["predict", quality, "crawl", "-o", "out/"]
    assert command(*line).status == 0
    if change == "model":
        line[1] = saved
    elif change == "options":
        line.append("--keep-all")
    elif change == "receipt":
        os.remove(f"out/.fasttextcat/{crawl[0]}.receipt")
    else:
        put(f"{'crawl' if change == 'input' else 'out'}/{crawl[0]}", as_lines(["new"]))
    before = [Path("out", name).read_bytes() for name in crawl]
    status, _, err = command(*line)
    assert (status, [Path("out", name).read_bytes() for name in crawl]) == (1, before)
    assert re.search(f"{message}.*--overwrite", err)
    assert f"{n_redone} written, {5 - n_redone} already" in command(*line, "--overwrite").err
    assert "0 written, 5 already done" in command(*line).err


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_damaged_shard_costs_only_its_own_output(command, quality, crawl, texts, jobs):
    packed = put("crawl/cut.jsonl.zst", as_lines(texts))
    packed.write_bytes(packed.read_bytes()[:-20])
    put("crawl/bad.jsonl", as_lines(texts) + "{oops\n")
    put("crawl/bad.parquet", "PAR1")
    status, _, err = command("predict", quality, "crawl", "-o", "out/", "--jobs", jobs)
    assert (status, listing()) == (1, crawl)
    assert len(re.findall(r"Error: crawl.(bad.jsonl, line 41|bad.parquet|cut.jsonl.zst)", err)) == 3
    assert "200 read" in err
    with pytest.raises(ftc.InputError, match="Shards with no output: 3") as caught:
        ftc.predict_files(quality, "crawl", "out/", batch_bytes=100)
    assert (len(caught.value.summary.skipped), caught.value.summary.n_read) == (5, 0)


def test_progress_covers_the_whole_job(command, quality, crawl):
    calls = []
    ftc.predict_files(quality, "crawl", "out/", on_progress=lambda *figures: calls.append(figures))
    total = sum(Path("crawl", name).stat().st_size for name in crawl)
    assert calls == sorted(calls)
    assert (calls[-1], {call[2] for call in calls}) == ((200, total, total), {total})


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_run_after_a_kill_finishes_the_job_and_leaves_no_partial_file(
    command, process, quality, crawl, texts, name
):
    put("crawl/slow.jsonl.zst", (as_lines(["a" * 200] * 2) + "{oops\n") * 30_000)
    line = ["predict", quality, "crawl", "-o", "out/", "--on-error", "mark"]
    with process(*line) as child:
        deadline = time.monotonic() + 60
        while not any(path.stat().st_size for path in Path("out").glob(".slow*.partial")):
            assert time.monotonic() < deadline
            time.sleep(0.001)
        child.send_signal(getattr(signal, name))
        assert child.wait(60) == -getattr(signal, name)
    assert any(name.endswith(".partial") for name in listing()) == (name == "SIGKILL")
    assert command(*line).status == 0
    assert listing() == [*crawl, "slow.jsonl.zst"]
    assert len(ftc.read("out/slow.jsonl.zst", text="reason")) == 90_000


def test_a_kept_field_that_a_file_lacks_is_null_with_a_note(command, quality):
    put("a.jsonl", '{"text": "a", "url": "u"}\n')
    put("b.jsonl", '{"text": "b"}\n')
    outcome = command("predict", quality, "a.jsonl", "b.jsonl", "--keep", "url")
    assert [record["url"] for record in outcome.records] == ["u", None]
    assert "b.jsonl has no column 'url'" in outcome.err


def test_guarded_ids_are_noted_and_read_back_as_they_were(command, quality, jsonl):
    ids = ["-dQw4w9WgXc", "+44 20 7946", "@alice", "'=1", "'tis", "'-1", "-1"]
    data = jsonl("a.jsonl", id=ids, text=ids)
    err = command("predict", quality, data, "--keep-all", "-o", "a.csv").err
    assert re.search("after an apostrophe.*: 8", err)
    with open("a.csv", newline="") as file:
        assert [row["id"] for row in csv.DictReader(file)] == ["'" + i for i in ids[:4]] + ids[4:]
    corpus = ftc.read("a.csv")
    assert corpus.ids == corpus.texts == ids


def test_an_unnamed_column_and_a_bad_rows_id_are_kept(command, quality):
    put("a.csv", b",text\n17,invoice\n42,caf\xe9\n")
    options = ["--keep-all", "--on-error", "mark", "--output-format", "csv"]
    rows = list(csv.reader(command("predict", quality, "a.csv", *options).out.splitlines()))
    assert [row[:2] for row in rows] == [["", "text"], ["17", "invoice"], ["42", "caf\ufffd"]]


def test_a_workbooks_cells_keep_their_types(command, quality):
    cells = ["=a", "7", 19.99, True, 4006381333931, None, datetime.datetime(2024, 2, 1, 8, 30)]
    cells += [datetime.datetime(2024, 2, 1), datetime.time(8, 30), datetime.timedelta(1, 60)]
    book = openpyxl.Workbook()
    book.active.append(["text", *np.arange(1, len(cells)).astype(str)])
    book.active.append(cells)
    book.active["A2"].data_type = "s"
    book.save("in.xlsx")
    assert command("predict", quality, "in.xlsx", "--keep-all", "-o", "out/").status == 0
    row = openpyxl.load_workbook("out/in.xlsx").active[2][: len(cells)]
    assert repr([cell.value for cell in row]) == repr(cells)
    assert row[0].data_type == "s"


def test_the_datatrove_filter_keeps_what_the_command_keeps(command, quality, crawl, scores):
    pytest.importorskip("datatrove")
    script, cut = Path(__file__).parents[2] / "examples/datatrove_filter.py", sorted(scores)[30]
    line = [sys.executable, script, quality, "hq", repr(cut), "crawl", "kept"]
    subprocess.run(line, check=True, timeout=120)
    theirs = ftc.read(sorted(Path("kept").glob("*.jsonl.gz")), keep="metadata.score_hq")
    options = ["--keep", "text", "--score", "hq", "--min-score", cut]
    ours = command("predict", quality, "crawl", *options).records
    pairs = zip(theirs.texts, theirs.kept["metadata.score_hq"], strict=True)
    assert (len(ours), sorted(pairs)) == (50, sorted((r["text"], r["score_hq"]) for r in ours))


def test_a_job_resumes_with_other_threads_and_says_when_an_old_output_stays(
    command, quality, saved, texts
):
    put("in/a.jsonl", as_lines(texts))
    ftc.predict_files(ftc.load(quality), "in", "out/")
    assert ftc.predict_files(ftc.load(quality).set_params(n_jobs=1), "in", "out/").skipped
    put("in/a.jsonl", "{")
    assert "still the output" in command("predict", saved, "in", "-o", "out/", "--overwrite").err


def test_whole_parquet_reads_back_as_the_frame_that_it_was_also_beside_an_empty_shard(
    command, quality, texts
):
    pd = pytest.importorskip("pandas")
    tiers = pd.Categorical(["low", "high"] * 20, ["low", "mid", "high"], ordered=True)
    ids = pd.array([2**60 + 1, None] * 20, "Int64")
    frame = pd.DataFrame({"text": pd.array(texts, "string"), "tier": tiers, "id": ids})
    Path("in").mkdir()
    frame[:0].to_parquet("in/0.parquet")
    frame.to_parquet("in/1.parquet")
    assert command("predict", quality, "in", "--keep-all", "-o", "out/").status == 0
    assert parquet.read_schema("out/0.parquet") == parquet.read_schema("out/1.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out/1.parquet")[frame.columns], frame)
    assert len(pd.read_parquet("out")) == 40


def test_a_table_keeps_a_last_column_with_no_name_and_its_header_if_it_has_no_rows(
    command, quality
):
    put("in/a.csv", "id,text,\n1,ba,kept\n")
    put("in/b.csv", "id,text\n")
    assert command("predict", quality, "in", "--keep-all", "-o", "out/").status == 0
    assert Path("out/a.csv").read_text().splitlines()[1].startswith("1,ba,kept,")
    assert Path("out/b.csv").read_text() == "id,text,label,probability,reason\n"


def test_a_folder_of_compressed_files_with_no_format_is_not_taken_for_texts(
    command, quality, texts
):
    put("in/part-0.gz", as_lines(texts))
    assert "--format" in command("predict", quality, "in").err
    assert len(command("predict", quality, "in", "--format", "jsonl").records) == len(texts)


def test_earlier_outputs_inside_the_inputs_are_not_scored_again(command, quality, texts):
    put("in/a.jsonl", as_lines(texts))
    for output in "in/first/", "in/second/":
        outcome = command("predict", quality, "in", "--keep-all", "-o", output)
    assert "holds the outputs of predict" in outcome.err
    assert listing("in/second") == ["a.jsonl"]
