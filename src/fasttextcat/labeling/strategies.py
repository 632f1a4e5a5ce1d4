"""How much a label for each text is worth, judged by a learner's scores."""

from typing import Literal, get_args

import numpy as np

from fasttextcat._base.arrays import Array, Floats, Mask
from fasttextcat._core.search.pool import top_two
from fasttextcat.learners.base.learner import Learner

Strategy = Literal["margin", "least_confident", "entropy", "both_sides", "relevance", "random"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)


def priorities(strategy: Strategy, scores: Floats, learner: Learner, relevant: int | None) -> Array:
    """A number for each text. The lowest is asked first."""
    is_binary = scores.shape[1] == 1
    if strategy == "relevance":
        if is_binary:
            return scores[:, 0] if relevant == 0 and not learner.multilabel_ else -scores[:, 0]
        return -(top_two(scores)[0] if relevant is None else scores[:, relevant])
    if is_binary:
        return np.abs(scores[:, 0])  # with two classes the measures agree
    if strategy in ("margin", "both_sides"):
        if learner.multilabel_:
            return -top_two(-np.abs(scores))[0]
        first, second = top_two(scores)
        return first - second
    logs = learner.log_probabilities(scores)
    surest = logs.max(axis=1)
    if learner.multilabel_:
        against = learner.log_probabilities(-scores)
        logs, surest = np.c_[logs, against], np.maximum(logs, against).sum(axis=1)
    return (
        surest
        if strategy == "least_confident"
        else (np.exp(logs) * np.nan_to_num(logs)).sum(axis=1)
    )


def above_boundary(scores: Floats, multilabel: bool) -> Mask:
    """Whether the best class says yes to each text; of several labels, the most doubtful one."""
    deciding = np.abs(scores).argmin(axis=1) if multilabel else scores.argmax(axis=1)
    return scores[np.arange(len(scores)), deciding] > 0


def lowest(values: Array, n_wanted: int) -> Array:
    """The positions of the lowest values, lowest first. Ties go to the earlier on any machine."""
    near = np.arange(len(values))
    if n_wanted < len(values):
        near = np.flatnonzero(values <= np.partition(values, n_wanted)[n_wanted])
    return near[np.argsort(values[near], kind="stable")[:n_wanted]]


def interleaved(queues: list[Array]) -> Array:
    """The first of each queue, then the second of each, and so on."""
    turns = np.concatenate([np.arange(len(queue)) for queue in queues])
    return np.concatenate(queues)[np.argsort(turns, kind="stable")]
