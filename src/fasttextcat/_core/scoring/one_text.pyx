"""One text to its answer in one call. The GIL is held throughout, and guards the scratch memory."""

cimport cython

from ..runtime.buffers cimport Buffer
from ..runtime.primitives cimport LANES
from .probabilities cimport Odds, Softmax, probability
from .scorers cimport Scorer
from ..text.terms cimport ENOUGH, Counter, Evidence, Lexicon
from ..text.texts cimport Text, view_of
from ..runtime.types cimport Row
from ..text.weighing cimport Weigher, WeighingReader


@cython.final
cdef class OneText:
    cdef Counter counter
    cdef WeighingReader weigher
    cdef Scorer scorer
    cdef Softmax softmax
    cdef Buffer memory
    cdef float* scores
    cdef list labels, abstentions
    cdef object answer_type, make_tuple

    def __init__(
        self, Lexicon lexicon, Weigher weigher, Scorer scorer, Softmax softmax,
        list labels, list abstentions, answer_type,
    ):
        """`abstentions` has the answer for each `Evidence`; `answer_type` is a named tuple."""
        self.counter, self.weigher = lexicon.borrow(), weigher.borrow()
        self.scorer, self.softmax, self.memory = scorer, softmax, Buffer()
        self.scores = <float*>self.memory.zeros((len(labels) + 2 * LANES) * sizeof(float))
        self.labels, self.abstentions = labels, abstentions
        self.answer_type, self.make_tuple = answer_type, tuple.__new__

    def classify(self, str text not None):
        cdef Row row
        cdef Text view = view_of(text)
        self.counter.find_words(&view, 1)
        self.counter.count(view, &row)
        cdef Evidence evidence = self.counter.judge(row)
        if evidence != ENOUGH:
            return self.abstentions[evidence]
        self.weigher.weigh(&row)
        self.scorer.score_row(row, self.scores)
        cdef Odds odds = self.softmax.weigh_classes(self.scores, self.scorer.n_outputs)
        answer = self.labels[odds.best], probability(odds, odds.best), None
        return self.make_tuple(self.answer_type, answer)
