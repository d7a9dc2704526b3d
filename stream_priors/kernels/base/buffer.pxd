cimport cython
from stream_priors.kernels.base.bits cimport Bytes, F64s, I64s, Spans, Sums, U8s, U32s, i64

@cython.final
cdef class Buffer:
    cdef i64 capacity  # in bytes, without the padding; -1 while nothing is allocated
    cdef U8s u8s
    cdef U32s u32s
    cdef I64s i64s
    cdef F64s f64s
    cdef Spans spans
    cdef Sums sums
    cdef int point_at(self, U8s memory) noexcept nogil
    cdef int reserve(self, i64 size) except -1 nogil
    cdef int reserve_zeroed(self, i64 size) except -1 nogil
    cdef i64 put(self, i64 offset, Bytes data, i64 size) except -1 nogil
    cdef int release(self) noexcept nogil

cdef object view(Bytes at, i64 size)
cdef U8s map_zeros(i64 size) except NULL nogil
