cimport cython
from cpython.ref cimport PyObject
from stream_priors.kernels.base.bits cimport U8s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.count.grid cimport Grid
from stream_priors.kernels.count.groups cimport Groups
from stream_priors.kernels.count.lists cimport Lists
from stream_priors.kernels.count.roles cimport Amounts, Coder
from stream_priors.kernels.count.sums cimport BlockRef, JointSums
from stream_priors.kernels.count.tally cimport Tally

ctypedef PyObject** Objects

@cython.final
cdef class Counter:
    cdef Tally tally
    cdef Column label
    cdef Coder labels
    cdef object label_rule
    cdef bint fills
    cdef Groups groups
    cdef Amounts amounts
    cdef tuple filters, others
    cdef Objects filter_items, other_items  # the same, in reach without the GIL
    cdef i64 filter_count, other_count
    cdef Lists lists
    cdef Grid grid
    cdef JointSums label_sums, row_sums
    cdef Buffer verdicts, excused
    cdef bytearray halt_owner
    cdef U8s halt
    cdef i64 most_held
    cdef bint is_flattened  # `label` gives the items of lists, and not their rows
    cdef readonly i64 rows
    cdef int count_rows(self, i64 rows) except -1 nogil
    cdef int count_items(self) except -1 nogil
    cdef int check_halt(self) except -1 nogil
    cdef bint count_histogram(self, i64 most) except -1 nogil
    cdef i64 rows_at_hand(self, i64 most) except -1 nogil
    cdef int count_block(self, i64 most) except -1 nogil
    cdef int count_jointly(self, i64 size) except -1 nogil
    cdef U8s sift(self, i64 rows) except NULL nogil
    cdef int check_amounts(self, BlockRef rows) except -1 nogil
    cdef bint is_missing(self, i64 label) except -1 nogil
    cdef int flush_if_full(self) except -1 nogil
    cdef int flush(self) except -1 nogil
