"""Runs the fuzz target that the command line names."""

import sys
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import atheris

Target = tuple[Callable[[bytes], Any], Sequence[bytes]]  # a check, and its first inputs


def fuzz(targets: Mapping[str, Target]) -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(f"Name a target: {', '.join(targets)}.")
    target, seeds = targets[sys.argv[1]]
    arguments = sys.argv[2:]
    scratch = tempfile.TemporaryDirectory()
    if all(argument.startswith("-") for argument in arguments):
        arguments.append(scratch.name)
        for number, seed in enumerate(seeds):
            Path(arguments[-1], str(number)).write_bytes(seed)
    warnings.simplefilter("ignore")
    # A bounds check that fails in a kernel that cannot raise is a finding too.
    unraised: list[Any] = []
    sys.unraisablehook = unraised.append

    @atheris.instrument_func
    def run(data: bytes) -> None:
        target(data)
        assert not unraised, (unraised[0].object, unraised[0].exc_value)

    longest = max(256, *map(len, seeds))
    options = "-timeout=20", "-len_control=0", f"-max_len={longest}", "-detect_leaks=0"
    atheris.Setup([sys.argv[0], *options, *arguments], run)
    atheris.Fuzz()
