cimport cython
from stream_priors.kernels.base.bits cimport F64s, I64s, Sum, Sums, U8s, U32s, i64, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.groups cimport Groups
from stream_priors.kernels.count.roles cimport Coder
from stream_priors.kernels.count.pairs cimport Pairs
from stream_priors.kernels.count.tally cimport Tally

cdef enum:  # with weights, each of the first LANED_IDS ids has LANES sums: see `spread_over_lanes`
    LANES = 4
    LANED_IDS = 32
    EXTRA_SUMS = (LANES - 1) * LANED_IDS  # these come first in `sums`, before the one that every id has

cdef struct Block:  # arrays with an item for each of `size` rows; an array that the count does not use is NULL
    i64 size
    U32s labels
    U32s groups
    U8s kept  # 1 for a row to count, and otherwise 0
    F64s amounts  # weights, or whole counts as int64
ctypedef Block* BlockRef

@cython.final
cdef class JointSums:
    cdef Groups groups
    cdef Coder labels
    cdef bint whole, has_lanes  # whether the amounts are whole counts, and whether they are weights
    cdef u32 turn  # the rows so far, which decide the next row's lane
    cdef Pairs pairs
    cdef Buffer sums, key, places
    cdef U32s block_places  # the place of each row that `add` last added
    cdef Buffer lengths  # each place's length sum, which `Items` keeps; None for other counts
    cdef i64 label_count(self) noexcept nogil
    cdef i64 label_at(self, i64 id) noexcept nogil
    cdef Sums by_label(self) except NULL nogil
    cdef U32s find_places(self, BlockRef block) except NULL nogil
    cdef i64 reserve_sums(self) except -1 nogil
    cdef U32s spread_over_lanes(self, U32s ids, i64 size) except NULL nogil
    cdef Sum sum_of(self, i64 id) noexcept nogil
    cdef int add(self, BlockRef block) except -1 nogil
    cdef int add_histogram(self, BlockRef block, I64s counts) except -1 nogil
    cdef int flush(self, Tally tally) except -1 nogil

cdef int add_counts(Sums sums, U32s ids, BlockRef block) except -1 nogil
