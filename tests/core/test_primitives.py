"""Each form of each CPU primitive against plain C."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from fasttextcat._core.cpu import has_avx2

CHECKS = Path(__file__).with_name("primitives_check.c")
CORE = Path(__file__).parents[2] / "src" / "fasttextcat" / "_core" / "runtime"
AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]
MACHINE = platform.machine().lower()


def run_checks(folder, compiler, flags, emulator=()):
    """The form in use, whether it saw AVX2, and the primitives that differ from plain C."""
    for tool in (compiler, *emulator):
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")
    program = folder / "check"
    common = ["-O2", "-Wall", "-Werror", "-ffp-contract=off", f"-I{CORE}"]
    subprocess.run([compiler, *common, *flags, CHECKS, "-o", program, "-lm"], check=True)
    form, saw_avx2, *wrong = subprocess.check_output([*emulator, program], text=True).split()
    return form, saw_avx2 == "1", set(wrong)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("form", "flags", "runs_here"),
    [
        ("portable", ["-DFTC_PORTABLE"], True),
        ("sse2", [], MACHINE == "x86_64"),
        ("avx2", AVX2, has_avx2()),
        ("neon", [], MACHINE in ("aarch64", "arm64")),
    ],
)
def test_native_forms_equal_plain_c(tmp_path, compiler, form, flags, runs_here):
    if not runs_here:
        pytest.skip(f"this CPU has no {form}")
    assert run_checks(tmp_path, compiler, flags) == (form, has_avx2(), set())


@pytest.mark.parametrize(("form", "flags"), [("neon", []), ("portable", ["-DFTC_PORTABLE"])])
def test_emulated_arm_forms_equal_plain_c(tmp_path, form, flags):
    found = run_checks(tmp_path, "aarch64-linux-gnu-gcc", [*flags, "-static"], ["qemu-aarch64"])
    assert found == (form, False, set())


@pytest.mark.skipif(platform.system() != "Linux", reason="reads /proc/cpuinfo")
def test_avx2_is_detected_as_the_system_reports_it():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    assert has_avx2() == (flags >= {"avx2", "bmi1", "bmi2", "popcnt"})


def test_every_primitive_is_checked():
    header = (CORE / "primitives.h").read_text()
    names = re.findall(r"^(?:static inline \w+ |LANEWISE\()(\w+)", header, re.MULTILINE)
    assert names
    assert set(names) <= set(re.findall(r"\w+", CHECKS.read_text()))
