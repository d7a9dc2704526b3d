# This file compares 64 bytes at once on any little-endian processor.
# setup.py chooses it, or the one in ../avx2 or ../sse2.
from stream_priors.kernels.base.bits cimport Bytes, load, u8, u64

cdef inline u64 matches(Bytes at, u8 byte) noexcept nogil:
    """Read 64 bytes, and return a mask in which bit i is set if at[i] is `byte`."""
    cdef u8[64] flags
    cdef u64 mask = 0
    cdef int i
    for i in range(64):  # the C compiler vectorises this loop
        flags[i] = at[i] == byte
    for i in range(8):  # the product gathers eight flags into its top byte
        mask |= (load(flags + 8 * i) * 0x0102040810204080ULL >> 56) << 8 * i
    return mask
