cimport cython
from stream_priors.kernels.base.bits cimport U8s, U32s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.roles cimport Coder
from stream_priors.kernels.count.sums cimport JointSums

@cython.final
cdef class Grid:
    cdef JointSums sums
    cdef Coder labels, groups
    cdef Buffer counts, places, histogram
    cdef i64 height, width, pending_rows
    cdef int shift  # a pair of codes is counted at `group << shift | label`
    cdef bint prepare_block(self) except -1 nogil
    cdef int add(self, i64 rows, U8s kept) except -1 nogil
    cdef int fold(self) except -1 nogil
