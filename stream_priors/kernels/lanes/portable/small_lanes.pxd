# This file works on codes that fit in a byte, on any processor. setup.py chooses it or the one in ../avx2.
from libc.string cimport memcpy
from stream_priors.kernels.base.bits cimport Bytes, I64s, U8s, i64, load, low_bits, u8, u64

cdef enum:
    MOST_SWEPT_CODES = 12  # with more codes than this, a call of `sum_matches` for each is too slow to pay

cdef inline void unpack_sixty_four(Bytes packed, int skipped, int width, U8s into) noexcept nogil:
    """Unpack 64 values of 1 to 7 bits, which start 0 to 7 `skipped` bits into `packed`, to a byte each of `into`."""
    # Masks for the low four values of a word, the low two of each half, and the low one of each quarter.
    cdef u64 fours = low_bits(4 * width)
    cdef u64 twos = low_bits(2 * width) << 32 | low_bits(2 * width)
    cdef u64 ones = low_bits(width) * 0x1000100010001ULL
    cdef u64 word
    cdef int eight
    for eight in range(8):  # halves, quarters and eighths move apart, until each value has a byte
        word = load(packed + eight * width) >> skipped
        word = word & fours | (word >> 4 * width & fours) << 32
        word = word & twos | (word >> 2 * width & twos) << 16
        word = word & ones | (word >> width & ones) << 8
        memcpy(into + 8 * eight, &word, 8)

cdef inline i64 sum_matches(Bytes codes, Bytes weights, i64 size, u8 code, I64s count) noexcept nogil:
    """Return the sum of the `weights` of the cells that have `code`, and write their number to `count`.

    It reads `size` cells, rounded up to a multiple of 64.
    """
    cdef i64 first, lane, total = 0, found = 0
    cdef unsigned short part
    cdef u8 matched, mask
    for first in range(0, size, 64):  # the narrow sums let the C compiler vectorise it
        part = matched = 0
        for lane in range(64):
            mask = -(codes[first + lane] == code)
            part += weights[first + lane] & mask
            matched -= mask
        total, found = total + part, found + matched
    count[0] = found
    return total
