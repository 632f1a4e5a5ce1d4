"""Results as HTML and as frames, and progress."""

import subprocess
import sys
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
from synthetic import texts_and_labels

import fasttextcat as ftc
from fasttextcat.model_selection import comparing, cross_validation, tuning

ODD = ["</table><script>alert(1)</script>", '"><img src=x> &amp;', r"costs $5 or $6 \(x\)"]


@pytest.fixture(scope="module")
def results():
    model = ftc.TextClassifier(ftc.KNN(3)).fit(ODD * 4, ODD * 4)
    report = ftc.evaluate(model, ODD, ODD[1:] + ODD[:1], ids=ODD, min_probability=0.1)
    old = ftc.Report.from_predictions(ODD[1:] + ODD[:1], ODD[1:] + ODD[:1])
    data = ODD * 4, ODD * 4
    return {
        "report": report,
        "change": report.against(old),
        "explanation": model.explain(" ".join(ODD)),
        "description": ftc.describe(model),
        "tuning": ftc.tune(*data, {"costs": [{x: 2} for x in ODD[:2]], "learner__C": [1]}, cv=2),
        "comparison": ftc.compare(*data, dict.fromkeys(ODD, ftc.Rocchio()), cv=2),
    }


@pytest.mark.parametrize(
    "name", ["report", "change", "explanation", "description", "tuning", "comparison"]
)
def test_users_text_stays_text_and_the_notebook_keeps_its_style(results, name):
    root = ElementTree.fromstring(results[name]._repr_html_())
    text = "".join(root.itertext())
    assert all(odd in text for odd in ODD[: 2 if name == "tuning" else 3])
    assert not {element.tag for element in root.iter()} & {"script", "img", "style", "link"}
    assert set(root.get("class").split()) == {"tex2jax_ignore", "mathjax_ignore"}
    assert len(results[name].to_frame()) >= 2


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text,
        lambda text: {"gold": True, "subject": "é👍 hello", "body": text},
        lambda text: ["漢", *text.split()],
    ],
)
def test_an_explanation_marks_the_word_that_counts(form):
    texts = [form(f"{word} is word number {n}") for n in range(9) for word in ("goal", "vote")]
    model = ftc.TextClassifier().fit(texts, ["sport", "politics"] * 9)
    why = model.explain(form("zzz goal"))
    quote = ElementTree.fromstring(why._repr_html_()).find("blockquote")
    assert [mark.text for mark in quote if "0.56" in mark.get("style")] == ["goal"]
    assert why.to_frame().contribution.sum() + why.bias == pytest.approx(why.score)


def test_frames_hold_the_results_figures(results):
    tuned, compared = results["tuning"], results["comparison"]
    assert tuned.to_frame().loc[0, ["costs", "score"]].tolist() == [
        tuned.best_params["costs"],
        tuned.best_score,
    ]
    assert tuple(compared.to_frame().loc[0, ["low", "high"]]) == compared.best.interval
    assert results["report"].to_frame("confusions").n_texts.tolist() == [1, 1, 1]
    assert results["report"].to_frame("coverage").precision.tolist() == [0, 0, 0]
    assert len(results["report"].to_frame("automation")) == 5
    with pytest.raises(ftc.InputError, match="table must be one of"):
        results["report"].to_frame("class")


def test_html_needs_no_extra():
    script = """
import sys
sys.modules.update(jinja2=None, matplotlib=None, pandas=None)
import fasttextcat as ftc
model = ftc.TextClassifier().fit(["a", "b"] * 5, [1, 2] * 5)
for result in ftc.evaluate(model, ["a", "b"], [1, 1]), model.explain("a"), ftc.describe(model):
    assert "<table" in result._repr_html_()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("module", "call", "n_left"),
    [
        (cross_validation, ftc.cross_validate, 0),
        (tuning, ftc.tune, 1),  # the final fit ends the bar
        (comparing, lambda *a, **k: ftc.compare(*a, [ftc.KNN(), ftc.Rocchio()], **k), 0),
    ],
)
def test_progress_counts_up_to_its_total(module, call, n_left, monkeypatch):
    bars, counts = [], []

    @contextmanager
    def counting(title, total, wanted):
        bars.append((total, wanted))
        yield counts.append

    monkeypatch.setattr(module, "counting", counting)
    call(*texts_and_labels(n_rows=60), cv=3, progress=True)
    assert bars == [(sum(counts) + n_left, True)]


def test_a_real_kernel_shows_html_and_takes_its_bar_away():
    nbformat, nbclient = map(pytest.importorskip, ("nbformat", "nbclient"))
    pytest.importorskip("ipykernel")
    code = """
import fasttextcat as ftc, rich.pretty
rich.pretty.install()
ftc.cross_validate([f"{x} {n}" for n in range(9) for x in "ab"], [1, 2] * 9, progress=True)
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    bar, *_, report = nbclient.execute(notebook).cells[0].outputs
    assert bar.data["text/html"] == ""
    assert "Classes, worst first" in report.data["text/html"]
