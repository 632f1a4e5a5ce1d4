"""One text to its answer in one call. The GIL is held throughout, and guards the scratch memory."""

cimport cython

from ..runtime.buffers cimport Buffer
from ..runtime.primitives cimport LANES
from .probabilities cimport Odds, Softmax, probability
from .scorers cimport Scorer
from ..text.terms cimport SIZE_STEP, Counter, Lexicon
from ..text.texts cimport Text, view_of
from ..runtime.types cimport Row
from ..text.weighing cimport Weigher, WeighingReader


@cython.final
cdef class OneText:
    cdef Counter counter
    cdef WeighingReader weigher
    cdef Scorer scorer
    cdef Buffer memory
    cdef float* scores
    cdef list outcomes, labels
    cdef const float[:, ::1] shifts
    cdef const double[::1] costs
    cdef object answer_type, make_tuple

    def __init__(
        self, Lexicon lexicon, Weigher weigher, Scorer scorer, list outcomes, shifts, costs,
        list labels, answer_type,
    ):
        """`outcomes` has, for each byte of evidence, the answer or the `Softmax` that gives it.

        `shifts` is [size of the evidence, output], and its last row serves all larger sizes.
        `costs` has one for each class, or is None. `answer_type` is a named tuple.
        """
        self.counter, self.weigher = lexicon.borrow(), weigher.borrow()
        self.scorer, self.memory = scorer, Buffer()
        self.scores = <float*>self.memory.zeros((len(labels) + 2 * LANES) * sizeof(float))
        self.outcomes, self.shifts, self.costs, self.labels = outcomes, shifts, costs, labels
        self.answer_type, self.make_tuple = answer_type, tuple.__new__

    def classify(self, str text not None):
        cdef Row row
        cdef Text view = view_of(text)
        self.counter.find_words(&view, 1)
        self.counter.count(view, &row)
        cdef Py_ssize_t i, evidence = self.counter.judge(view, row)
        outcome = self.outcomes[evidence]
        if type(outcome) is not Softmax:
            return outcome
        self.weigher.weigh(&row)
        self.scorer.score_row(row, self.scores)
        cdef const float* shift = &self.shifts[min(evidence // SIZE_STEP, len(self.shifts) - 1), 0]
        for i in range(self.scorer.n_outputs):
            self.scores[i] += shift[i]
        cdef Odds odds = (<Softmax>outcome).weigh_classes(self.scores, self.scorer.n_outputs)
        cdef Py_ssize_t best = odds.best if self.costs is None else cheapest(odds, self.costs)
        answer = self.labels[best], probability(odds, best), None
        return self.make_tuple(self.answer_type, answer)


cdef Py_ssize_t cheapest(Odds odds, const double[::1] costs) noexcept:
    """The class that it would cost the most to miss."""
    cdef Py_ssize_t code, best = 0
    for code in range(1, len(costs)):
        if costs[code] * probability(odds, code) > costs[best] * probability(odds, best):
            best = code
    return best
