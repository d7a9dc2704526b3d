cimport cython
from stream_priors.kernels.base.bits cimport Bytes, Span, Spans, U32s, i64, span_of, u32, u64
from stream_priors.kernels.base.buffer cimport Buffer

cdef enum:
    MOST_CACHED = 16384
    MOST_DIRECT = 1 << 22
    AHEAD = 128
    MOST_SHORTLISTED = 64
    SHORTLIST_BITS = 11

cdef struct Entry:
    u64 head
    u64 tail
    u32 size
    u32 hash
ctypedef Entry* Entries

@cython.final
cdef class Keys:
    cdef i64 size  # ids in use, with the 0 that no key has
    cdef Buffer arena, ends, entry_memory, slot_memory, direct, shortlist
    cdef Entries entries
    cdef U32s slots
    cdef u32 mask
    cdef i64 least_slots, direct_width
    cdef Span key(self, i64 id) noexcept nogil
    cdef i64 footprint(self) noexcept nogil
    cdef i64 intern(self, Span key) except -1 nogil
    cdef int intern_spans(self, Spans keys, i64 count, U32s ids) except -1 nogil
    cdef int intern_fixed(self, Bytes at, i64 width, i64 count, U32s ids) except -1 nogil
    cdef i64 insert(self, Span key, Entry entry) except -1 nogil
    cdef int expect(self, i64 size) except -1 nogil
    cdef int build_index(self, i64 size) except -1 nogil
    cdef int place(self, i64 id) noexcept nogil
    cdef int drop_index(self) noexcept nogil
    cdef int clear(self) except -1 nogil
