"""The untuned default on test sets: accuracy, calibration, abstention and multi-label measures.

python benchmarks/studies/accuracy.py CORPORA
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from ecoc import print_header, print_row
from sklearn.metrics import roc_auc_score

import fasttextcat as ftc

sys.path.append(str(Path(__file__).parents[1]))
from harness.data import real
from peers.tuned import best_accuracies

SINGLE_LABEL = [
    *("20newsgroups", "imdb", "rt_polarity", "ohsumed_single", "webkb", "spamassassin"),
    *("sms_spam", "reuters_c50", "trec", "clinc150", "onet_tasks", "gnad_german"),
    *("thucnews_titles", "sib200_hindi"),
]
MULTI_LABEL = ["reuters21578", "cooking_stackexchange", "germeval2019_blurbs"]


def fit_and_test(folder: Path, **settings: object) -> tuple[ftc.TextClassifier, ftc.Report]:
    train, test = (ftc.read(folder / f"{part}.jsonl.gz") for part in ("train", "test"))
    model = ftc.TextClassifier(**settings).fit(train.texts, train.labels)
    return model, ftc.evaluate(model, test.texts, test.labels)


def print_accuracy(corpora: Path) -> None:
    peers = "scikit-learn defaults", "scikit-learn tuned", "fastText tuned"
    print_header("Corpus", "Ours, untuned", *peers, "Lead", "Calibration error")
    leads = []
    for name in SINGLE_LABEL:
        theirs = best_accuracies(real(corpora / name, 1.0))
        report = fit_and_test(corpora / name)[1]
        leads.append(100 * report.accuracy - max(theirs))
        figures = (f"{figure:.2f}" for figure in (100 * report.accuracy, *theirs))
        print_row(name, *figures, f"{leads[-1]:+.2f}", f"{report.calibration_error:.3f}")
    print(f"\nMean lead over the best tuned peer: {np.mean(leads):+.2f}")
    exact = fit_and_test(corpora / "20newsgroups", quantise=False)[1]
    print(f"20newsgroups without quantising: {100 * exact.accuracy:.2f}")


def print_rejection(folder: Path) -> None:
    model = fit_and_test(folder)[0]
    test, strangers = ftc.read(folder / "test.jsonl.gz"), ftc.read(folder / "oos.jsonl.gz")
    sides = [list(model.classify_many(part.texts)) for part in (test, strangers)]
    inside, outside = (np.array([answer.probability or 0 for answer in side]) for side in sides)
    right = np.array([answer.label for answer in sides[0]]) == np.array(test.labels)
    print_header(
        "`min_probability`", "Out of scope rejected", "In scope answered", "Of those, right"
    )
    for least in 0.3, 0.5, 0.7, 0.9:
        shares = (outside < least).mean(), (inside >= least).mean(), right[inside >= least].mean()
        print_row(least, *(f"{share:.1%}" for share in shares))
    area = roc_auc_score([1] * len(inside) + [0] * len(outside), np.r_[inside, outside])
    print(f"\nArea under the ROC curve, on {len(outside):,} out-of-scope queries: {area:.3f}")


def print_multi_label(corpora: Path) -> None:
    print_header("Corpus", "Micro F1", "Macro F1", "Break-even", "Precision at 1")
    for name in MULTI_LABEL:
        report = fit_and_test(corpora / name)[1]
        figures = report.micro_f1, report.macro_f1, report.break_even, report.precision_at[1]
        print_row(name, *(f"{figure:.3f}" for figure in figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    print_accuracy(corpora)
    print_rejection(corpora / "clinc150")
    print_multi_label(corpora)
