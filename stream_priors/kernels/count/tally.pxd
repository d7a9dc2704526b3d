cimport cython
from stream_priors.kernels.base.bits cimport Bytes, CursorRef, Span, Sum, U32s, i64, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.keys cimport Keys
from stream_priors.kernels.count.pairs cimport Pairs

cdef enum:  # sizes of fields that have no bytes
    NULL_FIELD = -1
    ROW_FIELD = -2

cdef enum:
    BATCH = 256  # how many keys are added or interned at a time
    WHOLE_KEY = -1  # in place of a field's position

cdef struct Batch:
    u32[BATCH] groups
    u32[BATCH] labels
    Sum[BATCH] amounts
    double[BATCH] lengths
ctypedef Batch* BatchRef

@cython.final
cdef class Tally:
    cdef Keys labels, groups  # `groups` and `pairs` are None if the keys are labels alone
    cdef Pairs pairs
    cdef Buffer sums, scratch, pending, new_ids
    cdef bint has_lengths  # whether every key has a length sum in `lengths`, as those of items do
    cdef Buffer lengths
    cdef i64 size  # the number of keys, plus one, as ids start at 1
    cdef i64 classes, pending_count
    cdef readonly i64 max_classes
    cdef readonly double elements, repeats  # in lists taken for sets: all items, and those repeated in their row
    cdef i64 group_of(self, i64 id) noexcept nogil
    cdef i64 label_of(self, i64 id) noexcept nogil
    cdef int expect_groups(self, bint has_groups) except -1 nogil
    cdef int add(self, u32 group, u32 label, Sum amount, double length_sum) except -1 nogil
    cdef int add_pending(self) except -1 nogil
    cdef int add_all(self, Tally other, i64 prefix_size) except -1 nogil

cdef i64 put_field(Buffer key, i64 offset, Span field) except -1 nogil
cdef Bytes next_field(CursorRef cursor) noexcept nogil
cdef Span field_at(Span key, i64 position) noexcept nogil
cdef i64 count_fields(Span key) except -1
cdef list sort_values(Keys fields, U32s places, bint are_integers)
cdef int intern_all(Keys into, Keys keys, i64 position, U32s ids) except -1 nogil
cdef int add_stored(Tally tally, Span key, Sum amount, double length_sum) except -1
