"""How far to trust the unlabelled rows, judged on labelled rows that are held out.

Two models answer each held-out row: one of the other labels alone, and one that also had the
unlabelled rows. The second's lead, in standard errors, sets its share of the final weights. A few
labels cannot tell a small gain from a small loss, and a blend keeps most of the one and little of
the other. The constants come from slices of the training parts of nine corpora.
"""

from collections.abc import Callable

import numpy as np

from fasttextcat._base.arrays import Array, Doubles, Floats, Mask
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.folds import assign_folds, split_into_folds
from fasttextcat._data.labels import UNLABELLED
from fasttextcat._data.outputs import best_classes
from fasttextcat._data.targets import Targets
from fasttextcat.learners.stores.weights import LinearWeights

Fit = Callable[[Rows, Targets], LinearWeights]

# The leads at which the share leaves 0 and reaches 1.
_USUAL_RAMP, _EVEN_RAMP, _LISTS_RAMP = (-1.5, 1.0), (0.0, 1.5), (1.0, 2.0)
_CLEAR_LEAD, _ENOUGH_ROWS = 2, 200  # either ends the check
_POOL_SAMPLE = 2000
_EVEN = 1.25  # the largest class, against the median one


def labelled_part(rows: Rows, targets: Targets) -> tuple[Rows, Targets]:
    known = np.flatnonzero(targets.codes != UNLABELLED)
    return rows.take(known), targets.take(known)


def unlabelled_share(
    fit: Fit, rows: Rows, targets: Targets, alone: LinearWeights, n_checks: int, keeps_shares: bool
) -> float:
    """The share, from 0 to 1, of the weights that `fit` learns from all these distinct rows.

    `alone` is the model of all the labels. `keeps_shares` says that the guesses are held to the
    labels' class shares.
    """
    sizes = _members(targets.labelled()).sum(axis=0)
    usual_size = np.median(sizes[sizes > 0]) if sizes.any() else 0
    n_folds = 2 if usual_size <= 2 else max(n_checks, 3)  # so that all classes lose alike
    importance, prints = _importance(rows, targets, alone), csr.fingerprints(rows)
    gains, weights, lead = [], [], 0.0
    for train, test in split_into_folds(assign_folds(targets, n_folds, 0, True))[:n_checks]:
        # Even without its label, a row would teach the model its own rare words.
        train = train[(targets.codes[train] != UNLABELLED) | ~np.isin(prints[train], prints[test])]
        part = rows.take(train), targets.take(train)
        if (part[1].codes == UNLABELLED).all():
            continue
        before, after = (
            _merits(model.scores(rows.take(test)), targets.take(test))
            for model in (fit(*labelled_part(*part)), fit(*part))
        )
        gains.append(after - before)
        weights.append(importance[test])
        lead = _lead(np.concatenate(gains), np.concatenate(weights))
        if abs(lead) > _CLEAR_LEAD or sum(map(len, gains)) >= _ENOUGH_ROWS:
            break
    # Labels drawn at so many a class have false shares, and cannot show the harm of keeping those.
    # Lists may have been drawn so whatever their counts, and their rare labels then suffer most.
    ramp = _USUAL_RAMP
    if keeps_shares and _has_lists(targets):
        ramp = _LISTS_RAMP
    elif keeps_shares and sizes.max() <= _EVEN * usual_size:
        ramp = _EVEN_RAMP
    return float(np.interp(lead, ramp, (0, 1)))


def _lead(gains: Doubles, weights: Doubles) -> float:
    """The summed gain in standard errors, by the measure that gains least: McNemar's statistic."""
    weighted = gains * (weights / weights.mean())[:, None]
    return float(np.min(weighted.sum(axis=0) / np.sqrt(np.square(weighted).sum(axis=0) + 1)))


def _merits(scores: Floats, truth: Targets) -> Doubles:
    """[row, measure]: whether it is right; for lists, its F1 and its count of errors, negated."""
    answers, members = _answers(scores, truth), _members(truth)
    n_right = (answers & members).sum(axis=1)
    if not _has_lists(truth):
        return np.asarray(n_right[:, None], np.float64)
    n_both = answers.sum(axis=1) + members.sum(axis=1)
    f1 = np.divide(2 * n_right, n_both, out=np.ones(len(n_both)), where=n_both > 0)
    return np.column_stack([f1, 2 * n_right - n_both])


def _importance(rows: Rows, targets: Targets, alone: LinearWeights) -> Doubles:
    """A weight for each row, by which the labelled ones stand for the classes of the others."""
    is_open = targets.codes == UNLABELLED
    sample = rows.take(np.flatnonzero(is_open)[:_POOL_SAMPLE])  # distinct rows come shuffled
    members = _members(targets.labelled())
    pool_shares = _answers(alone.scores(sample), targets).mean(axis=0)
    ratios = (pool_shares + 1e-3) / (members.mean(axis=0) + 1e-3)
    least = np.where(members, ratios, np.inf).min(axis=1)
    weights = targets.sample_weight.astype(np.float64)
    weights[~is_open] *= np.where(members.any(axis=1), least, 1)
    return weights


def _has_lists(targets: Targets) -> bool:
    return targets.multilabel and not targets.are_codewords


def _members(targets: Targets) -> Mask:
    """[row, class]: the true classes, and not the bits of their codewords."""
    if _has_lists(targets):
        return np.asarray(targets.membership().to_dense() > 0)
    return _one_hot(targets.codes, targets)


def _answers(scores: Floats, targets: Targets) -> Mask:
    """[row, class]: the classes that these scores choose."""
    if _has_lists(targets):
        return scores > 0
    if targets.label_sets is not None:
        scores = np.einsum("rb,cb->rc", scores, targets.label_sets.to_dense())
    return _one_hot(best_classes(scores), targets)


def _one_hot(codes: Array, targets: Targets) -> Mask:
    return np.asarray(codes[:, None] == np.arange(targets.n_codes))
