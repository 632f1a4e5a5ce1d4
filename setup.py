"""Builds each Cython kernel for the baseline CPU and, on x86-64, again for AVX2."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CORE = Path("src/fasttextcat/_core")
PRIMITIVES = CORE / "runtime" / "primitives.h"
PACKAGE = "fasttextcat._core"
SHARED = f"{PACKAGE}._cython"  # Cython's own support code, compiled once for all kernels
BASELINE_ONLY = {f"{PACKAGE}.cpu", SHARED}

# No fused multiply-add and no fast-math, so that every build gives the same answers.
if sys.platform == "win32":
    FLAGS, AVX2_FLAGS = ["/O2", "/fp:precise"], ["/arch:AVX2"]
else:
    FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing"]
    AVX2_FLAGS = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]

DIRECTIVES = {
    "language_level": 3,
    "auto_pickle": False,
    "boundscheck": False,
    "cdivision": True,
    "initializedcheck": False,
    "wraparound": False,
}

# The checked build of tools/sanitize.sh, for one instruction set. Any finding stops the program.
SANITIZE = os.environ.get("FASTTEXTCAT_SANITIZE")
if SANITIZE:
    FLAGS += AVX2_FLAGS if SANITIZE == "avx2" else []
    FLAGS += ["-O1", "-g1", "-fno-wrapv", "-fsanitize=address,undefined"]
    FLAGS += ["-fno-sanitize-recover=all"]
    DIRECTIVES |= {"boundscheck": True, "initializedcheck": True}


def extension(name: str, source: Path, flags: list[str]) -> Extension:
    return Extension(
        name,
        [source.as_posix()],
        include_dirs=[PRIMITIVES.parent.as_posix()],
        depends=[PRIMITIVES.as_posix()],
        extra_compile_args=flags,
    )


def avx2_twin(baseline: Extension) -> Extension:
    """The same C under another file name, since object files are named after their sources."""
    generated = Path(baseline.sources[0])
    twin = generated.with_name(f"{generated.stem}_avx2.c")
    if not twin.exists() or twin.stat().st_mtime < generated.stat().st_mtime:
        twin.write_text(f'#include "{generated.name}"\n')
    name = f"{baseline.name.rpartition('.')[0]}.avx2.{generated.stem}"
    Path("src", *name.split(".")[:-1]).mkdir(exist_ok=True)  # a build in place needs the folder
    return extension(name, twin, FLAGS + AVX2_FLAGS)


def extensions() -> list[Extension]:
    kernels = [
        extension(".".join(source.with_suffix("").parts[1:]), source, FLAGS)
        for source in sorted(CORE.rglob("*.pyx"))
    ]
    built: list[Extension] = cythonize(
        [*kernels, extension(SHARED, CORE / "_cython.c", FLAGS)],
        build_dir="build",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED,
    )
    # The target, not this machine: a universal2 or 32-bit build cannot take the AVX2 flags.
    if sysconfig.get_platform().endswith(("x86_64", "amd64")) and not SANITIZE:
        built += [avx2_twin(kernel) for kernel in built if kernel.name not in BASELINE_ONLY]
    return built


# MSVC would write the import libraries of a kernel and of its twin to one file at once.
N_JOBS = 1 if sys.platform == "win32" else os.cpu_count()

setup(ext_modules=extensions(), options={"build_ext": {"parallel": N_JOBS}})
