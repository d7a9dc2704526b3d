# Turns a mask into the places of its bits, on any processor. setup.py chooses this file or its AVX2 twin.
from stream_priors.kernels.base.bits cimport U32s, popcount, u32, u64, unlikely

cdef inline void put_four(U32s places, u32 base, U32s into) noexcept nogil:
    """Written so that the C compiler makes it one vector addition."""
    cdef u32 a = places[0], b = places[1], c = places[2], d = places[3]
    into[0], into[1], into[2], into[3] = base + a, base + b, base + c, base + d

cdef inline void put_places(u64 bits, U32s places, u32 base, U32s into) noexcept nogil:
    """Writes `base` plus each set bit's place, and up to eight more. Reads `places`, which has eight for each byte."""
    cdef int lane
    cdef u64 byte
    for lane in range(8):
        byte = bits >> 8 * lane & 255
        put_four(places + 8 * byte, base + 8 * lane, into)
        if unlikely(popcount(byte) > 4):
            put_four(places + 8 * byte + 4, base + 8 * lane, into + 4)
        into += popcount(byte)
