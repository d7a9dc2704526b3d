cimport cython
from stream_priors.kernels.base.bits cimport F64s
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.text.values cimport Notation

cdef enum Storage:
    SIGNED, UNSIGNED, FLOAT, BIG_ENDIAN, INT96, NUMBER_TEXT, DATE_TEXT, TIME_TEXT, OPAQUE

@cython.final
cdef class Numbers:
    cdef Storage storage
    cdef double divisor
    cdef Notation notation
    cdef Buffer values
    cdef F64s convert(self, Column column) except NULL nogil
