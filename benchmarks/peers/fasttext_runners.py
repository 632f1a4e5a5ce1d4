"""The programs that run fastText's models. Each is timed in a process of its own.

fasttext-turbo takes fastText's module names, so the two cannot share one.
"""

import pickle
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from harness.cache import cached_file
from harness.jobs import Job, best_time
from harness.rows import MissingPeerError

LABEL = "__label__"
SUBWORDS = {"minn": 2, "maxn": 5, "bucket": 1_000_000, "lr": 0.8}
RUNNERS = ("fastText", "fasttext-new", "fasttext-turbo")


def trained(key: str, texts: Sequence[str], labels: Sequence[Any], **arguments: Any) -> Path:
    """The file of a model that fastText trained on the texts as they are."""
    import fasttext

    def train(path: Path) -> None:
        pairs = zip(labels, texts, strict=True)
        lines = (f"{LABEL}{label} {' '.join(text.split())}\n" for label, text in pairs)
        path.write_text("".join(lines), "utf-8")
        # With fewer threads, training often stops at a NaN.
        model = fasttext.train_supervised(str(path), thread=12, verbose=0, **arguments)
        model.save_model(str(path))

    return cached_file(f"{key}-{arguments}.bin", train)


@dataclass(frozen=True)
class _Timed(Job):
    """`run` gives the seconds and the result that a child process found."""

    def once(self) -> tuple[float, Any]:
        return self.run()


def job(runner: str, work: str, model: Path, texts: list[str], options: Any) -> Job:
    """`work` is "batch", "each" or "load"."""
    folder = options.turbo if runner == "fasttext-turbo" else None
    module = "fasttext_new" if runner == "fasttext-new" else "fasttext"
    if runner == "fasttext-turbo" and not (folder and (folder / module).is_dir()):
        raise MissingPeerError("give its folder with --turbo")
    if not folder and not find_spec(module):
        raise MissingPeerError(f"no module named {module}")

    @cache
    def run() -> tuple[float, Any]:
        task = folder and folder.resolve(), module, work, model.resolve(), texts, options.seconds
        command, home = [sys.executable, "-m", __spec__.name], Path(__file__).parents[1]
        return pickle.loads(subprocess.check_output(command, input=pickle.dumps(task), cwd=home))

    return _Timed(run, lambda labels: [label.removeprefix(LABEL) for label in labels])


def _time(
    folder: Path | None, module: str, work: str, path: Path, texts: list[str], seconds: float
) -> tuple[float, Any]:
    """Batches go to the native method, without the wrapper's copy of each text."""
    if folder:
        sys.path.insert(0, str(folder))
    load = import_module(module).load_model
    if work == "load":
        return best_time(Job(lambda: load(str(path))), seconds)[0], None
    model, lines = load(str(path)), [text.replace("\n", " ") for text in texts]
    if work == "each":
        predict = model.predict
        each = Job(lambda: [predict(line) for line in lines], n_calls=len(lines))
        return best_time(each, seconds)[0], None
    if module == "fasttext_new":
        batch = Job(lambda: model.f.predict_batch(lines, 1, 0.0, 1, "strict"))
    else:
        lines = [line + "\n" for line in lines]
        batch = Job(lambda: model.f.multilinePredict(lines, 1, 0.0, "strict"))
    elapsed, result = best_time(batch, seconds)
    return elapsed, [best[0] for best in result[0]]


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(_time(*pickle.load(sys.stdin.buffer))))
