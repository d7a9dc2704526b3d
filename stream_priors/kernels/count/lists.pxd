from stream_priors.kernels.base.bits cimport U8s, U32s, i64, u8, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.roles cimport Coder
from stream_priors.kernels.count.sums cimport BlockRef, JointSums
from stream_priors.kernels.count.tally cimport Tally

cdef class Lists:
    cdef Coder labels
    cdef object rule
    cdef bint keeps_repeats, counts_repeats
    cdef double elements, repeats
    cdef i64 ids_identified, row_number, edition
    cdef bint has_merges  # whether two raw values have the same identity
    cdef bint has_twins  # whether a value's twin differs from its identity
    cdef u8 any_marks  # the marks of all the block's cells, ORed together
    cdef Buffer identities, twins  # by id
    cdef Buffer last_rows, last_raw_rows  # the last row that each identity, and each id, was seen in
    cdef Buffer last_spellings  # for each twin: the last row that it was seen in, and its id there
    cdef Buffer row_labels, cell_rows, code_identities, groups, kept, amounts
    # These belong to the row that the last block ended in.
    cdef u32 open_group
    cdef u8 open_kept
    cdef i64 open_amount
    cdef bytes raw(self, i64 id)
    cdef int identify(self) except -1 nogil
    cdef bint count_alone(self, JointSums label_sums, JointSums row_sums) except -1 nogil
    cdef U32s classify_rows(self, U32s ids) except NULL nogil
    cdef int spread_over_cells(self, BlockRef rows, BlockRef cells, bint are_counts) except -1 nogil
    cdef int add_cells(self, JointSums label_sums, BlockRef cells) except -1 nogil
    cdef int refuse_unreadable(self, BlockRef cells) except -1 nogil
    cdef int drop_repeats(self, BlockRef cells, bint are_counts) except -1 nogil
    cdef int refuse_twins(self, BlockRef cells) except -1 nogil
    cdef int flush(self, Tally tally) except -1 nogil
