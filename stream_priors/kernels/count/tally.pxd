cimport cython
from stream_priors.kernels.base.bits cimport Span, Sum, i64, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.keys cimport Keys
from stream_priors.kernels.count.pairs cimport Pairs

cdef enum:  # sizes of fields that have no bytes
    NULL_FIELD = -1
    ROW_FIELD = -2

cdef enum:
    BATCH = 256

cdef struct Batch:
    u32[BATCH] groups
    u32[BATCH] labels
    Sum[BATCH] amounts
ctypedef Batch* BatchRef

@cython.final
cdef class Tally:
    cdef Keys labels, groups  # `groups` and `pairs` are None if the keys are labels alone
    cdef Pairs pairs
    cdef Buffer sums, scratch, waiting, new_ids
    cdef i64 size  # the number of keys, plus one, as ids start at 1
    cdef i64 classes, waiting_count
    cdef readonly i64 max_classes
    cdef readonly double elements, repeats  # of lists that are taken for sets: all, and those seen before in their row
    cdef i64 group_of(self, i64 id) noexcept nogil
    cdef i64 label_of(self, i64 id) noexcept nogil
    cdef int expect_groups(self, bint has_groups) except -1 nogil
    cdef int add(self, u32 group, u32 label, Sum amount) except -1 nogil
    cdef int settle(self) except -1 nogil
    cdef int add_all(self, Tally other, i64 prefix_size) except -1 nogil

cdef i64 put_field(Buffer key, i64 offset, Span field) except -1 nogil
