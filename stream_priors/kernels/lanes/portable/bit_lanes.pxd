# This file lists the set bits of a mask, on any processor. setup.py chooses it or the one in ../avx2.
from stream_priors.kernels.base.bits cimport U32s, popcount, u32, u64, unlikely

cdef inline void put_four(U32s places, u32 base, U32s into) noexcept nogil:
    """Write `base` plus each of four `places` to `into`. The C compiler makes this form one vector addition."""
    cdef u32 a = places[0], b = places[1], c = places[2], d = places[3]
    into[0], into[1], into[2], into[3] = base + a, base + b, base + c, base + d

cdef inline void put_places(u64 bits, U32s places, u32 base, U32s into) noexcept nogil:
    """Write `base` plus the position of each set bit of `bits` to `into`, and up to eight items of garbage after them.

    `places` is a table with eight items for each byte value, which start with the positions of that byte's set bits.
    """
    cdef int lane
    cdef u64 byte
    for lane in range(8):
        byte = bits >> 8 * lane & 255
        put_four(places + 8 * byte, base + 8 * lane, into)
        if unlikely(popcount(byte) > 4):
            put_four(places + 8 * byte + 4, base + 8 * lane, into + 4)
        into += popcount(byte)
