"""The page's plots, as data addresses. No label enters a plot: the page writes the legends."""

from base64 import b64encode
from io import BytesIO

import numpy as np

from fasttextcat._base.arrays import Doubles
from fasttextcat.errors import needs_extra
from fasttextcat.evaluation.automation import PRECISIONS
from fasttextcat.evaluation.figures import Figures, ranked_answers, share_interval
from fasttextcat.metrics.ranks import RECALL_LEVELS
from fasttextcat.metrics.scores import Reliability

with needs_extra("plot", "The HTML report"):
    from matplotlib import rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
INK = "#1c2430"


def automation(report: Figures) -> str | None:
    """The share answered at each precision: as measured, and as the table promises it."""
    if (answers := ranked_answers(report)) is None:
        return None
    levels, share = report.automation, "Labels kept" if report.multilabel else "Texts answered"
    figure, axes = _unit_square("Precision", share)
    precisions = np.linspace(min(PRECISIONS[0] - 0.02, report.micro_precision), 1, 321)
    shares = answers.measured_shares(precisions)
    axes.plot(precisions, shares, color=INK, linewidth=2.2, label="as measured")
    sure = [one.precision for one in levels], [one.share for one in levels]
    axes.plot(*sure, "o", color=COLOURS[0], markersize=7, label="with 90% confidence")
    axes.set_xlim(precisions[0], 1.005)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _address(figure)


def precision_recall(mean: Doubles, by_class: Doubles) -> str:
    """The mean curve, over one curve for each of the first COLOURS."""
    figure, axes = _unit_square("Recall", "Interpolated precision")
    for curve, colour in zip(by_class, COLOURS, strict=False):
        axes.plot(RECALL_LEVELS, curve, color=colour, linewidth=1.2)
    axes.plot(RECALL_LEVELS, mean, "o-", color=INK, linewidth=2.2, markersize=4)
    return _address(figure)


def reliability(bins: Reliability) -> str:
    figure, axes = _unit_square("Probability of the top label", "Share that is right")
    axes.plot([0, 1], [0, 1], "--", color="#98a2b0", linewidth=1)
    ends = share_interval(bins.accuracy * bins.sizes, bins.sizes)
    axes.vlines(bins.confidence, *ends.T, color=COLOURS[0], linewidth=1.5)
    axes.plot(bins.confidence, bins.accuracy, "o-", color=INK, linewidth=2.2, markersize=4)
    return _address(figure)


def _unit_square(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5, 3.7), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.grid(color="#e6e9ee")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _address(figure: Figure) -> str:
    image = BytesIO()
    with rc_context({"svg.hashsalt": "fasttextcat"}):  # the same report gives the same bytes
        figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(image.getvalue()).decode()
