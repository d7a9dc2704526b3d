from stream_priors.kernels.base.bits cimport Bytes, i32, i64, u32, u64, u8

cdef struct SortKey:
    u8[16] head  # the first bytes, which settle most comparisons
    Bytes at
    i32 size  # negative ones come last
    u32 id
ctypedef SortKey* Sortable
ctypedef const void* Opaque

cdef int fill_head(Sortable key, bint is_integer) noexcept nogil
cdef int sort_keys(Sortable keys, Sortable spare, i64 count, i64 depth) noexcept nogil
