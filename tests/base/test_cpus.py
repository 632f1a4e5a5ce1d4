"""The default number of threads follows what the process has been granted."""

import os

import pytest
from joblib import Parallel, delayed, parallel_config

from fasttextcat._base import cpus, threads


@pytest.fixture
def many_cpus(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64, raising=False)
    monkeypatch.setattr(cpus, "cgroup_quota", lambda: None)
    for name in "OMP_NUM_THREADS", "PYTHON_CPU_COUNT":
        monkeypatch.delenv(name, raising=False)


@pytest.mark.usefixtures("many_cpus")
@pytest.mark.parametrize(
    ("quota", "variables", "expected"),
    [
        (None, {}, 64),
        (4, {}, 4),
        (100, {}, 64),
        (None, {"OMP_NUM_THREADS": "3"}, 3),
        (None, {"OMP_NUM_THREADS": " 5,2"}, 5),
        (4, {"OMP_NUM_THREADS": "16"}, 4),
        (4, {"PYTHON_CPU_COUNT": "6"}, 6),
        (None, {"PYTHON_CPU_COUNT": "6", "OMP_NUM_THREADS": "2"}, 2),
        (None, {"PYTHON_CPU_COUNT": "default", "OMP_NUM_THREADS": ""}, 64),
        (None, {"PYTHON_CPU_COUNT": "-1", "OMP_NUM_THREADS": "0"}, 64),
    ],
)
def test_limits_bind_the_default_but_not_a_given_count(monkeypatch, quota, variables, expected):
    monkeypatch.setattr(cpus, "cgroup_quota", lambda: quota)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    for n_jobs, count in (None, expected), (-1, expected), (7, 7):
        with threads.thread_limit(n_jobs):
            assert threads.thread_count() == count


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "1000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/a/b", {"a/b/cpu.max": "800 100", "a/cpu.max": "300 100", "c/cpu.max": "1 1"}, 3),
        ("1:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"}, 4),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, None),
        ("1:cpuset:/", {"cpu/cpu.cfs_quota_us": "1", "cpu/cpu.cfs_period_us": "1"}, None),
        ("", {}, None),
    ],
)
def test_the_tightest_quota_of_either_cgroup_version_is_found(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpus.cgroup_quota(tmp_path) == expected


def test_the_workers_of_a_parallel_search_take_their_share():
    with parallel_config("loky", inner_max_num_threads=1):
        assert Parallel(n_jobs=2)([delayed(threads.thread_count)()]) == [1]
