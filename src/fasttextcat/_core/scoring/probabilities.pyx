"""Class probabilities from a row of scores, in the same order as the scores.

A class that trails the best by `gap` has the log-odds -(slope * gap + jump * gap / (gap + knee))
against it. The slope and the jump each blend two values, by the height of the best score. The best
class's log-odds against all the others are then corrected by a linear model of them and the height.
Last, a share of `smoothing` is spread evenly over the classes.
"""

cimport cython
from libc.math cimport expf, logf
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer
from ..runtime.interrupts cimport spend
from ..runtime.primitives cimport (
    LANES, lanes, lanes_add, lanes_div, lanes_exp, lanes_load, lanes_max,
    lanes_min, lanes_mul, lanes_splat, lanes_store, lanes_sub, lanes_sum,
)
from ..runtime.ranking cimport best_index, largest, top_indices
from ..sparse.wide_rows cimport sigmoid

cdef float NO_SCORE = -3e38


@cython.final
cdef class Softmax:
    def __init__(self, slopes, jumps, correction, float knee, ramp, double smoothing):
        self.slopes, self.jumps, self.correction = slopes, jumps, correction
        self.knee, (self.ramp_start, self.ramp_rate), self.smoothing = knee, ramp, smoothing

    cdef Odds weigh_classes(self, float* scores, Py_ssize_t n_outputs) noexcept nogil:
        """Turns scores into odds, in place.

        One score becomes the odds of two classes. LANES values past the classes are overwritten.
        """
        cdef Py_ssize_t i, n_classes = max(n_outputs, 2)
        cdef float level = scores[0]
        if n_outputs == 1:
            scores[0], scores[1] = 0, level
        cdef int best = best_index(scores, n_classes)
        cdef lanes top = lanes_splat(scores[best]), total = lanes_splat(0), gap, odds
        if n_outputs > 1:
            level = scores[best]
        cdef float height = min(max((level - self.ramp_start) * self.ramp_rate, 0), 1)
        cdef lanes slope = lanes_splat(-(self.slopes[0] * (1 - height) + self.slopes[1] * height))
        cdef lanes jump = lanes_splat(-(self.jumps[0] * (1 - height) + self.jumps[1] * height))
        scores[best] = NO_SCORE
        lanes_store(scores + n_classes, lanes_splat(NO_SCORE))
        for i in range(0, n_classes, 8):
            gap = lanes_min(lanes_sub(top, lanes_load(scores + i)), lanes_splat(1e30))
            odds = lanes_add(slope, lanes_div(jump, lanes_add(gap, lanes_splat(self.knee))))
            odds = lanes_exp(lanes_max(lanes_mul(gap, odds), lanes_splat(-70)))
            lanes_store(scores + i, odds)
            total = lanes_add(total, odds)
        cdef float others = lanes_sum(total)
        cdef float log_odds = self.correction[0] + self.correction[2] * height
        log_odds -= self.correction[1] * logf(others)
        # Whatever the correction, the best class stays ahead of the next.
        cdef float least = largest(scores, n_classes) * <float>1.000001
        scores[best] = max(others * expf(min(log_odds, 30)), least)
        cdef double share = (1 - self.smoothing) / exact_sum(scores, n_classes)
        return Odds(scores, share, self.smoothing / n_classes, best)

    def fill(
        self, const float[:, ::1] scores, double[:, ::1] probabilities, int32_t[:, ::1] classes=None
    ):
        """Fills in every class's probability; or, given `classes`, the likeliest and theirs."""
        cdef Buffer memory = Buffer()
        cdef Py_ssize_t row, j, n_outputs = scores.shape[1], k = probabilities.shape[1], budget = 0
        cdef float* own = <float*>memory.zeros((n_outputs + 1 + LANES) * sizeof(float))
        cdef Odds odds
        with nogil:
            for row in range(scores.shape[0]):
                memcpy(own, &scores[row, 0], n_outputs * sizeof(float))
                odds = self.weigh_classes(own, n_outputs)
                if classes is None:
                    for j in range(k):
                        probabilities[row, j] = probability(odds, j)
                else:
                    classes[row, 0] = odds.best
                    if k > 1 and n_outputs > 1:  # by the scores, since the lowest odds are equal
                        top_indices(&scores[row, 0], n_outputs, k, &classes[row, 0])
                    elif k > 1:
                        classes[row, 1] = 1 - odds.best
                    for j in range(k):
                        probabilities[row, j] = probability(odds, classes[row, j])
                spend(&budget, 20 + n_outputs * (2 + (k // 8 if classes is not None else 0)))


cdef inline double exact_sum(const float* values, Py_ssize_t size) noexcept nogil:
    """In double precision, so that a row of probabilities sums to 1 for any check."""
    cdef double a = 0, b = 0, c = 0, d = 0
    cdef Py_ssize_t i
    for i in range(0, size - 3, 4):
        a, b, c, d = a + values[i], b + values[i + 1], c + values[i + 2], d + values[i + 3]
    for i in range(size & ~3, size):
        a += values[i]
    return a + b + c + d


def fill_logistic(const float[:, ::1] log_odds, double[:, ::1] probabilities, bint one_vs_rest):
    """The softmax of each row; or, for `one_vs_rest` classes, their sigmoids' shares."""
    cdef Buffer memory = Buffer()
    cdef Py_ssize_t row, j, width = log_odds.shape[1], budget = 0
    cdef float* odds = <float*>memory.zeros((width + LANES) * sizeof(float))
    cdef double* shares
    cdef double total
    cdef lanes top, some
    cdef bint by_sigmoids
    cdef int best
    with nogil:
        for row in range(log_odds.shape[0]):
            memcpy(odds, &log_odds[row, 0], width * sizeof(float))
            best, shares, total = best_index(odds, width), &probabilities[row, 0], 0
            top = lanes_splat(odds[best])
            # Far below 0 a sigmoid is an exponential, and the softmax keeps it from vanishing.
            by_sigmoids = one_vs_rest and odds[best] > -20
            for j in range(0, width, 8):
                some = lanes_load(odds + j)
                some = sigmoid(some) if by_sigmoids else lanes_exp(lanes_sub(some, top))
                lanes_store(odds + j, some)
            for j in range(width):
                total += odds[j]
            total = 1 / total
            for j in range(width):
                shares[j] = odds[j] * total
            # Near scores round to the same odds; the best must stay ahead.
            shares[best] = min(largest(odds, width) * total * (1 + 1e-15), 1)
            spend(&budget, 20 + 2 * width)
