"""Equal examples as one, so that a model depends on neither the order nor the repeats of rows."""

from dataclasses import replace

import numpy as np

from fasttextcat._base.arrays import Codes
from fasttextcat._core.sparse import csr
from fasttextcat._core.sparse.rows import Rows
from fasttextcat._data.matrices import by_rows
from fasttextcat._data.targets import Targets


def distinct_examples(rows: Rows, targets: Targets) -> tuple[Codes, Targets]:
    """One row for each distinct example that has weight, and targets with all the weight on those.

    The order comes from the rows' contents, and looks random.
    """
    used = np.flatnonzero(targets.sample_weight)
    prints = (by_rows(csr.fingerprints, rows) + targets.codes.astype(np.uint64))[used]
    ranking = np.argsort(prints)
    prints, used = prints[ranking], used[ranking]
    firsts = np.flatnonzero(np.r_[True, prints[1:] != prints[:-1]][: len(used)])
    weights = np.zeros(len(targets))
    weights[used[firsts]] = np.add.reduceat(targets.sample_weight[used], firsts)
    return used[firsts].astype(np.int32), replace(targets, sample_weight=weights)
