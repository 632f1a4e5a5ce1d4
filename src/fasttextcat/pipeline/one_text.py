"""The kernel that does all of `classify` for a linear single-label model."""

import numpy as np

from fasttextcat._core.scoring.one_text import OneText
from fasttextcat.decisions.answers import ABSTENTIONS, Prediction
from fasttextcat.decisions.rule import DecisionRule
from fasttextcat.decisions.single_label import SingleLabel
from fasttextcat.features.base import BaseVectorizer
from fasttextcat.features.evidence import sizes_of
from fasttextcat.learners.base.scorer import RowScorer

_EVERY_EVIDENCE = np.arange(256, dtype=np.uint8)


def one_text_kernel(
    vectorizer: BaseVectorizer, scorer: RowScorer, rule: DecisionRule
) -> "OneText[Prediction] | None":
    """None if the model needs a step in Python."""
    weights, probe = scorer.linear_weights(), vectorizer.rows([])
    if weights is None or scorer.linear_input(probe) is not probe:
        return None
    if not (kernels := vectorizer.fuse(weights.interleaved)) or not isinstance(rule, SingleLabel):
        return None
    by_size = [rule.calibration, *rule.short, rule.calibration]  # size 0 gets no answer
    sizes = sizes_of(_EVERY_EVIDENCE).clip(max=len(by_size) - 1).tolist()
    outcomes = [
        ABSTENTIONS[reason] if reason else by_size[size].softmax
        for reason, size in zip(rule.reasons(_EVERY_EVIDENCE).tolist(), sizes, strict=True)
    ]
    zeros = np.zeros((1, scorer.n_outputs_), np.float32)
    shifts = np.concatenate([calibration.moved(zeros) for calibration in by_size])
    labels = scorer.classes_.tolist()
    return OneText(*kernels, weights.scorer, outcomes, shifts, rule.costs, labels, Prediction)
