"""A report as one HTML page that loads nothing."""

import os
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np

from fasttextcat._base.arrays import Json
from fasttextcat._data.texts import shown
from fasttextcat._storage.atomic import atomic_write
from fasttextcat.errors import needs_extra
from fasttextcat.evaluation.rendering import plots, wording
from fasttextcat.evaluation.rendering.highlight import highlighted

with needs_extra("plot", "The HTML report"):
    import jinja2

if TYPE_CHECKING:
    from fasttextcat.evaluation.figures import Figures, Mistake

_GRID_CLASSES = 25
_N_CONFUSIONS = 15
_N_TERMS = 6


def save_page(report: "Figures", path: str | os.PathLike[str]) -> None:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"visible": wording.visible, "thousands": "{:,}".format}
    template = (files(__package__) / "page.html").read_text("utf-8")
    script = template.partition("<script>")[2].partition("</script>")[0]
    page = environment.from_string(template).render(
        report=report,
        heading=wording.heading(report),
        notes=wording.notes(report),
        figures=wording.figures(report),
        coverage=wording.coverage_summary(report),
        curves=_curves(report),
        reliability=report.reliability and plots.reliability(report.reliability),
        grid=_grid(report),
        confusions=report.confusions(_N_CONFUSIONS),
        mistakes=[_shown(report, mistake) for mistake in report.mistakes],
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    with atomic_write(path) as file:
        file.write(page.encode())


def _curves(report: "Figures") -> Json | None:
    """Precision against recall: the mean, and the largest classes."""
    if report.ranking is None:
        return None
    rankings = report.ranking.by_class
    curves = rankings.interpolated_precision()
    n_shown = min(len(plots.COLOURS), np.count_nonzero(rankings.support))
    largest = np.argsort(-rankings.support, kind="stable")[:n_shown]
    named = zip(report.outcomes.classes[largest].tolist(), plots.COLOURS, strict=False)
    return {
        "image": plots.precision_recall(rankings.mean_over_classes(curves), curves[largest]),
        "legend": [("mean of all classes", plots.INK), *named],
    }


def _grid(report: "Figures") -> list[Json]:
    """Rows of the confusion matrix: all of them, or those of the most confused pairs."""
    cells, counts = report.confusion_matrix, report.outcomes.counts
    shown = np.flatnonzero(counts.true + counts.predicted)
    if len(shown) > _GRID_CLASSES:
        pairs = np.c_[cells.true, cells.predicted][cells.true != cells.predicted]
        shown = np.sort(list(dict.fromkeys(pairs.ravel().tolist()))[:_GRID_CLASSES]).astype(int)
    inside = np.isin(cells.true, shown) & np.isin(cells.predicted, shown)
    grid = np.zeros((len(shown), len(shown)), int)
    rows, columns = (np.searchsorted(shown, side[inside]) for side in (cells.true, cells.predicted))
    grid[rows, columns] = cells.counts[inside]
    return [
        {"label": label, "counts": row, "support": support}
        for label, row, support in zip(
            cells.classes[shown].tolist(), grid.tolist(), counts.true[shown].tolist(), strict=True
        )
    ]


def _shown(report: "Figures", mistake: "Mistake") -> Json:
    """A mistake with its text, marked for the wrong label or else for a missed one."""
    text = report.quoted.get(mistake.row)
    missed = [x for x in mistake.true if x not in (*mistake.predicted, *report.unseen_labels)]
    label = next(iter(missed), None) if mistake.wrong is None else mistake.wrong
    terms = []
    if text and label is not None and report.explain is not None:
        terms = list(report.explain(text, label=label).terms)
    return mistake._asdict() | {
        "explained": label,
        "runs": None if text is None else highlighted(shown(text), terms),
        "terms": sorted(terms, key=lambda term: -abs(term.contribution))[:_N_TERMS],
    }
