from ..runtime.buffers cimport Buffer
from ..runtime.types cimport Row, term_t


cdef int sort_row(Row row, term_t* terms, float* values, Buffer spare) except -1 nogil
