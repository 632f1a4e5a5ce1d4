"""Lets long kernels notice Ctrl-C, on the main thread and on its workers."""

from cpython.exc cimport PyErr_CheckSignals

from contextvars import ContextVar

# Each is a list that gains an item once a task of the enclosing parallel run has failed.
failures = ContextVar("failures", default=())


class Cancelled(BaseException):
    """Ends a task whose result is no longer wanted."""


cdef int check_interrupt() except -1 nogil:
    with gil:
        PyErr_CheckSignals()
        if any(failures.get()):
            raise Cancelled
    return 0
