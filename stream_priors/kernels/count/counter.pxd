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
    cdef bint fills  # whether a row with no label is given one
    cdef Groups groups
    cdef Amounts amounts
    cdef tuple filters, other_columns  # the columns are those of the groups, filters and amounts
    cdef Objects filter_items, other_items  # the items of those tuples, which can be read without the GIL
    cdef i64 filter_count, other_count
    cdef Lists lists
    cdef Grid grid
    cdef JointSums label_sums, row_sums  # `row_sums` counts the whole rows of a list column
    cdef Buffer verdicts, known_missing
    cdef bytearray halt_owner
    cdef U8s halt
    cdef i64 flush_threshold  # in bytes; 0 until `flush_if_full` sets it
    cdef readonly i64 rows  # counted so far
    cdef int count_rows(self, i64 rows) except -1 nogil
    cdef int check_halt(self) except -1 nogil
    cdef bint count_histogram(self, i64 most) except -1 nogil
    cdef i64 rows_available(self, i64 most) except -1 nogil
    cdef int count_block(self, i64 most) except -1 nogil
    cdef int count_jointly(self, i64 size) except -1 nogil
    cdef U8s apply_filters(self, i64 rows) except NULL nogil
    cdef int check_amounts(self, BlockRef rows) except -1 nogil
    cdef bint is_missing(self, i64 label) except -1 nogil
    cdef int flush_if_full(self) except -1 nogil
    cdef int flush(self) except -1 nogil

cdef void mark_unfit(Column column, U8s verdicts) noexcept nogil
