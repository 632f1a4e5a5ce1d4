"""Trains on a pandas frame, and adds the answers to another.

python pandas_columns.py labelled.parquet new.parquet scored.parquet
"""

import sys

import pandas as pd

import fasttextcat as ftc

labelled_path, new_path, scored_path = sys.argv[1:]

labelled = pd.read_parquet(labelled_path)
model = ftc.TextClassifier().fit(labelled["text"], labelled["label"])

new = pd.read_parquet(new_path)
answers = pd.DataFrame(model.classify_many(new["text"]), new.index, ftc.Prediction._fields)
kept = new.rename(columns={name: f"{name}_input" for name in answers})
pd.concat([kept, answers], axis=1).to_parquet(scored_path)
