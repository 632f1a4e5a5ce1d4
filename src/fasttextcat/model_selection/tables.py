"""The results of tuning and comparing as Rich tables."""

import math
from typing import TYPE_CHECKING

import numpy as np
from rich.console import Group, RenderableType
from rich.text import Text

from fasttextcat.evaluation.rendering.terminal import label_cell, new_table
from fasttextcat.evaluation.rendering.wording import counted, title_of, visible

if TYPE_CHECKING:
    from fasttextcat.model_selection.comparing import Comparison
    from fasttextcat.model_selection.tuning import Tuning


def trials_table(tuning: "Tuning") -> RenderableType:
    names = list(dict.fromkeys(name for trial in tuning.trials for name in trial.params))
    table = new_table(names, [title_of(tuning.scoring), "Spread over folds"])
    for params, score, fold_scores in tuning.trials:
        cells = (label_cell(repr(params[name]) if name in params else "") for name in names)
        figures = f"{score:.4f}", f"{np.std(fold_scores):.4f}"
        table.add_row(*cells, *(("no terms", "") if math.isnan(score) else figures))
    n_folds = len(tuning.trials[0].fold_scores)
    heading = f"{counted(len(tuning.trials), 'trial')} on {counted(n_folds, 'fold')}, best first"
    parts: list[RenderableType] = [Text(heading, "bold"), table]
    if tuning.untried or tuning.n_folds_skipped:
        left = counted(len(tuning.untried), "trial"), counted(tuning.n_folds_skipped, "fold")
        parts.append(Text(f"The time budget left out {left[0]} and {left[1]}."))
    return Group(*parts)


def comparison_table(comparison: "Comparison") -> RenderableType:
    head, *rows = comparison_cells(comparison)
    table = new_table(head[:1], head[1:])
    table.collapse_padding = True  # fits 80 columns
    for name, *figures in rows:
        table.add_row(label_cell(name), *figures)
    report = comparison.best.report
    folds = counted(len(report.fold_scores["accuracy"]), "fold")
    return Group(
        Text(f"{counted(report.n_texts, 'held-out text')} in {folds}", "bold"),
        table,
        Text("p is that of a paired test against the first row.", "dim"),
        *(Text(visible(f"Skipped {name}. {why}")) for name, why in comparison.skipped.items()),
    )


def comparison_cells(comparison: "Comparison") -> list[list[str]]:
    """The titles, and then a row for each result."""
    head = ["Learner", title_of(comparison.scoring), "95% interval", "p", "Fit s", "Texts/s", "MB"]
    return [head] + [
        [
            one.name,
            f"{one.score:.3f}",
            f"{one.interval.low:.3f}-{one.interval.high:.3f}",
            "" if (p_value := comparison.p_value(one)) is None else f"{p_value:.2f}",
            f"{one.fit_seconds:.2f}",
            f"{float(f'{one.texts_per_second:.2g}'):,.0f}",
            "" if one.size is None else f"{one.size / 1e6:,.2f}",
        ]
        for one in comparison.results
    ]
