"""A report in words, the same for the terminal, the notebook and the page."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fasttextcat._base.display import counted

if TYPE_CHECKING:
    from fasttextcat.decisions.record import HeldOutScore
    from fasttextcat.evaluation.figures import Figures
    from fasttextcat.evaluation.records import Mistake
    from fasttextcat.metrics.resampling import Interval


class Figure(NamedTuple):
    name: str
    value: float
    interval: "Interval"


def some_of(labels: Sequence[object]) -> str:
    return ", ".join(repr(label)[:60] for label in labels[:5]) + ", ..." * (len(labels) > 5)


def model_summary(learner: str, n_texts: int | None) -> str:
    return learner + (f", trained on {counted(n_texts, 'text')}" if n_texts else "")


def origin(report: "Figures") -> dict[str, str]:
    """What was measured, on what, and when, as far as that is known."""
    facts = {"Model": report.model_name, "Data": report.data_name, "Date": report.date}
    return {name: str(value) for name, value in facts.items() if value}


def name_of(report: "Figures", mistake: "Mistake") -> str:
    own_id = (report.mistake_ids or {}).get(mistake.row)
    return f"row {mistake.row}" if own_id is None else f"id {own_id}"


def baseline(report: "Figures") -> str:
    labels, _, value = report.baseline
    measure = "a micro F1" if report.multilabel else "an accuracy"
    answer = some_of(labels) or "nothing"
    return f"Baseline: always answering {answer} would give {measure} of {value:.4f}."


def title_of(measure: str) -> str:
    return measure.replace("_", " ").capitalize().replace("f1", "F1")


def heading(report: "Figures") -> str:
    kind = ", multi-label" if report.multilabel else ""
    return f"{counted(report.n_texts, 'text')}, {counted(len(report.per_class), 'class')}{kind}"


def figures(report: "Figures") -> list[Figure]:
    """The overall figures, less those that only repeat accuracy or must be 1."""
    names = ["macro_f1", "macro_precision", "macro_recall"]
    micro = ["micro_f1", "micro_precision", "micro_recall"]
    if report.multilabel:
        names = [*micro, *names, "accuracy"]
    else:
        names = [
            "accuracy",
            *(micro if report.micro_precision != report.micro_recall else []),
            *names,
        ]
    titles = {name: title_of(name) for name in names}
    if report.multilabel:
        titles["accuracy"] = "Exact match"
    return [Figure(titles[name], getattr(report, name), report.intervals[name]) for name in names]


def others(report: "Figures") -> list[tuple[str, float, str]]:
    """The less usual measures, each with its value and its meaning."""
    if report.multilabel:
        top = [
            (f"Precision at {k}", value, f"The share of true labels among each text's top {k}.")
            for k, value in report.precision_at.items()
        ]
    else:
        top = [
            (f"Top-{k} accuracy", value, f"How often the true class is among the top {k}.")
            for k, value in report.recall_at.items()
            if 1 < k < len(report.per_class)
        ]
    found = [
        (
            "Hierarchical F1",
            report.hierarchical_f1,
            "Micro F1 over the labels and their ancestors, so a near miss earns a part.",
        ),
        *top,
        (
            "Calibration error",
            report.calibration_error,
            "The mean gap between the top label's probability and how often it is right.",
        ),
        (
            "Break-even",
            report.break_even,
            "Precision where it equals recall: each class takes as many of its top-scored texts "
            "as it has true ones.",
        ),
        (
            "11-point precision",
            report.eleven_point_precision,
            "Each class's best precision at a recall of at least 0, 0.1, ... 1, averaged over "
            "those 11 levels and the classes.",
        ),
    ]
    return [(name, value, meaning) for name, value, meaning in found if value is not None]


def notes(report: "Figures") -> list[str]:
    """What was done with unlabelled texts and with labels that the model lacks."""
    lines = []
    if number := report.unlabelled["counted"]:
        lines.append(f"Counted {counted(number, 'unlabelled text')}: any label given is wrong.")
    if number := report.unlabelled["skipped"]:
        lines.append(f"Skipped {counted(number, 'unlabelled text')}.")
    if unseen := report.unseen_labels:
        lines.append(
            f"The model never saw {counted(len(unseen), 'test label')}, counted as missed: "
            f"{some_of(unseen)}{'' if len(unseen) > 5 else '.'}"
        )
    return lines


def coverage_summary(report: "Figures", model: str = "model") -> str | None:
    if (coverage := report.coverage) is None:
        return None
    least = coverage.min_probability
    rule = "for each class" if isinstance(least, Mapping) else f"of {least:.4g}"
    share = f"{coverage.n_answered:,} of {counted(report.n_texts, 'text')}"
    precision = (
        "" if coverage.precision is None else f", with a precision of {coverage.precision:.4f}"
    )
    share += f" ({coverage.share_answered:.1%})"
    return f"With a minimum probability {rule}, the {model} answers {share}{precision}."


def held_out_summary(score: "HeldOutScore", multilabel: bool) -> str:
    return (
        f"{'micro F1' if multilabel else 'accuracy'} {score.value:.3f} "
        f"(95% interval {score.low:.3f} to {score.high:.3f}, on {counted(score.n_texts, 'text')})"
    )
