"""`compare` on the training parts of four corpora, on one thread.

    python benchmarks/studies/learners.py CORPORA [NAME...]

CORPORA holds NAME/train.jsonl.gz. The tables are printed as Markdown.
"""

import argparse
from pathlib import Path

import fasttextcat as ftc

CORPORA = ["20newsgroups", "rt_polarity", "trec", "gnad_german"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", default=CORPORA)
    arguments = parser.parse_args()
    for name in arguments.names:
        data = ftc.read(arguments.corpora / name / "train.jsonl.gz")
        comparison = ftc.compare(data.texts, data.labels, n_jobs=1)
        head, *rows = comparison.cells()
        print(f"\n### {name}\n")
        for cells in head, ["---"] * len(head), *rows:
            print(f"| {' | '.join(cells)} |")
        for learner, reason in comparison.skipped.items():
            print(f"\nSkipped {learner}. {reason}")
