cimport cython
from stream_priors.kernels.base.bits cimport I64s, U8s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.count.counter cimport Objects
from stream_priors.kernels.count.roles cimport Coder

cdef enum:  # what a cell says of its class, in the order of STATES
    NO, YES, UNKNOWN, WRONG

cdef enum:  # an entry is `position << STATE_BITS | state`
    LENGTH = WRONG  # the state of a vector's length entry; the number is free because a wrong cell is never counted
    STATE_BITS = 2

@cython.final
cdef class States:
    cdef Column column
    cdef Coder coder
    cdef object rule
    cdef i64 ids_judged, edition, rows
    cdef Buffer by_id, by_code
    cdef U8s states_by_code(self) except NULL nogil
    cdef bytes raw(self, i64 id)
    cdef int forget_if_full(self) except -1 nogil
    cdef i64 id_of(self, i64 cell) noexcept nogil
    cdef int take_into(self, i64 rows, U8s states, i64 stride) except -1 nogil
    cdef int count_until(self, i64 goal, i64 end, I64s totals) except -1 nogil

cdef class Indicators(Column):
    cdef Buffer entry_memory, mark_memory, error_sources
    cdef int reserve_cells(self, i64 cells) except -1 nogil
    cdef int record_error(self, i64 cell, i64 error_source) except -1 nogil

@cython.final
cdef class VectorColumn(Indicators):
    cdef Column source
    cdef States states
    cdef i64 row_start  # the cell that has the length of the last row
    cdef int append_block(self) except -1 nogil

@cython.final
cdef class LabelColumns(Indicators):
    cdef tuple states
    cdef Objects items  # the items of `states`, which can be read without the GIL
    cdef i64 size, stride, rows_taken
    cdef Buffer matrix, total_memory
