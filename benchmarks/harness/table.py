"""The table of ratios, as text, Markdown and JSON."""

import json
import os
import platform
from dataclasses import asdict, dataclass
from importlib import metadata

HEADER = ("Work", "Data", "Ours", "Peer", "Theirs", "Ratio", "Target", "Met", "Ours vs theirs")
_RIGHT_ALIGNED = {"Ours", "Theirs", "Ratio", "Target"}
_UNITS = {
    "%": [(0.01, "%")],
    "s": ((1, "s"), (1e-3, "ms"), (1e-6, "us")),
    "B": ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")),
}


@dataclass(frozen=True)
class Line:
    row: str
    work: str
    data: str
    unit: str = "s"
    ours: float | None = None
    peer: str = ""
    theirs: float | None = None
    reused: bool = False
    ratio: float | None = None
    targets: tuple[float, ...] = ()
    limit: float | None = None
    met: tuple[bool, ...] = ()
    quality: str = ""
    style: str = ""
    our_quality: list[float] | None = None
    their_quality: list[float] | None = None
    quality_holds: bool = True


def as_text(lines: list[Line]) -> str:
    rows = [HEADER, *_cells(lines)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = [str.rjust if name in _RIGHT_ALIGNED else str.ljust for name in HEADER]
    padded = (
        "  ".join(align(cell, size) for align, cell, size in zip(aligns, row, widths, strict=True))
        for row in rows
    )
    return "\n".join([*map(str.rstrip, padded), "", _summary(lines)])


def as_markdown(lines: list[Line]) -> str:
    rule = ["---:" if name in _RIGHT_ALIGNED else "---" for name in HEADER]
    rows = (f"| {' | '.join(row)} |" for row in [HEADER, rule, *_cells(lines)])
    return "\n".join([*rows, "", _summary(lines), ""])


def as_json(lines: list[Line], scale: float) -> str:
    versions = {package.name: package.version for package in metadata.distributions()}
    machine = {"platform": platform.platform(), "cpus": os.cpu_count()}
    run = {"scale": scale, "python": platform.python_version(), **machine, "packages": versions}
    return json.dumps({"lines": [asdict(line) for line in lines], **run}, indent=1) + "\n"


def _cells(lines: list[Line]) -> list[tuple[str, ...]]:
    rows, above = [], None
    for line in lines:
        ours = (line.work, line.data, _amount(line.ours, line.unit))
        target = ", ".join(f"{target:g}x" for target in line.targets)
        rows.append(
            (
                *(("", "", "") if (line.row, ours) == above else ours),
                line.peer,
                _amount(line.theirs, line.unit) + ("*" if line.reused else ""),
                "" if line.ratio is None else f"{_three_digits(line.ratio)}x",
                target if line.limit is None else f"<= {_amount(line.limit, line.unit)}",
                ", ".join("yes" if met else "NO" for met in line.met),
                _quality(line),
            )
        )
        above = (line.row, ours)
    return rows


def _amount(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    size, name = next((step for step in _UNITS[unit] if value >= step[0]), _UNITS[unit][-1])
    return f"{_three_digits(value / size)} {name}"


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _quality(line: Line) -> str:
    if line.our_quality is None or (line.peer and line.their_quality is None):
        return ""
    sides = filter(None, (line.our_quality, line.their_quality))
    figures = " vs ".join("/".join(format(x, line.style) for x in side) for side in sides)
    return f"{line.quality} {figures}" + ("" if line.quality_holds else " (falls short)")


def _summary(lines: list[Line]) -> str:
    verdicts = [met for line in lines for met in line.met]
    summary = f"{sum(verdicts)} of {len(verdicts)} targets met." if verdicts else ""
    if any(line.reused for line in lines):
        summary += " * marks a figure from an earlier run."
    return summary.strip()
