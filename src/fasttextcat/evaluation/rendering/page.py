"""A report as one HTML page that loads nothing."""

import os
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np

from fasttextcat._base.arrays import Json
from fasttextcat._base.display import Block, Heading, Hint, Html, Table, visible
from fasttextcat._storage.atomic import atomic_write
from fasttextcat.decisions.highlight import legend
from fasttextcat.errors import needs_extra
from fasttextcat.evaluation.rendering import plots, sections, wording

with needs_extra("plot", "The HTML report"):
    import jinja2

if TYPE_CHECKING:
    from fasttextcat.evaluation.figures import Figures
    from fasttextcat.evaluation.records import Mistake

_GRID_CLASSES = 25
_N_CONFUSIONS = 15
_N_TERMS = 6


def save_page(
    report: "Figures",
    path: str | os.PathLike[str],
    change: Sequence[Block] = (),
    is_worse: bool = False,
) -> None:
    """`change` is a comparison with an older model, which goes first."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"visible": visible, "thousands": "{:,}".format}
    for kind in Heading, Hint, Html, Table:
        environment.tests[kind.__name__] = lambda block, kind=kind: isinstance(block, kind)
    template = (files(__package__) / "page.html").read_text("utf-8")
    script = template.partition("<script>")[2].partition("</script>")[0]
    page = environment.from_string(template).render(
        report=report,
        heading=wording.heading(report),
        origin=wording.origin(report),
        notes=wording.notes(report),
        change=change,
        is_worse=is_worse,
        sections=sections,
        automation=plots.automation(report),
        baseline=wording.baseline(report),
        legend=legend("the label named under the text"),
        figures=wording.figures(report),
        coverage=wording.coverage_summary(report),
        curves=_curves(report),
        reliability=report.reliability and plots.reliability(report.reliability),
        grid=_grid(report),
        confusions=sections.confusions(report, _N_CONFUSIONS),
        mistakes=[_shown(report, mistake) for mistake in report.mistakes],
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    with atomic_write(path) as file:
        file.write(page.encode())


def _curves(report: "Figures") -> Json | None:
    """Precision against recall: the mean, and the worst classes that have true texts."""
    if report.ranking is None:
        return None
    rankings = report.ranking.by_class
    curves = rankings.interpolated_precision()
    order = np.lexsort((-rankings.support, report.outcomes.counts.f_score(None)))
    worst = order[rankings.support[order] > 0][: len(plots.COLOURS)]
    named = zip(report.outcomes.classes[worst].tolist(), plots.COLOURS, strict=False)
    return {
        "image": plots.precision_recall(rankings.mean_over_classes(curves), curves[worst]),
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
    text, explained, terms = sections.quoted(report, mistake)
    name = wording.name_of(report, mistake)
    shown = {"name": name, "text": text, "explained": explained, "terms": terms[:_N_TERMS]}
    return mistake._asdict() | shown
