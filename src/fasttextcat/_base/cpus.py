"""How many CPUs this process may keep busy."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath


def usable_cpus() -> int:
    """The CPUs that the system grants, or PYTHON_CPU_COUNT, and at most OMP_NUM_THREADS.

    joblib, Dask and Ray set the last in their workers, so that each takes only its share.
    """
    count = _count_in("PYTHON_CPU_COUNT") or _granted_cpus()
    return min(count, _count_in("OMP_NUM_THREADS") or count)


def _count_in(variable: str) -> int | None:
    first = os.environ.get(variable, "").partition(",")[0].strip()  # OpenMP takes a list
    return int(first) if first.isdecimal() else None


def _granted_cpus() -> int:
    if hasattr(os, "process_cpu_count"):  # from Python 3.13; it follows -X cpu_count
        count = os.process_cpu_count() or 1
    elif hasattr(os, "sched_getaffinity"):
        count = len(os.sched_getaffinity(0))
    else:
        count = os.cpu_count() or 1
    return min(count, cgroup_quota() or count)


@cache
def cgroup_quota(root: Path = Path("/")) -> int | None:
    """The tightest quota on this process's control groups, as `docker --cpus` sets, rounded up."""
    quotas = []
    for folder in _cgroup_folders(root):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:  # versions 2 and 1
            with suppress(OSError, ValueError):  # no quota is "max" or -1
                quota, period = (int(x) for n in names for x in (folder / n).read_bytes().split())
                if quota > 0 and period > 0:
                    quotas.append(math.ceil(quota / period))
    return min(quotas, default=None)


def _cgroup_folders(root: Path) -> Iterator[Path]:
    """With their ancestors, whose quotas bind too. A container may see its own as the topmost."""
    with suppress(OSError, ValueError):
        for line in os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                own, mount = PurePosixPath(name.lstrip("/")), root / "sys/fs/cgroup"
                yield from (mount / ("cpu" if controllers else "") / x for x in [own, *own.parents])
