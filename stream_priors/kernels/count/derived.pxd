cimport cython
from stream_priors.kernels.base.bits cimport I64s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.count.roles cimport Filter

cdef enum:
    MAX_RANGE = 4096  # the most numbers in a dictionary that is a whole range

cdef enum Clock:  # how a column stores a time
    TICKS, INT96, ISO_TEXT, NO_CLOCK

cdef class Derived(Column):
    cdef Column source
    cdef object complain
    cdef i64 source_edition, rows_before
    cdef i64 first  # the number that has code 0 in a range dictionary
    cdef i64 lowest, highest  # of the numbers for the source's dictionary
    cdef bint has_gaps, defers_errors
    cdef Buffer numbers, dictionary, code_memory, mark_memory
    cdef int convert(self, I64s numbers) except -1 nogil
    cdef i64 value_of(self, i64 number) noexcept nogil
    cdef int read_entries(self) except -1 nogil
    cdef int use_range_dictionary(self) except -1 nogil
    cdef int use_entry_dictionary(self) except -1 nogil
    cdef int mark_gaps(self) except -1 nogil

@cython.final
cdef class Outcomes(Derived):
    cdef Filter test

@cython.final
cdef class Periods(Derived):
    cdef Clock clock
    cdef i64 seconds  # in one step of `convert`, which is an hour or a day
    cdef i64 ticks, factor  # steps = stored value // ticks * factor
    cdef i64 months  # in one period; 0 for hours and days

cdef inline i64 floor_divide(i64 value, i64 divisor) noexcept nogil:
    """Divide by a positive number and round down. In a kernel, `//` rounds toward zero, as C does."""
    return value // divisor - (value % divisor < 0)
