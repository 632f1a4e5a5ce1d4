cimport cython


@cython.final
cdef class Buffer:
    cdef char* data
    cdef size_t capacity

    cdef int resize(self, size_t capacity) except -1 nogil
    cdef void* zeros(self, size_t size) except NULL nogil
    cdef void take_over(self, Buffer other) noexcept nogil
    cdef object into_array(self, Py_ssize_t count, dtype)


cdef inline void* room(Buffer buffer, size_t size) except NULL nogil:
    """The buffer's memory, grown to hold `size` bytes. Its contents stay, but it may move."""
    if size >= buffer.capacity:
        buffer.resize(max(size + 64, 2 * buffer.capacity))
    return buffer.data
