cimport cython
from stream_priors.kernels.base.bits cimport I64s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.count.roles cimport Filter

cdef enum:
    MOST_SPAN = 4096  # of the numbers in one dictionary

cdef enum Clock:
    TICKS, INT96, ISO_TEXT, NO_CLOCK

cdef class Derived(Column):
    cdef Column source
    cdef object complain
    cdef i64 source_edition, first, least, most, rows_before
    cdef bint has_gaps, defers_errors
    cdef Buffer numbers, dictionary, code_memory, mark_memory
    cdef int convert(self, I64s numbers) except -1 nogil
    cdef i64 value_of(self, i64 number) noexcept nogil
    cdef int read_entries(self) except -1 nogil
    cdef int show_span(self) except -1 nogil
    cdef int show_entries(self) except -1 nogil
    cdef int mark_gaps(self) except -1 nogil

@cython.final
cdef class Outcomes(Derived):
    cdef Filter test

@cython.final
cdef class Periods(Derived):
    cdef Clock clock
    cdef i64 seconds, ticks, factor, months
