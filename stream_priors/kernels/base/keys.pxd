cimport cython
from stream_priors.kernels.base.bits cimport Bytes, Span, Spans, U32s, i64, span_of, u32, u64, unlikely
from stream_priors.kernels.base.buffer cimport Buffer

cdef enum:
    MAX_CACHED = 16384  # the most keys in a table that is taken to fit the processor's cache
    MAX_DIRECT = 1 << 22  # integer keys from this value on are always hashed
    PREFETCH_KEYS = 128  # how many keys `intern_uncached` looks up at once
    MAX_SHORTLISTED = 64  # the most keys in a table that uses `intern_few`
    SHORTLIST_BITS = 11  # the shortlist has 2^11 places

cdef struct Entry:
    u64 head  # with `tail`: a short key padded with zeros, or the last 16 bytes of a long one
    u64 tail
    u32 size
    u32 hash
ctypedef Entry* Entries

@cython.final
cdef class Keys:
    cdef i64 size  # ids in use, with the 0 that no key has
    cdef Buffer arena, ends  # key `id` is the bytes of `arena` from ends[id - 1] to ends[id]
    cdef Buffer entry_memory, slot_memory, direct, shortlist
    cdef Entries entries
    cdef U32s slots  # NULL while there is no index
    cdef u32 mask  # the number of slots, less one
    cdef i64 min_slots, direct_width
    cdef Span key(self, i64 id) noexcept nogil
    cdef i64 footprint(self) noexcept nogil
    cdef i64 intern(self, Span key) except -1 nogil
    cdef int intern_spans(self, Spans keys, i64 count, U32s ids) except -1 nogil
    cdef int intern_fixed(self, Bytes at, i64 width, i64 count, U32s ids) except -1 nogil
    cdef i64 insert(self, Span key, Entry entry) except -1 nogil
    cdef int expect(self, i64 size) except -1 nogil
    cdef int build_index(self, i64 size) except -1 nogil
    cdef int add_to_index(self, i64 id) noexcept nogil
    cdef int drop_index(self) noexcept nogil
    cdef int clear(self) except -1 nogil

    cdef inline Entry make_entry(self, Span key, u64 head_seed, u64 tail_seed) noexcept nogil
    cdef inline bint has_same_start(self, i64 id, Span key) noexcept nogil
    cdef inline bint is_same(self, Entries stored, i64 id, Entry entry, Span key) noexcept nogil
    cdef i64 find(self, Span key, Entry entry) except -1 nogil
    cdef int intern_each(self, Spans spans, Bytes base, i64 width, i64 count, U32s ids) except -1 nogil
    cdef inline int intern_cached(self, Spans spans, Bytes base, i64 width, i64 count, U32s ids) except -1 nogil
    cdef i64 intern_few(self, Spans spans, i64 count, U32s ids) except -1 nogil
    cdef inline int intern_uncached(self, Spans spans, Bytes base, i64 width, i64 count, U32s ids) except -1 nogil
    cdef i64 intern_small_integers(self, Bytes base, i64 width, i64 count, U32s ids) except -1 nogil

cdef inline Span key_at(Spans spans, Bytes base, i64 width, i64 at) noexcept nogil:
    """Return key number `at`: from keys of one `width` at `base`, or from `spans` if `width` is 0."""
    return span_of(base + at * width, width) if width else spans[at]

cdef inline u32 guess_id(U32s slots, u32 mask, u32 hash) noexcept nogil:
    """Return the id in the first slot that has the hash's high bits, or 0 if an empty slot comes first."""
    # The first two slots are tried without a branch. `x ^ hash > mask` says that their high bits differ.
    cdef u32 first = slots[hash & mask], second = slots[(hash + 1) & mask]
    cdef u32 stored = first ^ ((first ^ second) & -<u32>(first ^ hash > mask))
    cdef u32 slot = hash + 1
    while unlikely(stored ^ hash > mask and stored != 0):
        slot += 1
        stored = slots[slot & mask]
    return stored & mask

cdef inline i64 slots_per_key(i64 size) noexcept nogil:
    """Return how many slots the index needs for each of `size` keys.

    Small tables are kept sparse, because a collision costs a mispredicted branch on many rows.
    """
    if size < 2048:
        return 16
    return 4 if size < 1 << 17 else 2
