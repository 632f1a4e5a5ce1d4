"""A report as Rich tables. Labels go in as `Text`, which Rich never reads as markup."""

from collections.abc import Iterable
from io import StringIO
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from fasttextcat.evaluation.rendering import wording

if TYPE_CHECKING:
    from fasttextcat.evaluation.coverage import ClassCoverage
    from fasttextcat.evaluation.figures import Figures

_N_CONFUSIONS = 5
_RULE_UNDER_HEAD = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


def tables(report: "Figures", max_classes: int | None) -> RenderableType:
    parts: list[RenderableType] = [Text(wording.heading(report), "bold")]
    parts += map(Text, wording.notes(report))
    parts += ["", _overall(report), "", _classes(report, max_classes)]
    if max_classes is not None and (n_classes := len(report.per_class)) > max_classes:
        rest = f"The {max_classes:,} largest of {n_classes:,} classes. JSON and HTML have them all."
        parts.append(Text(rest, "dim"))
    if confusions := report.confusions(_N_CONFUSIONS):
        table = new_table(["True class", "Taken for"], ["Texts"])
        for true, predicted, n_texts in confusions:
            table.add_row(label_cell(true), label_cell(predicted), f"{n_texts:,}")
        parts += ["", table]
    if summary := wording.coverage_summary(report):
        parts += ["", Text(summary, "bold")]
    if report.coverage is not None:
        parts.append(_coverage(report.coverage.per_class, max_classes))
    return Group(*parts)


def listing(
    heading: str, cells: list[list[str]], n_word_columns: int, notes: Iterable[str]
) -> RenderableType:
    """A table whose first row holds the titles, and whose later columns hold numbers."""
    titles, *rows = cells
    table = new_table(titles[:n_word_columns], titles[n_word_columns:])
    table.collapse_padding = True  # fits 80 columns
    for row in rows:
        table.add_row(*map(label_cell, row))
    return Group(Text(heading, "bold"), table, *map(label_cell, notes))


def as_plain_text(renderable: RenderableType) -> str:
    text = StringIO()
    Console(file=text, width=100, color_system=None, force_jupyter=False).print(renderable)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _overall(report: "Figures") -> Table:
    table = new_table(["Measure"], ["Value", "95% interval"])
    for name, value, interval in wording.figures(report):
        ends = "" if interval is None else f"{interval.low:.4f} to {interval.high:.4f}"
        table.add_row(name, f"{value:.4f}", ends)
    return table


def _classes(report: "Figures", max_classes: int | None) -> Table:
    shown = report.per_class
    if max_classes is not None and len(shown) > max_classes:
        shown = sorted(shown, key=lambda figures: -figures.support)[:max_classes]
    table = new_table(["Class"], ["Precision", "Recall", "F1", "Texts", "Predicted"])
    for one in shown:
        shares = (f"{share:.3f}" for share in (one.precision, one.recall, one.f1))
        table.add_row(label_cell(one.label), *shares, f"{one.support:,}", f"{one.predicted:,}")
    return table


def _coverage(shown: "list[ClassCoverage]", max_classes: int | None) -> Table:
    if max_classes is not None and len(shown) > max_classes:
        shown = sorted(shown, key=lambda figures: -figures.n_answers)[:max_classes]
    table = new_table(["Class"], ["Its texts answered", "Given to", "Precision"])
    for label, *shares, n_answers in shown:
        answered, precision = ("" if share is None else f"{share:.3f}" for share in shares)
        table.add_row(label_cell(label), answered, wording.counted(n_answers, "text"), precision)
    return table


def new_table(words: list[str], numbers: list[str]) -> Table:
    table = Table(box=_RULE_UNDER_HEAD, show_edge=False, pad_edge=False)
    for title in words:
        table.add_column(title, overflow="fold")
    for title in numbers:
        table.add_column(title, justify="right", no_wrap=True)
    return table


def label_cell(label: object) -> Text:
    return Text(wording.visible(label))
