from libc.stdint cimport int32_t, int64_t

ctypedef int32_t term_t    # a column of the document-term matrix
ctypedef int64_t offset_t  # a position among the nonzeros; may pass 2**31


cdef struct Row:
    const term_t* terms
    const float* values
    Py_ssize_t size


cdef struct Matrix:
    const offset_t* indptr  # row i owns indices[indptr[i]:indptr[i + 1]]
    const term_t* indices
    const float* data
    Py_ssize_t n_rows
    Py_ssize_t n_terms


cdef inline Row row_at(const Matrix* matrix, Py_ssize_t index) noexcept nogil:
    cdef offset_t start = matrix.indptr[index]
    cdef Row row
    row.terms = matrix.indices + start
    row.values = matrix.data + start
    row.size = matrix.indptr[index + 1] - start
    return row
