# This file works on eight 32-bit codes at once, on any processor. setup.py chooses it or the one in ../avx2.
from stream_priors.kernels.base.bits cimport Bytes, U32s, i64, load, low_bits, u32, u64

cdef enum:
    WIDEST_IN_EIGHTS = 14  # the most bits in a value that `unpack_eights` can take

cdef inline void unpack_eights(Bytes packed, int skipped, int width, i64 count, U32s into) noexcept nogil:
    """Unpack `count` values of `width` bits, which start 0 to 7 `skipped` bits into `packed`, and write them to `into`.

    `into` needs room for `count` rounded up to a multiple of eight.
    """
    cdef i64 four, bit
    cdef u64 word
    cdef int lane
    for four in range(0, count, 4):
        bit = skipped + four * width
        word = load(packed + (bit >> 3)) >> (bit & 7)
        for lane in range(4):
            into[four + lane], word = word & low_bits(width), word >> width

cdef inline void pick_eight(U32s codes, Bytes places, u32 other, U32s into) noexcept nogil:
    """Read eight `places`, and write a code for each to `into`: codes[place] for 0 to 7, and `other` for 255."""
    cdef int lane
    for lane in range(8):  # masks, since a branch would be mispredicted
        into[lane] = other ^ ((other ^ codes[places[lane] & 7]) & (<u32>(places[lane] >> 7) - 1))
