cimport cython
from libc.math cimport INFINITY, NAN, ldexp
from libc.string cimport memcpy
from stream_priors.kernels.base.bits cimport F64s, Span, load32, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.text.values cimport Notation

cdef enum:
    JULIAN_DAY_OF_1970 = 2440588

cdef enum:  # the parts of a 16-bit float: a sign bit, 5 bits of exponent and 10 of fraction
    HALF_SIGN = 0x8000
    HALF_EXPONENT = 0x1F  # once shifted down
    HALF_FRACTION = 0x3FF
    HALF_LEADING_ONE = 0x400  # implied before the fraction, unless the exponent is 0

cdef enum Storage:  # how a column stores its values
    SIGNED, UNSIGNED, FLOAT, BIG_ENDIAN, INT96, NUMBER_TEXT, DATE_TEXT, TIME_TEXT, OPAQUE

@cython.final
cdef class Numbers:
    cdef Storage storage
    cdef double divisor
    cdef Notation notation
    cdef Buffer values
    cdef F64s convert(self, Column column) except NULL nogil

cdef double read_big_endian(Span entry) noexcept nogil
cdef double read_other(Numbers numbers, Span entry) noexcept nogil

cdef inline double read_float(Span entry) noexcept nogil:
    """Return the value of an IEEE 754 float of 8, 4 or 2 bytes."""
    cdef double wide
    cdef float narrow
    if entry.size == 8:
        memcpy(&wide, entry.at, 8)
        return wide
    if entry.size == 4:
        memcpy(&narrow, entry.at, 4)
        return narrow
    cdef u32 half = load32(entry.at)
    cdef int exponent = half >> 10 & HALF_EXPONENT
    if exponent == HALF_EXPONENT:
        wide = NAN if half & HALF_FRACTION else INFINITY
    else:
        wide = ldexp((half & HALF_FRACTION) + (HALF_LEADING_ONE if exponent else 0), max(exponent, 1) - 25)
    return -wide if half & HALF_SIGN else wide
