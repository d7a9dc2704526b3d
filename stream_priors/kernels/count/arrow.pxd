cimport cython
from stream_priors.kernels.base.bits cimport Bytes, I32s, I64s, i64, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column

cdef enum Form:  # how an Arrow array lays its values out
    FIXED, BITS, OFFSETS, LARGE_OFFSETS, VIEWS

cdef struct Array:
    Form form
    i64 width, start, end  # the values from `start` are yet to be read
    Bytes validity  # a bit for each value, 0 for null; NULL if there are no nulls
    Bytes first  # the values, offsets or views
    Bytes data  # what offsets point into

@cython.final
cdef class ArrowColumn(Column):
    cdef object owners  # keeps the arrays alive
    cdef Array values, indices
    cdef Buffer view_data, copies, span_memory, code_memory
    cdef int copy_values(self, i64 count) except -1 nogil
    cdef int copy_views(self, i64 count) except -1 nogil

@cython.final
cdef class ArrowListColumn(Column):
    cdef ArrowColumn items
    cdef object owner  # keeps the array of sizes alive
    cdef I64s sizes
    cdef i64 left, unread  # the rows not yet started, and the items left of the last row that was
    cdef Buffer code_memory, mark_memory

cdef Bytes address_of(object buffer) except? NULL
cdef Array describe_array(object array, list buffers, str form) except *

cdef inline u32 bit_at(Bytes bits, i64 at) noexcept nogil:
    """Return bit number `at` of a bitmap."""
    return bits[at >> 3] >> (at & 7) & 1

cdef inline i64 offset_at(Array array, i64 at) noexcept nogil:
    """Return where value number `at` starts in `array.data`."""
    return (<I32s>array.first)[at] if array.form == OFFSETS else (<I64s>array.first)[at]
