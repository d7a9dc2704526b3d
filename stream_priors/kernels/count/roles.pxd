cimport cython
from stream_priors.kernels.base.bits cimport F64s, I64s, Span, U8s, U32s, i64, u8, u64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.base.keys cimport Keys
from stream_priors.kernels.count.numbers cimport Numbers

cdef enum:  # flags, so that the verdicts of several filters combine by OR
    PASSES = 0
    FAILS = 1
    UNFIT = 2
    MISSING = 4

cdef class Role:
    cdef Column column
    cdef i64 edition
    cdef Buffer table, block
    cdef bint is_stale(self) noexcept nogil
    cdef object raw(self, i64 cell)

@cython.final
cdef class Coder(Role):
    cdef Keys keys
    cdef U32s ids_of_entries(self) except NULL nogil
    cdef U32s encode(self) except NULL nogil
    cdef int value(self, i64 id, Span* found) except -1 nogil
    cdef int clear(self) except -1 nogil

@cython.final
cdef class Amounts(Role):
    cdef Numbers numbers
    cdef object rule
    cdef bint whole
    cdef F64s values
    cdef u64 unit
    cdef i64 decimal_count(self, double value, Span entry) noexcept nogil
    cdef int convert(self) except -1 nogil
    cdef F64s read(self) except NULL nogil

@cython.final
cdef class Filter(Role):
    cdef Numbers numbers
    cdef object rule
    cdef u8 below, above
    cdef Buffer lows, highs, needle_marks
    cdef i64 ranges
    cdef u64 needle_mask
    cdef Keys asked
    cdef Buffer answers
    cdef int ask(self, Span entry) except -1 nogil
    cdef bint is_near(self, double value) noexcept nogil
    cdef int judge_entries(self) except -1 nogil
    cdef int refuse_unfit(self, i64 cell, i64 row) except -1
    cdef int sift(self, U8s verdicts) except -1 nogil
