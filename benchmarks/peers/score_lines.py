"""The usual script for a quality filter: score_lines.py MODEL INPUT START END OUTPUT."""

import json
import sys

import fasttext

model_path, source, start, end, target = sys.argv[1:]
model = fasttext.load_model(model_path)
with open(source, "rb") as lines, open(target, "w", encoding="utf-8") as output:
    position = lines.seek(int(start))
    for line in lines:
        if position >= int(end):
            break
        position += len(line)
        record = json.loads(line)
        labels, probabilities = model.predict(record["text"].replace("\n", " "), k=-1)
        record["score"] = float(probabilities[labels.index("__label__1")])
        output.write(json.dumps(record, ensure_ascii=False) + "\n")
