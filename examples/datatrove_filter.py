"""A datatrove filter that scores each document, and keeps those that reach a cut.

python datatrove_filter.py quality.ftc hq 0.018 crawl/ kept/
"""

import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.filters.base_filter import BaseFilter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter

import fasttextcat as ftc


class ScoreFilter(BaseFilter):
    name = "fasttextcat"

    def __init__(self, model_path, label, min_score, exclusion_writer=None):
        super().__init__(exclusion_writer, batch_size=1024)
        self.model_path, self.label, self.min_score = model_path, label, min_score
        self.model = None

    def filter_batch(self, batch):
        if self.model is None:  # on one thread, since datatrove runs a task on each core
            self.model = ftc.load(self.model_path).set_params(n_jobs=1)
        column = self.model.classes_.tolist().index(self.label)
        scores = self.model.predict_proba([document.text for document in batch])[:, column]
        for document, score in zip(batch, scores.tolist(), strict=True):
            document.metadata[f"score_{self.label}"] = score
        return (scores >= self.min_score).tolist()

    def filter(self, document):
        return self.filter_batch([document])[0]


if __name__ == "__main__":
    model_path, label, min_score, source, target = sys.argv[1:]
    steps = [
        JsonlReader(source),
        ScoreFilter(model_path, label, float(min_score)),
        JsonlWriter(target),
    ]
    LocalPipelineExecutor(steps, tasks=2, logging_dir=f"{target}/.logs").run()
