cimport cython
from stream_priors.kernels.base.bits cimport Bytes, Cursor, I64s, Span, U8s, U32s, i64, u32
from stream_priors.kernels.base.buffer cimport Buffer

cdef struct Runs:
    Cursor cursor
    int width
    i64 left  # in this run
    Bytes packed  # NULL if this run repeats `value`
    i64 bit
    u32 value
ctypedef Runs* RunsRef

cdef Runs runs_over(Span data, int width) noexcept nogil
cdef Runs packed_bits(Span data) noexcept nogil
cdef int unpack_bytes(RunsRef stored, i64 count, U8s into) except -1 nogil
cdef int unpack(RunsRef runs, i64 count, U32s into) except -1 nogil
cdef bint skip_repeats(RunsRef runs, i64 count, u32 value) except -1 nogil
cdef i64 count_ones(RunsRef stored, i64 count) except -1 nogil

@cython.final
cdef class Histogram:
    cdef Buffer counts, windows
    cdef i64 entries, reach, pending
    cdef int width
    cdef int reset(self, i64 entries) except -1 nogil
    cdef int add(self, RunsRef stored, i64 count) except -1 nogil
    cdef int widen(self, i64 reach) except -1 nogil
    cdef int fold(self) noexcept nogil
    cdef I64s totals(self) except NULL nogil
