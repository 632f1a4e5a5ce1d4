"""A report in words, the same for the terminal and the page."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from fasttextcat.decisions.record import HeldOutScore
    from fasttextcat.evaluation.figures import Figures
    from fasttextcat.metrics.resampling import Interval

# Control characters, line separators, overrides of direction and lone surrogates.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Figure(NamedTuple):
    name: str
    value: float
    interval: "Interval | None"


def visible(label: object, keep: str = "") -> str:
    """The label with an escape in place of each character that would act and not show."""
    return _ACTIVE.sub(lambda c: c[0] if c[0] in keep else ascii(c[0])[1:-1], str(label))


def counted(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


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
        top = {f"Precision at {k}": value for k, value in report.precision_at.items()}
    else:
        n_classes = len(report.per_class)
        top = {f"Top-{k} accuracy": v for k, v in report.recall_at.items() if 1 < k < n_classes}
    others = {
        "Hierarchical F1": report.hierarchical_f1,
        **top,
        "Break-even": report.break_even,
        "11-point precision": report.eleven_point_precision,
        "Calibration error": report.calibration_error,
    }
    return [Figure(titles[n], getattr(report, n), report.intervals[n]) for n in names] + [
        Figure(name, value, None) for name, value in others.items() if value is not None
    ]


def notes(report: "Figures") -> list[str]:
    """What was done with unlabelled texts and with labels that the model lacks."""
    lines = []
    if number := report.unlabelled["counted"]:
        lines.append(f"Counted {counted(number, 'unlabelled text')}: any label given is wrong.")
    if number := report.unlabelled["skipped"]:
        lines.append(f"Skipped {counted(number, 'unlabelled text')}.")
    if unseen := report.unseen_labels:
        examples = ", ".join(repr(label)[:60] for label in unseen[:5])
        lines.append(
            f"The model never saw {counted(len(unseen), 'test label')}, counted as missed: "
            f"{examples}{', ...' if len(unseen) > 5 else '.'}"
        )
    return lines


def coverage_summary(report: "Figures") -> str | None:
    if (coverage := report.coverage) is None:
        return None
    least = coverage.min_probability
    rule = "for each class" if isinstance(least, Mapping) else f"of {least:.4g}"
    share = f"{coverage.n_answered:,} of {counted(report.n_texts, 'text')}"
    precision = (
        "" if coverage.precision is None else f", with a precision of {coverage.precision:.4f}"
    )
    share += f" ({coverage.share_answered:.1%})"
    return f"With a minimum probability {rule}, the model answers {share}{precision}."


def held_out_summary(score: "HeldOutScore", multilabel: bool) -> str:
    return (
        f"{'micro F1' if multilabel else 'accuracy'} {score.value:.3f} "
        f"(95% interval {score.low:.3f} to {score.high:.3f}, on {counted(score.n_texts, 'text')})"
    )
