cimport cython
from stream_priors.kernels.base.bits cimport I64s, U8s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.count.counter cimport Objects
from stream_priors.kernels.count.roles cimport Coder

cdef enum:  # what a cell says of its class, in the order of STATES
    NO, YES, UNKNOWN, WRONG

cdef enum:
    LENGTH = WRONG  # in an entry's place for a state: a wrong cell is never counted
    STATE_BITS = 2

@cython.final
cdef class States:
    cdef Column column
    cdef Coder coder
    cdef object rule
    cdef i64 judged, edition, rows
    cdef Buffer by_id, by_code
    cdef U8s of_codes(self) except NULL nogil
    cdef bytes raw(self, i64 id)
    cdef int forget_if_full(self) except -1 nogil
    cdef i64 id_of(self, i64 cell) noexcept nogil
    cdef int take_into(self, i64 rows, U8s states, i64 stride) except -1 nogil
    cdef int count_until(self, i64 goal, i64 end, I64s totals) except -1 nogil

cdef class Indicators(Column):
    cdef Buffer entry_memory, mark_memory, culprits
    cdef int make_room(self, i64 cells) except -1 nogil
    cdef int blame(self, i64 cell, i64 culprit) except -1 nogil

@cython.final
cdef class VectorColumn(Indicators):
    cdef Column source
    cdef States states
    cdef i64 row_start
    cdef int append_block(self) except -1 nogil

@cython.final
cdef class LabelColumns(Indicators):
    cdef tuple states
    cdef Objects items  # the same, in reach without the GIL
    cdef i64 size, stride, rows_taken
    cdef Buffer matrix, total_memory
