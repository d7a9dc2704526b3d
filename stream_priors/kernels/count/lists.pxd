cimport cython
from stream_priors.kernels.base.bits cimport Span, U8s, U32s, i64, u8, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.count.roles cimport Coder
from stream_priors.kernels.count.sums cimport BlockRef, JointSums

@cython.final
cdef class Splitter(Column):
    cdef Column text
    cdef bytes separator_bytes
    cdef Span separator
    cdef Buffer nothing, piece_memory, code_memory, mark_memory
    cdef int append(self, Span piece, u8 mark) except -1 nogil
    cdef int split(self, Span cell) except -1 nogil

@cython.final
cdef class Lists:
    cdef Coder labels
    cdef object rule
    cdef i64 identified, row_number
    cdef bint has_twins
    cdef Buffer identities, twins, last_rows, last_spellings, row_labels, cell_rows, groups, kept, amounts
    # The row that the last block ended in.
    cdef u32 open_group
    cdef u8 open_kept
    cdef i64 open_amount
    cdef bytes raw(self, i64 id)
    cdef bint count_plainly(self, JointSums label_sums, JointSums row_sums) except -1 nogil
    cdef int identify(self) except -1 nogil
    cdef U32s label_rows(self, U32s ids) except NULL nogil
    cdef int spread(self, BlockRef rows, BlockRef cells) except -1 nogil
    cdef int refuse_twins(self, BlockRef cells) except -1 nogil
    cdef int clear(self) except -1 nogil
