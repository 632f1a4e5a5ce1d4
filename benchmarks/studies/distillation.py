"""`distill` from a few labels a class, beside the default model and its teacher with a head.

python benchmarks/studies/distillation.py CORPORA [--names A B] [--labels 2 8] [--speed] [--setfit]

The other training texts are the pool. Labels 0 means class names alone, and "all" labels every
text, so that only the encoder's own head can gain. Vectors are cached between runs.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from ecoc import print_header, print_row
from sklearn.linear_model import LogisticRegression

import fasttextcat as ftc
from fasttextcat.distillation.teacher import Teacher, as_phrase

sys.path.append(str(Path(__file__).parents[1]))
from harness.cache import cached

# The most training and test texts of each corpus. Long texts take the encoder minutes.
SIZES = {
    "clinc150": (15_000, 4500),
    "trec": (6000, 500),
    "ohsumed_single": (3400, 1000),
    "20newsgroups": (4000, 1000),
    "thucnews_titles": (6000, 2000),
    "sib200_hindi": (800, 300),
}
OTHER_SIZES, N_DRAWS = (4000, 1000), 3


class Study:
    def __init__(self, folder: Path) -> None:
        self.name, sizes = folder.name, SIZES.get(folder.name, OTHER_SIZES)
        self.texts, self.labels = sample(folder / "train.jsonl.gz", sizes[0])
        self.tests, self.truth = sample(folder / "test.jsonl.gz", sizes[1])
        self.classes = np.unique(self.labels).tolist()
        self.teacher = Teacher.of(None, self.texts)
        self._vectors = {}
        for texts in self.texts, self.tests, list(map(as_phrase, self.classes)):
            key = f"{self.name}-{len(texts)}-{self.teacher.name}"
            vectors = cached(key, lambda texts=texts: self.teacher(texts))
            self._vectors |= dict(zip(texts, vectors, strict=True))

    def encode(self, texts: list[str]) -> np.ndarray:
        return np.array([self._vectors[text] for text in texts])

    def draw(self, n_labels: int, seed: int) -> tuple[list[str], list[str], list[str | None]]:
        """The labelled texts, their labels, and a label or None for every training text."""
        rng = np.random.default_rng(seed)
        by_class = (rng.permutation(np.flatnonzero(self.labels == x)) for x in self.classes)
        rows = np.concatenate([own[:n_labels] for own in by_class])
        some = np.full(len(self.texts), None)
        some[rows] = self.labels[rows].tolist()
        return [self.texts[row] for row in rows], self.labels[rows].tolist(), some.tolist()

    def figures(self, n_labels: int, seed: int) -> list[float]:
        texts, labels, some = self.draw(n_labels, seed)
        model = ftc.distill(self.texts, some, self.classes, self.encode)
        alone = head = np.nan
        if labels:
            alone = ftc.TextClassifier().fit(texts, labels).score(self.tests, self.truth)
            logistic = LogisticRegression(C=10, max_iter=1000).fit(self.encode(texts), labels)
            head = logistic.score(self.encode(self.tests), self.truth)
        ours, sure = model.score(self.tests, self.truth), model.top_k(self.tests, 1)[1].mean()
        return [alone, head, ours, ours - alone, ours - head, sure - ours]


def sample(path: Path, size: int) -> tuple[list[str], np.ndarray]:
    data = ftc.read(path)
    rows = np.random.default_rng(0).permutation(len(data))[:size]
    return list(data.texts[rows]), np.array(data.labels)[rows]


def print_accuracy(studies: list[Study], amount: str) -> None:
    n_labels, n_draws = (10**9, 1) if amount == "all" else (int(amount), N_DRAWS)
    titles = "Labels alone", "Encoder and head", "distill", "Over the labels", "Over the head"
    print_header(f"{amount} labels a class", *titles, "Mean probability less accuracy")
    table = []
    for study in studies:
        draws = [study.figures(n_labels, seed) for seed in range(n_draws if n_labels else 1)]
        table.append(100 * np.mean(draws, axis=0))
        print_row(study.name, *(f"{figure:.1f}" for figure in table[-1]))
    print_row("Mean", *(f"{figure:.1f}" for figure in np.mean(table, axis=0)))


def seconds_of(call, *arguments, **keywords) -> float:
    start = time.perf_counter()
    call(*arguments, **keywords)
    return time.perf_counter() - start


def print_speed(studies: list[Study]) -> None:
    """Both sides use every CPU. Encoding the pool is estimated from a sample of its texts."""
    print_header("Corpus", "Encoder, texts/s", "Scoring, times that", "Time beyond encoding")
    for study in studies:
        teacher, some = Teacher(study.teacher.name), study.draw(8, 0)[2]
        teacher(["a first call loads the model"])
        texts = study.texts[: max(len(study.texts) // 8, 300)]
        rate = len(texts) / seconds_of(teacher, texts)
        model = ftc.distill(study.texts, some, teacher=study.encode)
        beyond = seconds_of(ftc.distill, study.texts, some, teacher=study.encode)
        ours = len(study.tests) / min(seconds_of(model.predict, study.tests) for _ in range(9))
        share = beyond * rate / len(study.texts)
        print_row(study.name, f"{rate:,.0f}", f"{ours / rate:,.0f}", f"{share:.0%}")


def print_setfit(study: Study) -> None:
    """One draw. Five rounds of pairs, as its default would train on every pair, for hours."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    texts, labels, _ = study.draw(8, 0)
    model = SetFitModel.from_pretrained(study.teacher.name)
    arguments = TrainingArguments(num_iterations=5, batch_size=32, save_strategy="no")
    examples = Dataset.from_dict({"text": texts, "label": labels})
    seconds = seconds_of(Trainer(model, arguments, examples).train)
    accuracy = np.mean(np.array(model.predict(study.tests)) == study.truth)
    print(f"\nSetFit on {study.name}: {100 * accuracy:.1f}, trained in {seconds:,.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--names", nargs="+", default=list(SIZES))
    parser.add_argument("--labels", nargs="*", default=["8", "0", "2", "32", "all"])
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--setfit", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ftc.TeacherWarning)
    studies = [Study(options.corpora / name) for name in options.names]
    for amount in options.labels:
        print_accuracy(studies, amount)
    if options.speed:
        print_speed(studies)
    if options.setfit:
        print_setfit(studies[0])
