from stream_priors.kernels.base.bits cimport Bytes, i32, i64, u8, u32, u64

cdef enum:
    HEAD_BYTES = 16
    SIGN_BIT = 0x80
    HIGHEST_BYTE = 0xFF

cdef struct SortKey:
    u8[HEAD_BYTES] head  # the first bytes, which settle most comparisons
    Bytes at
    i32 size  # keys with a negative size sort last
    u32 id  # for the caller, to tell which key this was
ctypedef SortKey* Sortable
ctypedef const void* Opaque

cdef int fill_head(Sortable key, bint is_integer) noexcept nogil
cdef int sort_keys(Sortable keys, Sortable spare, i64 count, i64 depth) noexcept nogil
cdef int compare(Opaque first, Opaque second) noexcept nogil
