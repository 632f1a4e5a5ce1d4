"""Prints how many times faster each feature is than its fastest peer, on each shape of input.

python -m sweep [--features REGEX] [--shapes REGEX]    # in benchmarks/
"""

import argparse
import re
import sys
import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from threadpoolctl import threadpool_limits

from fasttextcat._base.threads import thread_limit
from harness.forked import Cost, cost_of
from sweep import on_files, on_matrices, on_texts
from sweep.inputs import SHAPES, Feature, Inputs

FEATURES = on_texts.FEATURES | on_matrices.FEATURES | on_files.FEATURES
TARGET = 2
SECONDS = 0.05  # of further rounds, for a quick job
COLD_START = 0.15  # the seconds that a peer's first round may lose to imports and page faults


class Result(NamedTuple):
    ours: Cost
    ratio: float  # to the fastest peer
    is_bound: bool  # every peer was stopped at that ratio

    def __str__(self) -> str:
        if self.is_bound:
            return f">{self.ratio}"
        figure = f"{self.ratio:.0f}" if self.ratio >= 10 else f"{self.ratio:.1f}"
        return figure if self.ratio >= TARGET else f"**{figure}**"


def compare(feature: Feature, inputs: Inputs) -> Result:
    job, *peers = feature(inputs)
    ours = cost_of(job, SECONDS)
    enough = 5 if ours.seconds < 1 else TARGET
    patience = COLD_START + 1.2 * enough * ours.seconds * job.n_calls
    finished = filter(None, (cost_of(peer, SECONDS, patience) for peer in peers))
    ratios = [cost.seconds / ours.seconds for cost in finished]
    return Result(ours, min(ratios, default=enough), not ratios)


def table(results: dict[str, dict[str, Result]], shapes: list[str]) -> str:
    grows = {"Usual", "Tenfold"} <= set(shapes)
    header = ["Feature", *shapes, *(["Time", "Memory"] if grows else [])]
    rows = [header, ["---", *["---:"] * (len(header) - 1)]]
    for name, by_shape in results.items():
        rows.append([name, *(str(by_shape[shape]) for shape in shapes)])
        if grows:
            usual, tenfold = by_shape["Usual"].ours, by_shape["Tenfold"].ours
            rows[-1].append(f"{tenfold.seconds / usual.seconds:.1f}")
            memory = f"{usual.memory / 1e6:.0f}, {tenfold.memory / 1e6:.0f}"
            rows[-1].append("" if name.endswith("command") else memory)  # another process's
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
                result = by_shape[shape] = compare(FEATURES[name], inputs)
                print(f"{shape}: {name}: {result.ours}: {result}", file=sys.stderr)
    print(table(results, shapes))
    ratios = [result.ratio for by_shape in results.values() for result in by_shape.values()]
    n_under, n_slower = (sum(ratio < bar for ratio in ratios) for bar in (TARGET, 1))
    print(f"\nOf {len(ratios)} cells, {n_under} are under {TARGET}x (at most 20 should be),")
    print(f"and {n_slower} slower than the peer (none should be).")


main()
