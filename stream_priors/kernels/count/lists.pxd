cimport cython
from stream_priors.kernels.base.bits cimport U8s, U32s, i64, u8, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.roles cimport Coder
from stream_priors.kernels.count.sums cimport BlockRef, JointSums
from stream_priors.kernels.count.tally cimport Tally

@cython.final
cdef class Lists:
    cdef Coder labels
    cdef object rule
    cdef bint keeps_repeats, counts_repeats
    cdef double elements, repeats
    cdef i64 identified, row_number, edition
    cdef bint has_merges, has_twins
    cdef u8 any_marks
    cdef Buffer identities, twins, last_rows, last_raw_rows, last_spellings
    cdef Buffer row_labels, cell_rows, code_identities, groups, kept, amounts
    # The row that the last block ended in.
    cdef u32 open_group
    cdef u8 open_kept
    cdef i64 open_amount
    cdef bytes raw(self, i64 id)
    cdef int identify(self) except -1 nogil
    cdef bint count_plainly(self, JointSums label_sums, JointSums row_sums) except -1 nogil
    cdef U32s label_rows(self, U32s ids) except NULL nogil
    cdef int spread(self, BlockRef rows, BlockRef cells, bint are_counts) except -1 nogil
    cdef int refuse_unreadable(self, BlockRef cells) except -1 nogil
    cdef int drop_repeats(self, BlockRef cells, bint are_counts) except -1 nogil
    cdef int refuse_twins(self, BlockRef cells) except -1 nogil
    cdef int flush(self, Tally tally) except -1 nogil
