cimport cython
from stream_priors.kernels.base.bits cimport Bytes, I64s, U32s, i64
from stream_priors.kernels.base.buffer cimport Buffer

cdef struct Part:
    Bytes data
    I64s offsets
    U32s positions
    i64 step  # without positions, row i has text i * step
ctypedef Part* Parts

@cython.final
cdef class Texts:
    cdef Buffer data, offsets
    cdef readonly i64 size

@cython.final
cdef class Template:
    cdef list owners
    cdef Buffer part_memory
    cdef i64 width
    cdef i64 put_row(self, Buffer out, i64 offset, i64 row) except -1 nogil
