cimport cython
from stream_priors.kernels.base.bits cimport U32s, i64, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.keys cimport Keys

@cython.final
cdef class Pairs:
    cdef i64 size  # the number of pairs, plus one, as they are numbered from 1
    cdef Buffer members, grid, block
    cdef Keys keys
    cdef int shift
    cdef i64 grid_rows
    cdef bint hashed
    cdef int fit(self, i64 firsts, i64 seconds) except -1 nogil
    cdef i64 append(self, u32 first, u32 second) except -1 nogil
    cdef U32s encode(self, U32s firsts, U32s seconds, i64 count) except NULL nogil
    cdef int drop_index(self) except -1 nogil
    cdef int clear(self) except -1 nogil
