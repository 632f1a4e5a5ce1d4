"""The options and fixtures of the benchmarks."""

import os
import sys
from pathlib import Path

# Libraries read these as they load, so they come before any other import.
for pool in ("OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA"):
    os.environ[f"{pool}_NUM_THREADS"] = "1"
HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))

import pytest  # noqa: E402
from threadpoolctl import threadpool_limits  # noqa: E402

from harness import data, table  # noqa: E402
from harness.rows import Row  # noqa: E402

LINES = pytest.StashKey[list[table.Line]]()


def pytest_addoption(parser):
    add = parser.getgroup("fasttextcat benchmarks").addoption
    add("--corpora", type=Path, metavar="FOLDER", help="also run on the real corpora in FOLDER")
    add("--lid", type=Path, metavar="FILE", help="also run fastText's lid.176.ftz, from FILE")
    add("--turbo", type=Path, metavar="FOLDER", help="where fasttext-turbo is installed")
    add("--big", action="store_true", help="also run the rows that take minutes or gigabytes")
    add("--scale", type=float, default=1.0, help="multiply every number of texts by this")
    add("--seconds", type=float, default=1.0, help="repeat a quick job for this long")
    add("--no-peers", action="store_true", help="measure only fasttextcat")
    add("--reuse-peers", action="store_true", help="take peers' figures from their last run")
    add("--prepare", action="store_true", help="fill the cache, and measure nothing")
    add("--markdown", type=Path, metavar="FILE", help="write the table as Markdown")
    add("--json", type=Path, metavar="FILE", help="write the table as JSON")
    add("--record", action="store_true", help="guard.py: record the ratios, and check none")


def pytest_configure(config):
    folder = config.option.corpora
    if config.rootpath != HERE and (folder or config.option.markdown or config.option.json):
        raise pytest.UsageError("Join a path to its option with '=', as in --markdown=FILE.")
    if folder and not folder.is_dir():
        raise pytest.UsageError(f"--corpora: {folder} is not a folder.")
    if config.option.scale <= 0:
        raise pytest.UsageError("--scale must be above 0.")
    config.stash[LINES] = []
    threadpool_limits(1)  # for a BLAS that a plugin has already loaded


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        name = item.callspec.params.get("corpus") if hasattr(item, "callspec") else None
        has_data = name is None or name in data.RECIPES or config.option.corpora
        return has_data and (config.option.big or not item.get_closest_marker("big"))

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.fixture
def corpus(request):
    """The corpus that `on` names."""
    (name, _, size), options = request.param.partition("/"), request.config.option
    if name in data.RECIPES:
        return data.synthetic(name, options.scale)
    if not (options.corpora / name).is_dir():
        pytest.skip(f"{options.corpora} has no {name}")
    whole = data.real(options.corpora / name, options.scale)
    return whole.sample(int(size), int(size)) if size else whole


@pytest.fixture
def row(request, benchmark):
    """Call it with the work and the data to start a row of the table."""

    def start(work, source, quality=None):
        return Row(work, source, quality, benchmark, request, request.config.stash[LINES])

    return start


def pytest_terminal_summary(terminalreporter, config):
    lines = config.stash[LINES]
    if not lines:
        return
    terminalreporter.write_line("\n" + table.as_text(lines))
    if config.option.markdown:
        config.option.markdown.write_text(table.as_markdown(lines), encoding="utf-8")
    if config.option.json:
        config.option.json.write_text(table.as_json(lines, config.option.scale), encoding="utf-8")
