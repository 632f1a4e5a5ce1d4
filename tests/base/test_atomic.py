import subprocess
import sys

from fasttextcat._storage import atomic
from fasttextcat._storage.atomic import atomic_write


def test_the_next_writer_clears_what_a_killed_one_left(tmp_path):
    script = """
import os, sys
from fasttextcat._storage.atomic import atomic_write
with atomic_write(sys.argv[1]):
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a"], check=True)
    assert [path.suffix for path in tmp_path.iterdir()] == [".partial"]
    with atomic_write(tmp_path / "a") as file:
        file.write(b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_living_writer_of_the_same_path_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(atomic, "_WRITE_BEHIND_BYTES", 2)
    with atomic_write(tmp_path / "a") as outer:
        outer.write(b"out")
        with atomic_write(tmp_path / "a") as inner:
            inner.write(b"inner")
        assert (tmp_path / "a").read_bytes() == b"inner"
        outer.write(b"er")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"outer"]
