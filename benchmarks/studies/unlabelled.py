"""What unlabelled texts do for accuracy, as means over five draws of the labels.

    python benchmarks/studies/unlabelled.py CORPORA [--plot OUT.svg] [--sweep]

CORPORA holds NAME/train.jsonl.gz and NAME/test.jsonl.gz. The table is printed as Markdown: for each
learner its score on the labels alone, its gain, and in brackets its gain when unchecked.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import fasttextcat as ftc

SEEDS = range(5)
FIELDS = ("text", "links")
CURVE = (1, 2, 5, 15, 50, 200)
N_TAGS = 15  # of a multi-label corpus, the commonest
# None of these had a part in choosing the check's constants.
SWEPT = (
    "thucnews_titles",
    "sib200_hindi",
    "gnad_german",
    "reuters_c50",
    "spamassassin",
    "germeval2019_blurbs",
    "cooking_stackexchange",
)


class Data:
    """A corpus, vectorized once as TextClassifier would for these learners."""

    def __init__(self, folder, fields=None):
        train, test = (ftc.read(folder / f"{p}.jsonl.gz", text=fields) for p in ("train", "test"))
        self.name, self.labels, self.truth = folder.name, train.labels, test.labels
        self.has_lists = isinstance(self.labels[0], list)
        if self.has_lists:
            tags = dict(Counter(tag for row in self.labels for tag in row).most_common(N_TAGS))
            self.labels, self.truth = (
                [[tag for tag in row if tag in tags] for row in part]
                for part in (self.labels, self.truth)
            )
        self.members = {}
        for row, label in enumerate(self.labels):
            for one in label if self.has_lists else [label]:
                self.members.setdefault(one, []).append(row)
        model = ftc.TextClassifier(ftc.CoEM(fields and tuple(fields)), n_jobs=1)
        vectorizer = model.fit(train.texts, self.labels).vectorizer_
        self.X, self.new_X = vectorizer.transform(train.texts), vectorizer.transform(test.texts)
        self.views = fields and [vectorizer.field_columns[field] for field in fields]

    def draw(self, seed, amount):
        """So many labels a class or, if that is under 1, this share of each class's labels."""
        rng, kept = np.random.default_rng(seed), set()
        groups = [self.members[label] for label in sorted(self.members)]
        for rows in [range(len(self.labels))] if self.has_lists and amount < 1 else groups:
            size = amount if amount >= 1 else max(1, round(amount * len(rows)))
            kept.update(rng.permutation(rows)[:size].tolist())
        return [label if row in kept else None for row, label in enumerate(self.labels)]

    def score(self, model):
        """Accuracy, or for lists of labels micro F1."""
        if not self.has_lists:
            return model.score(self.new_X, self.truth)
        pairs = [
            (set(a), set(b)) for a, b in zip(model.predict(self.new_X), self.truth, strict=True)
        ]
        return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)

    def scores(self, learner, amount):
        learner.set_params(n_jobs=1)
        return 100 * np.array(
            [self.score(learner.fit(self.X, self.draw(s, amount))) for s in SEEDS]
        )

    def report(self, amount, note="", wrap=lambda learner: learner):
        cells = []
        for kind in ftc.EM, ftc.CoTraining, ftc.CoEM, ftc.GradientCoTraining:
            views = {} if kind is ftc.EM else {"views": self.views}
            alone, checked, unchecked = (
                self.scores(wrap(kind(**views, **params)), amount).mean()
                for params in ({"unlabelled_weight": 0}, {}, {"n_checks": 0})
            )
            cells.append(f"{alone:.1f} {checked - alone:+.1f} ({unchecked - alone:+.1f})")
        title = f"{amount} a class" if amount >= 1 else f"{amount:.0%}"
        print(f"| {self.name}, {title}{note} | {' | '.join(cells)} |", flush=True)


def plot_curves(data, path):
    import matplotlib.pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(6, 3.5), layout="constrained")
    learners = {"EM": ftc.EM(), "Co-EM": ftc.CoEM(), "Labels alone": ftc.EM(0)}
    for name, learner in learners.items():
        found = np.array([data.scores(learner, a_class) for a_class in CURVE])
        print(f"{name}: {dict(zip(CURVE, found.mean(axis=1).round(1).tolist(), strict=True))}")
        axes.errorbar(CURVE, found.mean(axis=1), found.std(axis=1, ddof=1), label=name, capsize=2)
    axes.set(xscale="log", xlabel="Labels a class", ylabel="Test accuracy, %", title=data.name)
    axes.set_xticks(CURVE, map(str, CURVE))
    axes.minorticks_off()
    axes.legend()
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--sweep", action="store_true", help="other corpora, at four amounts each")
    options = parser.parse_args()
    print("| Labels | EM | Co-training | Co-EM | Gradient |")
    print("| --- " * 5 + "|")
    if options.sweep:
        for data in (Data(options.corpora / name) for name in SWEPT):
            for amount in 2, 8, 0.1, 0.5:
                data.report(amount)
        return
    news = Data(options.corpora / "20newsgroups")
    news.report(15)
    pages = Data(options.corpora / "webkb_cotrain", list(FIELDS))
    pages.report(12 / len(pages.labels), ", two fields")
    questions = Data(options.corpora / "trec")
    for amount in 2, 8, 0.1:
        questions.report(amount)
    questions.report(0.1, ", under ECOC", ftc.ECOC)
    Data(options.corpora / "rt_polarity").report(0.5)
    Data(options.corpora / "ohsumed_single").report(10)
    Data(options.corpora / "reuters21578").report(8)
    if options.plot:
        plot_curves(news, options.plot)
    intents = Data(options.corpora / "clinc150")
    intents.report(0.1)
    intents.report(0.1, ", under ECOC", ftc.ECOC)


if __name__ == "__main__":
    main()
