cimport cython
from stream_priors.kernels.base.bits cimport Bytes, I32s, I64s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column

cdef enum Form:
    FIXED, BITS, OFFSETS, LARGE_OFFSETS, VIEWS

cdef struct Array:
    Form form
    i64 width, start, end  # the values from `start` are yet to be read
    Bytes validity
    Bytes first  # the values, offsets or views
    Bytes data  # what offsets point into

@cython.final
cdef class ArrowColumn(Column):
    cdef object owners
    cdef Array values, indices
    cdef Buffer view_data, copies, span_memory, code_memory
    cdef int show_values(self, i64 count) except -1 nogil
    cdef int show_views(self, i64 count) except -1 nogil

@cython.final
cdef class ArrowListColumn(Column):
    cdef ArrowColumn items
    cdef object owner
    cdef I64s sizes
    cdef i64 left, unread  # rows not yet begun, and items of the last that was
    cdef Buffer code_memory, mark_memory
