"""The manual's links lead somewhere, and its examples run."""

import csv
import re
import shutil
import sys

import pyarrow as pa
import pyarrow.parquet
import pytest
from manual import FENCE, PAGES, ROOT, examples_of, run_examples

import fasttextcat as ftc
from fasttextcat.cli import COMMANDS
from fasttextcat.io import open_writer

NEEDS = {
    "docs/evaluation.md": ["matplotlib", "jinja2"],
    "docs/jobs/route-tickets.md": ["python_calamine", "xlsxwriter"],
    "docs/jobs/from-scikit-learn.md": ["pandas", "sklearn"],
    "docs/jobs/few-examples.md": ["sentence_transformers"],
    "docs/jobs/from-fasttext.md": ["fasttext"],
}
JOBS = [ROOT / "README.md", *sorted((ROOT / "docs/jobs").glob("*.md"))]
RUN_WITH_SPARK = ROOT / "docs/spark.md"  # by tests/spark, which has a cluster


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose_of(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """The file and the anchor of each relative link."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    parts = (target.partition("#") for target in targets if "://" not in target)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in links_of(page):
        assert path.exists()
        assert page == ROOT / "README.md" or path.is_relative_to(ROOT / "docs")  # as MkDocs needs
        assert not anchor or anchor in anchors_of(path)


def test_every_page_is_linked_from_another():
    linked = {path for page in PAGES for path, _ in links_of(page) if path != page}
    assert [name_of(page) for page in PAGES[1:] if page not in linked] == []


def test_the_front_page_leads_to_every_page_and_the_readme_to_every_job():
    def linked(*names):
        return {path for name in names for path, _ in links_of(ROOT / name)}

    reached = linked("docs/index.md", "docs/learners.md", "docs/reference.md")
    assert set(PAGES[1:]) <= reached | {ROOT / "docs/index.md"}
    assert set(JOBS[1:]) <= linked("README.md")


def test_every_command_is_described():
    assert set(COMMANDS) <= set(re.findall(r"`(\w+)[` ]", prose_of(ROOT / "docs/commands.md")))


def write_files(texts, labels):
    def table(name, rows, encoding="utf-8", **dialect):
        with open(name, "w", encoding=encoding, newline="") as file:
            csv.writer(file, **dialect).writerows(rows)

    pairs = list(zip(labels, texts, strict=True))
    table("tickets.csv", [("queue", "body"), *pairs])
    table("sms.csv", [("v1", "v2"), ("spam", "Win £100"), *pairs], "latin-1")
    table("news.csv", pairs, delimiter=";", quotechar="'")
    table("in.csv", [("id", "text"), *enumerate(texts)])
    columns = {"text": texts, "subject": texts, "body": texts, "label": labels}
    pyarrow.parquet.write_table(pa.table(columns), "b.parquet")
    for name in "a.jsonl.gz", "big.jsonl.zst":
        with open_writer(name, list(columns)) as writer:
            writer.write({}, columns)


def prelude(name):
    """The variables and files that the examples take for granted."""
    shutil.copytree(ROOT / "examples", "examples")
    tickets = ftc.read("examples/tickets.csv")
    texts = list(tickets.texts)
    labels = [label.replace("shipping", "delivery") for label in tickets.labels]
    write_files(texts, labels)
    model, words = ftc.TextClassifier().fit(texts, labels), ftc.Vectorizer()
    X = words.fit_transform(texts)
    names = {"ftc": ftc, "model": model, "svm": model, "text": texts[0], "labels": labels}
    names |= dict.fromkeys(["texts", "new_texts", "test_texts", "pool_texts"], texts)
    names |= dict.fromkeys(["bodies", "anchor_texts"], texts)
    names |= dict.fromkeys(["X", "X_new", "queries", "more_rows"], X)
    names |= dict.fromkeys(["y", "test_labels", "more_labels"], labels)
    names["bayes"] = ftc.TextClassifier(ftc.MultinomialNB()).fit(texts, labels)
    names["feature_names"] = words.get_feature_names_out()
    names["batches"] = [(X[start::2], labels[start::2]) for start in (0, 1)]
    names["ask_someone"] = lambda rows: [labels[row] for row in rows]
    if name == "docs/data-frames.md":
        columns = {"subject": texts[::-1], "body": texts, "tier": "gold", "amount": 1.5}
        names["frame"] = pytest.importorskip("pandas").DataFrame(columns | {"queue": labels})
    if name == "docs/hierarchy.md":
        names["labels"] = [f"{'site' if x in ('bug', 'account') else 'shop'}/{x}" for x in labels]
    if name == "docs/unlabelled-texts.md":
        names["labels"] = [None if row % 3 else label for row, label in enumerate(labels)]
    if name == "docs/learners/rules.md":
        names["labels"] = [x if x in ("billing", "delivery") else "other" for x in labels]
    return names


@pytest.fixture
def in_empty_folder(page, tmp_path, monkeypatch):
    for module in NEEDS.get(name_of(page), ()):
        pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")  # a page asks its own server


@pytest.mark.usefixtures("in_empty_folder")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples_of(page) and page not in (*JOBS, RUN_WITH_SPARK)],
    ids=name_of,
)
def test_examples_run(page):
    run_examples(page, prelude(name_of(page)))


@pytest.mark.skipif(sys.platform == "win32", reason="the pages' commands are for a POSIX shell")
@pytest.mark.usefixtures("in_empty_folder")
@pytest.mark.parametrize("page", JOBS, ids=name_of)
def test_a_job_runs_from_nothing_and_prints_what_its_page_shows(page):
    run_examples(page, {}, ("sh", "python"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    "text",
    [
        "```python\nprint(2)\n```\n\n```text\n3\n```",
        "```sh\necho 2\n```\n\n```text\n3...\n```",
        "```sh\nfalse\necho 2\n```",
    ],
)
def test_a_wrong_output_or_a_failed_command_fails_a_page(text, tmp_path):
    (page := tmp_path / "page.md").write_text(text, "utf-8")
    with pytest.raises(AssertionError):
        run_examples(page, {}, ("sh", "python"))
