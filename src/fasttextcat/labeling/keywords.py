"""The first texts to label, found by keywords."""

from collections.abc import Iterable, Mapping

import numpy as np

from fasttextcat._base.arrays import Array, Label
from fasttextcat.errors import InputError
from fasttextcat.labeling.pool import Pool
from fasttextcat.labeling.strategies import interleaved

Keywords = Iterable[str] | Mapping[Label, Iterable[str]]

_LEADS_PER_LABEL = 10


class Leads:
    """The best matches of a list of keywords, or of each label's in a dict."""

    def __init__(self, pool: Pool, keywords: Keywords) -> None:
        self._pool = pool
        by_label = keywords if isinstance(keywords, Mapping) else {None: keywords}
        self.words = {label: _words(given) for label, given in by_label.items()}
        self._places = {
            label: pool.matches(words, _LEADS_PER_LABEL) for label, words in self.words.items()
        }
        if any(self.words.values()) and not any(map(len, self._places.values())):
            raise InputError(f"No text in the pool holds any of the keywords {keywords!r:.200}.")

    def open(self, found: list[Label], has_model: bool) -> Array:
        """The matches for labels not yet found, in turns. A lone queue alternates with any text."""
        is_fresh = self._pool.is_fresh
        queues = [
            places[is_fresh[places]]
            for label, places in self._places.items()
            if (not has_model if label is None else label not in found)
        ]
        if len(self._places) == 1 and not has_model:
            queues.append(np.flatnonzero(is_fresh)[:_LEADS_PER_LABEL])
        if not queues:
            return np.empty(0, np.int64)
        turn = np.count_nonzero(~self._pool.is_open) % len(queues)
        return interleaved([*queues[turn:], *queues[:turn]])


def _words(given: object) -> list[str]:
    words = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"keywords must be words, or a dict of words by label, not {given!r:.60}.")
    return list(map(str, words))
