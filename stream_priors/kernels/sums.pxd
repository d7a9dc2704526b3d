cimport cython
from stream_priors.kernels.bits cimport F64s, I64s, Sums, U8s, U32s, i64
from stream_priors.kernels.buffer cimport Buffer
from stream_priors.kernels.groups cimport Groups
from stream_priors.kernels.operands cimport Coder
from stream_priors.kernels.pairs cimport Pairs
from stream_priors.kernels.tally cimport Tally

cdef struct Block:  # side by side, an item for each of `size` rows; NULL where it plays no part
    i64 size
    U32s labels
    U32s groups
    U8s kept
    F64s amounts
ctypedef Block* BlockRef

@cython.final
cdef class JointSums:
    cdef Groups groups
    cdef Coder labels
    cdef bint whole
    cdef Pairs pairs
    cdef Buffer sums, key
    cdef i64 label_count(self) noexcept nogil
    cdef Sums by_label(self) except NULL nogil
    cdef U32s places_of(self, BlockRef block) except NULL nogil
    cdef int add(self, BlockRef block) except -1 nogil
    cdef int add_histogram(self, BlockRef block, I64s counts) except -1 nogil
    cdef int flush(self, Tally tally) except -1 nogil
