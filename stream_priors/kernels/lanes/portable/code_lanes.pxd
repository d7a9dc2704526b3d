# Works on eight 32-bit codes at once, on any processor. setup.py chooses this file or its AVX2 twin.
from stream_priors.kernels.base.bits cimport Bytes, U32s, i64, load, low_bits, u32, u64

cdef enum:
    WIDEST_IN_EIGHTS = 14

cdef inline void unpack_eights(Bytes packed, int skipped, int width, i64 count, U32s into) noexcept nogil:
    """Writes `count` values, rounded up to eights, that start 0 to 7 `skipped` bits into `packed`."""
    cdef i64 four, bit
    cdef u64 word
    cdef int lane
    for four in range(0, count, 4):
        bit = skipped + four * width
        word = load(packed + (bit >> 3)) >> (bit & 7)
        for lane in range(4):
            into[four + lane], word = word & low_bits(width), word >> width

cdef inline void pick_eight(U32s codes, Bytes places, u32 other, U32s into) noexcept nogil:
    """Writes eight codes: codes[place] for a place of 0 to 7, and `other` for a place of 255."""
    cdef int lane
    for lane in range(8):  # masks, since a branch would be mispredicted
        into[lane] = other ^ ((other ^ codes[places[lane] & 7]) & (<u32>(places[lane] >> 7) - 1))
