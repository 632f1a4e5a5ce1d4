"""Work on the few outputs, rows and terms that matter among very many."""

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer, room
from ..runtime.interrupts cimport spend
from ..runtime.primitives cimport (
    LANES, lanes, lanes_above, lanes_abs, lanes_axpy, lanes_if_above, lanes_load,
    lanes_mul, lanes_splat, lanes_store, lanes_sub, lowest_bit, prefetch,
)
from ..sparse.lane_rows cimport prefetch_row
from ..runtime.ranking cimport rank
from ..sparse.rows cimport Rows, RowsBuilder
from ..runtime.types cimport Row, offset_t, row_at, term_t

import numpy as np


def top_of_scores(const float[:, ::1] scores, int32_t[:, ::1] outputs, float[:, ::1] best):
    """Fills in each row's highest scores and their columns. Ties go to the earlier column."""
    cdef Py_ssize_t index, width = scores.shape[1], k = outputs.shape[1], budget = 0
    with nogil:
        for index in range(scores.shape[0]):
            rank(&scores[index, 0], width, k, &outputs[index, 0], &best[index, 0])
            spend(&budget, width * (1 + k // 8))


def largest_values(Rows rows, Py_ssize_t k):
    """Each row with only its k highest values, highest first."""
    cdef Buffer memory = Buffer()
    cdef int32_t* places = <int32_t*>room(memory, k * (sizeof(int32_t) + sizeof(float)))
    cdef float* values = <float*>(places + k)
    cdef RowsBuilder builder = RowsBuilder()
    cdef Py_ssize_t index, i, size, budget = 0
    cdef Row row
    with nogil:
        for index in range(rows.n_rows):
            row = row_at(&rows.matrix, index)
            size = min(k, row.size)
            rank(row.values, row.size, size, places, values)
            for i in range(size):
                places[i] = row.terms[places[i]]
            builder.append(Row(places, values, size), False)
            spend(&budget, row.size + k * k)
    return builder.finish(rows.n_terms)


def compact(Rows rows, const int32_t[::1] picked, int32_t[::1] numbers):
    """The picked rows, with their terms numbered as they are met, and the term of each number.

    `numbers` is scratch memory with a zero for each term, and is left so.
    """
    cdef Py_ssize_t index, i, n_picked = picked.shape[0], n_met = 0, n_new, budget = 0
    cdef offset_t[::1] starts = np.zeros(n_picked + 1, np.int64)
    cdef Row row
    cdef term_t number
    cdef term_t* own
    for index in range(n_picked):
        starts[index + 1] = starts[index] + row_at(&rows.matrix, picked[index]).size
    cdef Py_ssize_t size = starts[n_picked], place = 0
    cdef term_t[::1] terms = np.empty(size + 1, np.int32), met = np.empty(size + 1, np.int32)
    cdef float[::1] values = np.empty(size + 1, np.float32)
    with nogil:
        for index in range(n_picked):
            prefetch_row(row_at(&rows.matrix, picked[min(index + 3, n_picked - 1)]))
            row = row_at(&rows.matrix, picked[index])
            # In three loops, since a store whose place hangs on a slow load holds up later loads.
            own, n_new = &terms[place], 0
            for i in range(row.size):
                own[i] = numbers[row.terms[i]] - 1
            for i in range(row.size):
                met[n_met + n_new] = <term_t>i
                n_new += own[i] < 0
            for number in range(n_met, n_met + n_new):
                i = met[number]
                met[number], own[i], numbers[row.terms[i]] = row.terms[i], number, number + 1
            if row.size:
                memcpy(&values[place], row.values, row.size * sizeof(float))
            n_met += n_new
            place += row.size
            spend(&budget, 10 + 2 * row.size)
        for i in range(n_met):
            numbers[met[i]] = 0
    part = Rows(starts.base, terms.base[:size], values.base[:size], max(n_met, 1))
    return part, met.base[:n_met]


def prune(
    const float[:, ::1] weights, const term_t[::1] terms, const float[:, ::1] sizes,
    float least, float[::1] bias,
):
    """A sparse row per bias, of the weights that move a score by over `least` where they apply.

    `weights` is [place in terms, lane]. `sizes` has each term's usual value in the rows that hold
    it, and its mean over all rows. What the dropped weights add to the mean row goes into `bias`.
    """
    cdef Py_ssize_t i, lane, n_terms = terms.shape[0]
    cdef Py_ssize_t counts[LANES]
    cdef float dropped_at[LANES]
    cdef Buffer term_memory = Buffer(), value_memory = Buffer()
    cdef term_t* kept_terms = <term_t*>room(term_memory, LANES * n_terms * sizeof(term_t))
    cdef float* values = <float*>room(value_memory, LANES * n_terms * sizeof(float))
    cdef RowsBuilder builder = RowsBuilder()
    cdef lanes floor = lanes_splat(least), dropped = lanes_splat(0), weight, effect
    cdef unsigned kept
    with nogil:
        for lane in range(LANES):
            counts[lane] = 0
        for i in range(n_terms):
            prefetch(&sizes[terms[min(i + 16, n_terms - 1)], 0])
            weight = lanes_load(&weights[i, 0])
            effect = lanes_mul(lanes_abs(weight), lanes_splat(sizes[terms[i], 0]))
            weight = lanes_sub(weight, lanes_if_above(effect, floor, weight))
            dropped = lanes_axpy(dropped, sizes[terms[i], 1], weight)
            kept = lanes_above(effect, floor)
            while kept:
                lane = lowest_bit(kept)
                kept &= kept - 1
                kept_terms[lane * n_terms + counts[lane]] = terms[i]
                values[lane * n_terms + counts[lane]] = weights[i, lane]
                counts[lane] += 1
        lanes_store(dropped_at, dropped)
        for lane in range(bias.shape[0]):
            bias[lane] += dropped_at[lane]
            builder.append(
                Row(kept_terms + lane * n_terms, values + lane * n_terms, counts[lane]), False
            )
    return builder.finish(sizes.shape[0])
