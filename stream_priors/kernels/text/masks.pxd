# These functions work on text as bit masks, 64 bytes at a time: bit i stands for byte i of a block.
# `matches`, which kernels also cimport from here, makes the mask of one byte value.
from byte_lanes cimport matches
from stream_priors.kernels.base.bits cimport i64, u64

cdef inline u64 prefix_xor(u64 bits) noexcept nogil:
    """Return a mask in which bit i is set if an odd number of `bits` 0 to i are.

    Given the quotes, that marks the bytes from each opening quote up to, but not including, the closing one.
    """
    cdef int step
    for step in range(6):
        bits ^= bits << (1 << step)
    return bits

cdef inline u64 spread_last(u64 bits) noexcept nogil:
    """Return all ones if the last bit is set, else 0. Xor it into the next block's `prefix_xor` to keep quotes open."""
    return <u64>(<i64>bits >> 63)

cdef inline u64 escaped_bytes(u64 escapes, u64* carry) noexcept nogil:
    """Return the mask of the escaped bytes, given the mask of the escape characters.

    They are the second, fourth and so on of a run of escape characters, and the byte after a run of odd length.
    `carry` is read and written: 1 if the block's first byte is escaped, and then the same for the next block.
    """
    cdef u64 even = 0x5555555555555555ULL
    escapes &= ~carry[0]
    cdef u64 after_escape = escapes << 1 | carry[0]
    # Adding its first bit clears a run. That is done to the runs that start at odd places, so the even ones remain.
    cdef u64 even_runs = escapes + (escapes & ~after_escape & ~even)
    carry[0] = even_runs < escapes
    return (even ^ even_runs << 1) & after_escape
