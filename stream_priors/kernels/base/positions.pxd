# These functions turn a mask into a list of the positions of its set bits.
from bit_lanes cimport put_places
from stream_priors.kernels.base.bits cimport U32s, i64, low_bits, popcount, trailing_zeros, u32, u64

cdef inline void fill_bit_positions(U32s table) noexcept nogil:
    """Write the positions of each possible byte's set bits to `table`, which has eight items for each."""
    cdef i64 byte, bit
    for byte in range(256):
        for bit in range(8):
            if byte >> bit & 1:
                table[8 * byte + popcount(byte & low_bits(bit))] = bit

cdef inline i64 write_positions(u64 bits, U32s table, u32 base, U32s into) noexcept nogil:
    """Write `base` plus the position of each set bit of `bits` to `into`, and return how many bits are set.

    `table` is from `fill_bit_positions`. Up to eight positions too many may be written, which spares a branch for each.
    """
    cdef i64 count = popcount(bits)
    cdef i64 i
    if count <= 4:
        for i in range(4):
            into[i], bits = base + trailing_zeros(bits | 1ULL << 63), bits & (bits - 1)
    else:
        put_places(bits, table, base, into)
    return count
