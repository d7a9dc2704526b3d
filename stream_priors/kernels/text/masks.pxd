# Text as bit masks, 64 bytes at a time: bit i stands for byte i of a block. `matches` makes the mask of one byte value.
from byte_lanes cimport matches
from stream_priors.kernels.base.bits cimport i64, u64

cdef inline u64 prefix_xor(u64 bits) noexcept nogil:
    """Bit i is set where an odd number of bits 0 to i are: from each opening quote up to, not at, the closing one."""
    cdef int step
    for step in range(6):
        bits ^= bits << (1 << step)
    return bits

cdef inline u64 spread_last(u64 bits) noexcept nogil:
    """All ones if the last bit is set. Xor it into the next block's `prefix_xor`, for quotes that are still open."""
    return <u64>(<i64>bits >> 63)

cdef inline u64 escaped_bytes(u64 escapes, u64* carry) noexcept nogil:
    """The bytes that an escape makes plain: the second, fourth and so on of a run, and the one after an odd run.

    `carry` is read and written: 1 if the block's first byte is escaped, and then the same for the next block.
    """
    cdef u64 even = 0x5555555555555555ULL
    escapes &= ~carry[0]
    cdef u64 after_escape = escapes << 1 | carry[0]
    # Adding its first bit clears a run. That is done to the runs that start at odd places, so the even ones remain.
    cdef u64 even_runs = escapes + (escapes & ~after_escape & ~even)
    carry[0] = even_runs < escapes
    return (even ^ even_runs << 1) & after_escape
