"""A report's sections, which the terminal, the notebook and the page share."""

import math
from typing import NamedTuple

from fasttextcat._base.arrays import Label
from fasttextcat._base.display import Block, Folded, Heading, Hint, Html, Table, bar, counted
from fasttextcat._data.texts import shown
from fasttextcat.decisions.explanation import TermContribution
from fasttextcat.decisions.highlight import highlighted, legend, quotation
from fasttextcat.evaluation.automation import CONFIDENCE
from fasttextcat.evaluation.figures import Figures
from fasttextcat.evaluation.records import Mistake
from fasttextcat.evaluation.rendering import wording

_N_CONFUSIONS = _N_MISTAKES = 5
_N_QUOTED = _N_CLASSES_IN_A_NOTEBOOK = 10
_N_FOLDED_CLASSES = 200


class Quoted(NamedTuple):
    """A mistake's text, marked for the wrong label or else for a missed one."""

    text: Html | None
    explained: Label | None
    terms: list[TermContribution]


def for_terminal(report: Figures, max_classes: int | None) -> list[Block]:
    return [
        *_summary(report, max_classes),
        Heading("Classes, worst first"),
        *classes(report, max_classes),
        *_titled("Most frequent confusions", confusions(report, _N_CONFUSIONS)),
        *_titled(mistakes_title(report), _mistake_list(report)),
        *_titled("Other measures", other_measures(report)),
    ]


def for_notebook(report: Figures) -> list[Block]:
    has_more = len(report.per_class) > _N_CLASSES_IN_A_NOTEBOOK
    details = {
        "More classes": classes(report, _N_FOLDED_CLASSES) if has_more else [],
        "Most frequent confusions": confusions(report, 2 * _N_CONFUSIONS),
        mistakes_title(report): _quotations(report) if report.quoted else _mistake_list(report),
        "Other measures": other_measures(report),
    }
    return [
        *_summary(report, _N_FOLDED_CLASSES),
        Heading("Classes, worst first"),
        *classes(report, _N_CLASSES_IN_A_NOTEBOOK),
        *(Folded(title, blocks) for title, blocks in details.items() if blocks),
    ]


def automation(report: Figures) -> list[Block]:
    if not (levels := report.automation):
        return []
    # Of the precisions that the lowest threshold keeps, only the highest is worth a row.
    n_alike = sum(one.min_probability == levels[0].min_probability for one in levels if one.share)
    rows: list[list[str | Html]] = [
        [f"{precision:.0%}", f"{share:.1%}", bar(0, share), _threshold(least)]
        for precision, least, share in levels[max(n_alike - 1, 0) :]
    ]
    share = "Labels kept" if report.multilabel else "Texts answered"
    hint = f"Each threshold keeps its precision on similar texts, with {CONFIDENCE:.0%} confidence."
    if levels[-1].min_probability is None:
        hint += " Where there is none, the model is too weak or the test texts are too few."
    return [Table(["Precision", share, "", "Minimum probability"], rows, 0), Hint(hint)]


def coverage(report: Figures, limit: int | None) -> list[Block]:
    """The classes at the model's threshold, the least precise first."""
    if report.coverage is None:
        return []
    every = report.coverage.per_class
    worst = sorted(every, key=lambda one: (one.precision or 0, -one.n_answers))[:limit]
    rows = [
        [str(one.label), _share(one.precision), f"{one.n_answers:,}", _share(one.share_answered)]
        for one in worst
    ]
    titles = ["Class", "Precision", "Predicted", "Share of its texts answered"]
    return [Table(titles, rows), *_left_out(len(rows), len(every))]


def worst_first(report: Figures) -> list[int]:
    """Positions in `per_class`, by F1. Of equal classes, the larger comes first."""
    every = report.per_class
    return sorted(range(len(every)), key=lambda i: (every[i].f1, -every[i].support))


def classes(report: Figures, limit: int | None) -> list[Block]:
    rows: list[list[str | Html]] = []
    for place in worst_first(report)[:limit]:
        one, ends = report.per_class[place], report.class_intervals[place].f1
        shares = map(_share, (one.precision, one.recall, one.f1))
        interval = f"{ends.low:.2f} to {ends.high:.2f}", bar(*ends, one.f1)
        rows.append([str(one.label), *shares, *interval, f"{one.support:,}", f"{one.predicted:,}"])
    titles = ["Class", "Precision", "Recall", "F1", "F1 interval", "", "Texts", "Predicted"]
    return [Table(titles, rows), *_left_out(len(rows), len(report.per_class))]


def confusions(report: Figures, limit: int) -> list[Block]:
    rows = [[str(true), str(given), f"{n:,}"] for true, given, n in report.confusions(limit)]
    return [Table(["True class", "Predicted class", "Texts"], rows, 2)] if rows else []


def other_measures(report: Figures) -> list[Block]:
    rows = [[name, f"{value:.4f}", meaning] for name, value, meaning in wording.others(report)]
    return [Table(["Measure", "Value", "Meaning"], rows, 3)] if rows else []


def mistakes_title(report: Figures) -> str:
    return "Mistakes" if report.ranking is None else "Most confident mistakes"


def quoted(report: Figures, mistake: Mistake) -> Quoted:
    text = report.quoted.get(mistake.row)
    missed = [x for x in mistake.true if x not in (*mistake.predicted, *report.unseen_labels)]
    label = next(iter(missed), None) if mistake.wrong is None else mistake.wrong
    if text and label is not None and report.explain is not None:
        why = report.explain(text, label=label)
        return Quoted(quotation(highlighted(why.text or "", why.terms)), label, why.terms)
    return Quoted(None if text is None else quotation(highlighted(shown(text), [])), None, [])


def _summary(report: Figures, max_classes: int | None) -> list[Block]:
    rows = [
        [name, f"{value:.4f}", f"{ends.low:.4f} to {ends.high:.4f}"]
        for name, value, ends in wording.figures(report)
    ]
    blocks: list[Block] = [
        Heading(wording.heading(report)),
        *(f"{name}: {value}" for name, value in wording.origin(report).items()),
        *wording.notes(report),
        *_titled("What can be automated", automation(report)),
    ]
    if summary := wording.coverage_summary(report):
        blocks += [Heading(summary), Folded("By class", coverage(report, max_classes))]
    overall = Table(["Measure", "Value", "95% interval"], rows)
    return [*blocks, Heading("If every text is answered"), overall, wording.baseline(report)]


def _mistake_list(report: Figures) -> list[Block]:
    rows = [
        [
            wording.name_of(report, one),
            _labels(one.true),
            _labels(one.predicted),
            _share(one.confidence),
        ]
        for one in report.mistakes[:_N_MISTAKES]
    ]
    titles = ["Text", "True", "Predicted", "Probability" if report.reliability else "Score"]
    n_columns = 3 if report.ranking is None else 4
    return [Table(titles[:n_columns], [row[:n_columns] for row in rows], 3)] if rows else []


def _quotations(report: Figures) -> list[Block]:
    blocks: list[Block] = []
    for one in report.mistakes[:_N_QUOTED]:
        text, explained, _ = quoted(report, one)
        labels = f"predicted {_labels(one.predicted)}; true {_labels(one.true)}"
        blocks += [Heading(f"{wording.name_of(report, one)}: {labels}"), text or ""]
        blocks += [] if explained is None else [legend(str(explained))]
    return blocks


def _titled(title: str, blocks: list[Block]) -> list[Block]:
    return [Heading(title), *blocks] if blocks else []


def _left_out(n_shown: int, n_classes: int) -> list[Block]:
    line = f"The {n_shown:,} worst of {counted(n_classes, 'class')}."
    return [Hint(f"{line} The HTML page and the JSON have them all.")] * (n_shown < n_classes)


def _labels(labels: list[Label]) -> str:
    return ", ".join(map(str, labels)) or "(none)"


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.3f}"


def _threshold(least: float | None) -> str:
    """Rounded down, so that it still lets its own text pass, with more places close to 1."""
    if least is None:
        return "none"
    places = 3 + min(9, math.ceil(-math.log10(1 - least)))
    return f"{math.floor(least * 10**places) / 10**places:.{places}f}"
