# Sums of table rows that wait in a queue, so that later rows are fetched while earlier ones add.

from libc.stdint cimport int32_t

from ..runtime.primitives cimport prefetch
from ..sparse.dense_rows cimport RUN, add_run
from .hashing cimport LONGEST, WINDOW

cdef enum:
    PATIENCE = 1024  # rows that may wait before more come
    MOST_AT_ONCE = PATIENCE + WINDOW * LONGEST
    CAPACITY = PATIENCE + MOST_AT_ONCE + 1


cdef struct RowQueue:
    const float* rows[CAPACITY]
    float* targets[CAPACITY]  # sum i adds the rows from ends[i - 1] to ends[i] to targets[i]
    int32_t ends[CAPACITY]
    float ones[RUN]
    Py_ssize_t n_rows, n_sums, width
    Py_ssize_t block  # rows that are added together, and fetched ahead


cdef inline void open_queue(RowQueue* queue, Py_ssize_t width) noexcept nogil:
    cdef int i
    for i in range(RUN):
        queue.ones[i] = 1
    queue.n_rows, queue.n_sums, queue.width = 0, 0, width
    queue.block = min(max(512 // width, 4), <Py_ssize_t>RUN)


cdef inline const float** next_rows(RowQueue* queue) noexcept nogil:
    """Where to list up to MOST_AT_ONCE rows, for one or more calls of `enqueue`."""
    if queue.n_rows > PATIENCE:
        flush(queue)
    return queue.rows + queue.n_rows


cdef inline void enqueue(RowQueue* queue, Py_ssize_t n_rows, float* target) noexcept nogil:
    """The next of the listed rows are to be added to `target`, after all that came before."""
    queue.n_rows += n_rows
    queue.targets[queue.n_sums], queue.ends[queue.n_sums] = target, <int32_t>queue.n_rows
    queue.n_sums += n_rows > 0


cdef inline void fetch_row(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t j
    prefetch(row)
    for j in range(16, width, 16):
        prefetch(row + j)
    prefetch(row + width - 1)


cdef inline void flush(RowQueue* queue) noexcept nogil:
    """Each target takes its rows one by one in order, so no result depends on when this runs."""
    cdef Py_ssize_t number, i, stop, start = 0, fetched = 0, width = queue.width
    cdef float* target
    cdef float total
    for number in range(queue.n_sums):
        target = queue.targets[number]
        while start < queue.ends[number]:
            stop = min(start + queue.block, <Py_ssize_t>queue.ends[number])
            while fetched < stop + queue.block:
                for i in range(fetched, min(fetched + queue.block, queue.n_rows)):
                    fetch_row(queue.rows[i], width)
                fetched += queue.block
            if width == 1:  # a whole vector would often reach into another cache line
                total = target[0]
                for i in range(start, stop):
                    total += queue.rows[i][0]
                target[0] = total
            else:
                add_run(queue.rows + start, queue.ones, stop - start, width, 0, target)
            start = stop
    queue.n_rows = queue.n_sums = 0
