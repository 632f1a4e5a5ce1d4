"""Moves weights between the solver's lanes and the scorer's stores."""

from libc.math cimport fabsf
from libc.stdint cimport int8_t
from libc.string cimport memcpy

from ..runtime.buffers cimport Buffer, room
from ..runtime.primitives cimport (
    LANES, lanes, lanes_above, lanes_abs, lanes_load, lanes_max, lanes_mul, lanes_splat,
    lanes_store, lowest_bit,
)
from ..runtime.ranking cimport largest
from ..sparse.rows cimport Rows, RowsBuilder
from ..runtime.types cimport Row, offset_t, term_t


def fill(Rows columns, const float[::1] by_term, const float[::1] by_output, float[:, ::1] table):
    """table[t, j] = columns[j, t] + by_term[t] + by_output[j], in bands that stay in the cache."""
    cdef offset_t[::1] places = columns.indptr.copy()
    cdef Py_ssize_t width = columns.n_rows, band = max(64, 32768 // width), first = 0, last, t, j
    cdef const term_t* terms = columns.matrix.indices
    cdef offset_t place, end
    cdef float* target
    with nogil:
        while first < columns.n_terms:
            last = min(first + band, columns.n_terms)
            for t in range(first, last):
                target = &table[t, 0]
                for j in range(width):
                    target[j] = by_term[t] + by_output[j]
            for j in range(width):
                place, end = places[j], columns.matrix.indptr[j + 1]
                while place < end and terms[place] < last:
                    table[terms[place], j] += columns.matrix.data[place]
                    place += 1
                places[j] = place
            first = last


def drain_into(float[:, ::1] block, float[:, :] columns):
    """Copies the block's first lanes to `columns`, whose rows are contiguous, and zeroes it."""
    cdef Py_ssize_t term, lane, width = columns.shape[1]
    with nogil:
        for term in range(block.shape[0]):
            if width == LANES:
                memcpy(&columns[term, 0], &block[term, 0], LANES * sizeof(float))
            else:
                for lane in range(width):
                    columns[term, lane] = block[term, lane]
            lanes_store(&block[term, 0], lanes_splat(0))


def scatter(const float[:, ::1] packed, const term_t[::1] terms, float[:, ::1] block):
    """block[terms] = packed, for rows of LANES weights."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(terms.shape[0]):
            lanes_store(&block[terms[i], 0], lanes_load(&packed[i, 0]))


def drain_pruned(float[:, ::1] block, Py_ssize_t width, float share):
    """A sparse row per lane, of the weights above `share` of its largest. Zeroes the block."""
    cdef Py_ssize_t term, lane, n_terms = block.shape[0]
    cdef Py_ssize_t sizes[LANES]
    cdef Buffer term_memory = Buffer(), value_memory = Buffer()
    cdef term_t* terms = <term_t*>room(term_memory, LANES * n_terms * sizeof(term_t))
    cdef float* values = <float*>room(value_memory, LANES * n_terms * sizeof(float))
    cdef RowsBuilder builder = RowsBuilder()
    cdef lanes floors = lanes_splat(0)
    cdef unsigned kept
    with nogil:
        for lane in range(LANES):
            sizes[lane] = 0
        for term in range(n_terms):
            floors = lanes_max(floors, lanes_abs(lanes_load(&block[term, 0])))
        floors = lanes_mul(floors, lanes_splat(share))
        for term in range(n_terms):
            kept = lanes_above(lanes_abs(lanes_load(&block[term, 0])), floors)
            while kept:
                lane = lowest_bit(kept)
                kept &= kept - 1
                terms[lane * n_terms + sizes[lane]] = <term_t>term
                values[lane * n_terms + sizes[lane]] = block[term, lane]
                sizes[lane] += 1
            lanes_store(&block[term, 0], lanes_splat(0))
        for lane in range(width):
            builder.append(Row(terms + lane * n_terms, values + lane * n_terms, sizes[lane]), False)
    return builder.finish(n_terms)


def quantise(const float[:, ::1] weights, int8_t[:, ::1] rounded, float[::1] scales):
    """Rounds each term's weights to whole multiples, from -127 to 127, of a scale of its own."""
    cdef Py_ssize_t term, j, width = weights.shape[1]
    cdef Buffer memory = Buffer()
    cdef float* sizes = <float*>room(memory, width * sizeof(float))
    cdef const float* source
    cdef int8_t* target
    cdef float steps
    with nogil:
        for term in range(weights.shape[0]):
            source, target = &weights[term, 0], &rounded[term, 0]
            for j in range(width):
                sizes[j] = fabsf(source[j])
            scales[term] = largest(sizes, width) / 127
            steps = 1 / max(scales[term], <float>1e-30)
            for j in range(width):
                target[j] = <int8_t>(<int>(source[j] * steps + <float>128.5) - 128)


def add_mixtures(float[:, ::1] weights, Rows mixtures):
    """Adds to the weights of each of the first terms its mixture of the later terms' weights."""
    cdef Py_ssize_t index, i, j, width = weights.shape[1]
    cdef float* target
    cdef const float* source
    cdef float share
    with nogil:
        for index in range(mixtures.n_rows):
            target = &weights[index, 0]
            for i in range(mixtures.matrix.indptr[index], mixtures.matrix.indptr[index + 1]):
                source, share = &weights[mixtures.matrix.indices[i], 0], mixtures.matrix.data[i]
                for j in range(width):
                    target[j] += share * source[j]
