# This file has the types, compiler builtins and tiny helpers that all kernels share. Words are little-endian.
# Pointer types have names (plural for an array, `Ref` for one struct) so that .py files can use them in annotations.
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

ctypedef uint8_t u8
ctypedef int32_t i32
ctypedef uint32_t u32
ctypedef int64_t i64
ctypedef uint64_t u64
ctypedef const uint8_t* Bytes
ctypedef uint8_t* U8s
ctypedef int32_t* I32s
ctypedef uint32_t* U32s
ctypedef int64_t* I64s
ctypedef float* F32s
ctypedef double* F64s

cdef struct Span:  # `size` bytes that something else owns
    Bytes at
    i64 size
ctypedef Span* Spans

cdef struct Sum:  # a number of rows and the sum of their weights
    i64 count
    double weight
ctypedef Sum* Sums

# A Cursor reads untrusted bytes. Past the end it gives zeros and sets `failed`, so callers check once, afterwards.
cdef struct Cursor:
    Bytes at
    Bytes end
    bint failed
ctypedef Cursor* CursorRef

cdef enum:
    BLOCK = 2048  # the most rows counted at a time: their codes stay in the first-level cache
    VARINT_PAYLOAD = 0x7F  # the bits of a varint's byte that hold data; the top bit says that another byte follows
    CACHE_BYTES = 1 << 19  # a larger table is worth prefetching
    PADDING = 128  # readable bytes after every Buffer, so that loops may load whole words

cdef extern from * nogil:
    ctypedef unsigned long long u128 "unsigned __int128"
    int popcount "__builtin_popcountll" (u64)
    int trailing_zeros "__builtin_ctzll" (u64)
    int leading_zeros "__builtin_clzll" (u64)
    bint unlikely(bint)
    bint add_overflows "__builtin_add_overflow" (i64, i64, i64*)
    void prefetch "__builtin_prefetch" (const void*)

cdef inline u64 load(Bytes at) noexcept nogil:
    """Return the 8 bytes at `at`, which need not be aligned."""
    cdef u64 word
    memcpy(&word, at, 8)
    return word

cdef inline u32 load32(Bytes at) noexcept nogil:
    """Return the 4 bytes at `at`, which need not be aligned."""
    cdef u32 word
    memcpy(&word, at, 4)
    return word

cdef inline u64 low_bits(i64 count) noexcept nogil:
    """Return a mask of the lowest `count` bits, for a `count` of 0 to 63."""
    return (1ULL << count) - 1

cdef inline int bit_length(u64 value) noexcept nogil:
    return 64 - leading_zeros(value) if value else 0

cdef inline u64 mix(u64 a, u64 b) noexcept nogil:
    """Hash two words into one, by xoring the halves of their 128-bit product."""
    cdef u128 product = <u128>a * b
    return <u64>product ^ <u64>(product >> 64)

cdef inline Span span_of(Bytes at, i64 size) noexcept nogil:
    cdef Span span
    span.at, span.size = at, size
    return span

cdef inline bytes copy_of(Span span):
    return span.at[:span.size]

cdef inline bint is_space(u8 byte) noexcept nogil:
    return byte == c' ' or byte == c'\t'

cdef inline Span trim(Span text) noexcept nogil:
    """Return `text` without the spaces and tabs at its ends."""
    while text.size and is_space(text.at[text.size - 1]):
        text.size -= 1
    while text.size and is_space(text.at[0]):
        text.at += 1
        text.size -= 1
    return text

cdef inline Cursor cursor_over(Bytes at, i64 size) noexcept nogil:
    cdef Cursor cursor
    cursor.at, cursor.end, cursor.failed = at, at + size, False
    return cursor

cdef inline Bytes advance(CursorRef cursor, u64 size) noexcept nogil:
    """Move `cursor` past `size` bytes, and return where they start."""
    cdef Bytes start = cursor.at
    if unlikely(size > <u64>(cursor.end - start)):
        cursor.at, cursor.failed = cursor.end, True
    else:
        cursor.at += size
    return start

cdef inline u8 next_byte(CursorRef cursor) noexcept nogil:
    if unlikely(cursor.at == cursor.end):
        cursor.failed = True
        return 0
    cursor.at += 1
    return (cursor.at - 1)[0]

cdef inline u64 varint(CursorRef cursor) noexcept nogil:
    """Read an unsigned integer that is stored 7 bits to a byte, lowest first (LEB128)."""
    cdef u64 byte = next_byte(cursor)
    cdef u64 value = byte & VARINT_PAYLOAD
    cdef int shift = 7
    while byte > VARINT_PAYLOAD:
        if shift > 63:
            cursor.failed = True
            break
        byte = next_byte(cursor)
        value |= (byte & VARINT_PAYLOAD) << shift
        shift += 7
    return value

cdef inline i64 zigzag(CursorRef cursor) noexcept nogil:
    """Read a signed varint, in which 0, 1, 2, 3... stand for 0, -1, 1, -2..."""
    cdef u64 value = varint(cursor)
    return <i64>(value >> 1) ^ -<i64>(value & 1)
