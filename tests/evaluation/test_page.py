import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from fasttextcat import Report, TextClassifier, Vectorizer, evaluate
from fasttextcat.decisions.highlight import highlighted

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = ["</table><script>window.ran=1</script>", '"><img src=x id=planted>', "$\\frac{ {{ 7*7 }}"]

# The page runs no script but its own, so a frame around it does the looking.
FRAME = """<iframe src="report.html"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  const texts = query => all(query).map(element => element.textContent);
  const seen = JSON.stringify((() => { %s })());
  document.querySelector("pre").textContent = [...new TextEncoder().encode(seen)].join();
}</script>"""


def look_at(report, folder, script):
    """What the script returns from the page in a browser."""
    if BROWSER is None:
        pytest.skip("needs Chromium")
    report.save_html(folder / "report.html")
    (folder / "frame.html").write_text(FRAME % script)
    options = "--headless --no-sandbox --disable-gpu --disable-background-networking"
    options += " --allow-file-access-from-files --dump-dom"
    command = [BROWSER, *options.split(), f"--user-data-dir={folder / 'profile'}"]
    command.append((folder / "frame.html").as_uri())
    plain = os.environ | {"LD_PRELOAD": ""}  # Chromium hangs under the sanitizer's allocator
    dom = subprocess.check_output(command, env=plain, stderr=subprocess.PIPE, timeout=120).decode()
    return json.loads(bytes(map(int, dom.split("<pre>")[1].split("</pre>")[0].split(","))))


def term(contribution, *spans):
    return "term", contribution, spans


def test_overlapping_terms_add_up_and_repeats_share():
    terms = [term(2, (0, 3), (9, 12)), term(-3, (0, 8)), term(-1, (4, 8))]
    assert highlighted("not good not", terms) == [
        ("not", -2),
        (" ", -3),
        ("good", -4),
        (" ", 0),
        ("not", 1),
    ]


def test_a_long_text_is_cut_around_its_evidence():
    text = "x " * 50_000 + "evidence" + " x" * 50_000
    runs = highlighted(text, [term(1, (100_000, 100_008)), term(0.1, (0, 1))])
    assert ("evidence", 4) in runs
    assert sum(len(run.text) for run in runs) < 1300


@pytest.mark.parametrize(
    ("labels", "predictions"), [(["a"], ["a"]), ([[], []], [[], []]), ([1, 2], [None, 3])]
)
def test_a_page_needs_neither_scores_nor_mistakes(labels, predictions, tmp_path):
    Report.from_predictions(labels, predictions).save_html(tmp_path / "report.html")
    assert "Macro F1" in (tmp_path / "report.html").read_text("utf-8")


def test_nine_hundred_classes_can_be_sorted_and_searched(tmp_path):
    rng = np.random.default_rng(0)
    codes = np.r_[np.arange(900), rng.integers(900, size=1100)]
    scores = rng.normal(size=(2000, 900)) + 3 * np.eye(900)[codes]
    names = np.array([f"job {code:03}" for code in range(900)])
    report = Report.from_predictions(names[codes], names[scores.argmax(axis=1)], scores)
    script = """
      all("#per-class th")[3].click();
      const f1 = texts("#per-class td:nth-child(4)").map(Number), box = all("#filter")[0];
      box.value = "JOB 12";
      box.dispatchEvent(new Event("input"));
      const found = all("#per-class td.name").filter(cell => cell.offsetHeight);
      return [f1, found.map(cell => cell.textContent), all(".grid td").length];
    """
    f1, found, n_cells = look_at(report, tmp_path, script)
    assert f1 == pytest.approx(sorted(figures.f1 for figures in report.per_class), abs=1e-3)
    assert sorted(found) == names[120:130].tolist()
    assert n_cells == 25 * 25 + 1
    assert (tmp_path / "report.html").stat().st_size < 500_000


@pytest.mark.parametrize(
    ("form", "vectorizer"),
    [
        (list, None),
        (lambda texts: [re.findall("[a-z]+", text) for text in texts], None),
        (lambda texts: {"subject": ["é👍"] * len(texts), "body": texts}, None),
        (lambda texts: [f"<p id=a>&amp;{t}</p>" for t in texts], Vectorizer(strip_html=True)),
    ],
)
def test_the_misleading_word_is_marked_as_the_model_then_was(form, vectorizer, tmp_path):
    texts, labels = ["goal", "vote"] * 5, ["sport", "politics"] * 5
    model = TextClassifier(vectorizer=vectorizer).fit(form(texts), labels)
    report = evaluate(model, form(["vote", "漢 zzz goal"]), ["politics"] * 2)
    model.fit(form(["x", "y"]), [1, 2])
    report.save_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall(r'<mark [^>]*240,140,20,0.56\)">(.*?)</mark>', page) == ["goal"]


def test_markup_in_texts_and_labels_stays_text(tmp_path):
    model = TextClassifier().fit(MARKUP * 4, MARKUP * 4)
    report = evaluate(model, [*MARKUP, "\x1b\ud83d"], [*MARKUP[1:], MARKUP[0], "<h6>\ud83d"])
    script = """return {
      elements: [all("script").length, all("#planted, h6").length, frames[0].ran ?? 0],
      plotsShown: all("img").map(image => image.naturalWidth > 0),
      loaded: frames[0].performance.getEntriesByType("resource").length,
      quotes: texts("blockquote"), marks: texts("blockquote mark"),
      classes: texts("#per-class td.name"), legend: texts(".plots bdi"),
      titles: all(".grid th[title]").map(cell => cell.title),
    };"""
    seen = look_at(report, tmp_path, script)
    assert seen["elements"] == [1, 0, 0]
    assert (seen["plotsShown"], seen["loaded"]) == ([True, True, True], 0)
    assert seen["marks"]
    for place in ("quotes", "classes", "legend", "titles"):
        assert set(MARKUP) <= set(seen[place])


def test_a_text_that_only_misses_a_label_is_explained_for_that_label(tmp_path):
    model = TextClassifier().fit(["goal", "vote", "rain"] * 9, [["sport"], ["politics"], []] * 9)
    report = evaluate(model, ["rain", "rain"], [["new", "sport"], ["new"]])
    report.save_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<blockquote") == 2
    assert re.findall("For <bdi>(.*?)</bdi>", page) == ["sport"]
