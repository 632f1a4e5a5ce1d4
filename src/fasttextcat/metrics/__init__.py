"""Measures of labels and scores, for single- and multi-label data."""

from fasttextcat.metrics.answers import (
    accuracy,
    confusion_matrix,
    f_score,
    hierarchical_f1,
    precision,
    recall,
)
from fasttextcat.metrics.outcomes import ConfusionMatrix
from fasttextcat.metrics.resampling import Interval, PairedTest, bootstrap_interval, paired_test
from fasttextcat.metrics.scores import (
    Reliability,
    break_even,
    calibration_error,
    eleven_point_precision,
    precision_at_k,
    reliability,
)

__all__ = [
    "ConfusionMatrix",
    "Interval",
    "PairedTest",
    "Reliability",
    "accuracy",
    "bootstrap_interval",
    "break_even",
    "calibration_error",
    "confusion_matrix",
    "eleven_point_precision",
    "f_score",
    "hierarchical_f1",
    "paired_test",
    "precision",
    "precision_at_k",
    "recall",
    "reliability",
]
