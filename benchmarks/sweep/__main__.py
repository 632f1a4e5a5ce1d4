"""Prints how many times faster each feature is than its fastest peer, on each shape of input.

python -m sweep [--features REGEX] [--shapes REGEX]    # in benchmarks/
"""

import argparse
import re
import sys
import tempfile
import warnings
from pathlib import Path

import pyarrow as pa
from threadpoolctl import threadpool_limits

from fasttextcat._base.threads import thread_limit
from harness.forked import Cost, cost_of
from sweep import on_files, on_matrices, on_texts
from sweep.inputs import SHAPES, Feature, Inputs

FEATURES = on_texts.FEATURES | on_matrices.FEATURES | on_files.FEATURES
TARGET = 2
ENOUGH = 5  # a peer is stopped once it has taken this many times longer
SECONDS = 0.05  # of further rounds, for a quick job
COLD_START = 0.15  # the seconds that a peer's first round may lose to imports and page faults


def compare(feature: Feature, inputs: Inputs) -> tuple[Cost, float | None]:
    """Our cost, and the ratio to the fastest peer, which is None if all were stopped."""
    job, *peers = feature(inputs)
    ours = cost_of(job, SECONDS)
    patience = COLD_START + 1.2 * ENOUGH * ours.seconds * job.n_calls
    finished = filter(None, (cost_of(peer, SECONDS, patience) for peer in peers))
    return ours, min((cost.seconds / ours.seconds for cost in finished), default=None)


def cell(ratio: float | None) -> str:
    if ratio is None:
        return f">{ENOUGH}"
    figure = f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}"
    return figure if ratio >= TARGET else f"**{figure}**"


def table(results: dict[str, dict[str, tuple[Cost, float | None]]], shapes: list[str]) -> str:
    grows = {"Usual", "Tenfold"} <= set(shapes)
    header = ["Feature", *shapes, *(["Time grows", "Tenfold memory"] if grows else [])]
    rows = [header, ["---", *["---:"] * (len(header) - 1)]]
    for name, by_shape in results.items():
        rows.append([name, *(cell(by_shape[shape][1]) for shape in shapes)])
        if grows:
            usual, tenfold = by_shape["Usual"][0], by_shape["Tenfold"][0]
            rows[-1] += [
                f"{tenfold.seconds / usual.seconds:.1f}x",
                f"{tenfold.memory / 1e6:.0f} MB",
            ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--features", default="", metavar="REGEX")
    parser.add_argument("--shapes", default="", metavar="REGEX")
    options = parser.parse_args()
    shapes = [shape for shape in SHAPES if re.search(options.shapes, shape)]
    results = {name: {} for name in FEATURES if re.search(options.features, name)}
    warnings.simplefilter("ignore")
    pa.set_cpu_count(1)
    with threadpool_limits(1), thread_limit(1), tempfile.TemporaryDirectory() as folder:
        for shape in shapes:
            inputs = Inputs(shape, Path(folder))
            for name, by_shape in results.items():
                ours, ratio = by_shape[shape] = compare(FEATURES[name], inputs)
                figures = f"{1e3 * ours.seconds:.3f} ms, {ours.memory / 1e6:.0f} MB, {cell(ratio)}"
                print(f"{shape}: {name}: {figures}", file=sys.stderr)
    print(table(results, shapes))


main()
