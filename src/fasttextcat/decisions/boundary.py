"""How far to move the boundaries between classes, toward the common ones or away from them.

Class weights favour rare classes, and regularisation favours common ones, so a learner's best score
need not be the likeliest class. One multiple of the classes' log shares, added to the scores, makes
up for both. One number is safe to fit even where most classes have no held-out row.
"""

from typing import NamedTuple

import numpy as np

from fasttextcat._base.arrays import Array, Doubles, Floats
from fasttextcat._data.outputs import as_class_scores, as_outputs, top_scores
from fasttextcat._data.targets import Targets
from fasttextcat.decisions.choices import fit_choices
from fasttextcat.decisions.held_out import HeldOut, once_each

_EVEN = 1.25  # classes whose shares are within this ratio keep their boundaries
_RIVALS = 4
_LEAST_ROWS = 20
_LEAST_EXAMPLES = 3  # a smaller class is a different class without the row that is held out
_CROSS_ROWS = 2000
# For the slope of the scores, and that of the log shares.
_START, _LOWEST, _PULL = np.array([[1.0, 0.0], [0.02, -3.0], [0.1, 10.0]])


class Priors(NamedTuple):
    shares: Doubles  # of the weight, or of the distinct texts if those are the less even
    n_texts: Array  # of each class, without copies

    @staticmethod
    def of(targets: Targets) -> "Priors | None":
        """None if the classes are even, or as even as chance leaves them."""
        codes = targets.codes[(once_each(targets).sample_weight > 0) & (targets.codes >= 0)]
        n_texts = np.bincount(codes, minlength=targets.n_classes)
        shares = max(targets.class_shares(), n_texts / max(len(codes), 1), key=np.linalg.norm)
        if len(seen := shares[shares > 0]) < 2 or seen.max() < _EVEN * seen.min():
            return None
        chi_square = len(codes) * (len(seen) * (seen @ seen) - 1)
        return Priors(shares, n_texts) if chi_square > len(seen) + np.sqrt(8 * len(seen)) else None


def boundary_shift(held_out: HeldOut, priors: Priors) -> Floats | None:
    """What to add to each output's score, or None unless that does the held-out rows some good."""
    shares, is_large = priors.shares, priors.n_texts >= _LEAST_EXAMPLES
    if (n_rivals := min(int(is_large.sum()), _RIVALS)) < 2 or len(held_out) < _LEAST_ROWS:
        return None
    lifts = np.log(np.maximum(shares, shares[is_large].min()) / shares.max())
    by_class = np.where(is_large, as_class_scores(held_out.scores, len(shares)), np.float32(-1e30))
    (rivals, scores), codes = top_scores(by_class, n_rivals), held_out.targets.codes
    rows, places = np.nonzero((rivals == codes[:, None]) & held_out.is_taught[:, None])
    gaps, weights = (scores[rows, :1] - scores[rows]).astype(np.float64), held_out.weights()
    if len(rows) < _LEAST_ROWS or not (unit := np.median(gaps[:, 1])) > 0:
        return None
    terms = np.stack([np.minimum(gaps / unit, 30), -lifts[rivals[rows]]])
    terms[1] -= terms[1, :, :1]
    truth, repeats = terms[:, np.arange(len(rows)), places], np.ones(n_rivals)
    slope, lift = fit_choices(terms, repeats, truth, weights[rows], _START, _LOWEST, _PULL)
    shift = (lift / slope * unit * lifts).astype(np.float32)
    if weights @ ((by_class + shift).argmax(axis=1) == codes) < weights @ (rivals[:, 0] == codes):
        return None
    return as_outputs(shift, held_out.scores.shape[1])


def cross_moved(scores: Floats, targets: Targets, priors: Priors) -> Floats:
    """Held-out scores, with each half's boundary moved as the other half suggests."""
    moved, no = scores.copy(), np.zeros(len(scores), bool)
    held_out = HeldOut(scores, targets, no.view(np.uint8), priors.n_texts[targets.codes] > 0, no)
    groups = np.arange(len(scores)) if targets.texts is None else targets.texts.groups
    halves = np.unique(groups, return_inverse=True)[1] % 2
    for half in 0, 1:
        other = held_out.take(np.flatnonzero(halves != half)).sample(_CROSS_ROWS)
        if (shift := boundary_shift(other, priors)) is not None:
            moved[halves == half] += shift
    return moved
