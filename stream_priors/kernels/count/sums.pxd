cimport cython
from stream_priors.kernels.base.bits cimport F64s, I64s, Sum, Sums, U8s, U32s, i64, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.groups cimport Groups
from stream_priors.kernels.count.roles cimport Coder
from stream_priors.kernels.count.pairs cimport Pairs
from stream_priors.kernels.count.tally cimport Tally

cdef enum:
    LANES = 4
    LANED_IDS = 32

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
    cdef bint whole, has_lanes
    cdef u32 turn
    cdef Pairs pairs
    cdef Buffer sums, key, places
    cdef i64 label_count(self) noexcept nogil
    cdef Sums by_label(self) except NULL nogil
    cdef U32s places_of(self, BlockRef block) except NULL nogil
    cdef i64 make_room(self) except -1 nogil
    cdef U32s spread_over_lanes(self, U32s ids, i64 size) except NULL nogil
    cdef Sum sum_of(self, i64 id) noexcept nogil
    cdef int add(self, BlockRef block) except -1 nogil
    cdef int add_histogram(self, BlockRef block, I64s counts) except -1 nogil
    cdef int flush(self, Tally tally) except -1 nogil
