from libc.string cimport memcpy, memset
from small_lanes cimport unpack_sixty_four
from stream_priors.kernels.base.bits cimport (
    Bytes, Cursor, Span, U8s, U32s, i64, load, load32, low_bits, u32, u64, unlikely, varint
)

cdef enum:
    STRIDE = 64  # values. A short run is unpacked as if it were this long, since its real end would be mispredicted
    WIDEST_IN_BYTES = 7  # bits, for `unpack_bytes`
    WIDEST_IN_STRIDES = 12  # bits. A stride of wider values could be read past a Buffer's padding

# A position in a stream of runs.
cdef struct Runs:
    Cursor cursor
    int width  # of a value, in bits
    i64 left  # in this run
    Bytes packed  # NULL if this run repeats `value`
    i64 bit  # of the next value, from `packed`
    u32 value
ctypedef Runs* RunsRef

# Two runs of one-bit values: a repeated run, and a packed run of up to 56 values after it.
cdef struct RunPair:
    i64 size  # in bytes
    i64 repeats
    u64 value
    i64 bit_count
    u64 bits

cdef Runs open_runs(Span data, int width) noexcept nogil
cdef Runs open_packed_bits(Span data) noexcept nogil
cdef int unpack_bytes(RunsRef stored, i64 count, U8s into) except -1 nogil
cdef int unpack(RunsRef stored, i64 count, U32s into) except -1 nogil
cdef bint skip_repeats(RunsRef runs, i64 count, u32 value) except -1 nogil
cdef i64 count_ones(RunsRef stored, i64 count) except -1 nogil
cdef int mark_zeros(RunsRef stored, i64 count, U8s marks) except -1 nogil
cdef int refuse_run() except -1 nogil

cdef inline int next_run(RunsRef runs) except -1 nogil:
    """Move `runs` to its next run: read the header, and check that the run lies within the page."""
    cdef u64 header = varint(&runs.cursor)
    cdef i64 size, room = runs.cursor.end - runs.cursor.at
    runs.left = min(header >> 1, low_bits(40))
    if header & 1 and runs.width:
        size = runs.left * runs.width
        runs.packed, runs.bit, runs.left = runs.cursor.at, 0, runs.left * 8
        if unlikely(size > room):  # some writers cut the last run's padding off
            size, runs.left = room, room * 8 // runs.width
    else:
        size = (runs.width + 7) >> 3
        runs.packed, runs.value = NULL, load32(runs.cursor.at) & low_bits(8 * size)
        runs.left <<= 3 * (header & 1)  # a packed run of width 0 is groups of eight zeros
        runs.cursor.failed |= size > room or <u64>runs.value >> runs.width != 0
    if unlikely(runs.cursor.failed):
        refuse_run()
    runs.cursor.at += size
    return 0

cdef inline u64 bits_at(Bytes packed, i64 bit) noexcept nogil:
    """Return the bits of `packed` from `bit` on. At least 57 of them are valid."""
    return load(packed + (bit >> 3)) >> (bit & 7)

cdef inline RunPair peek_pair(RunsRef runs, i64 count) noexcept nogil:
    """Return the next two runs of one-bit values as a RunPair, without moving `runs`.

    Its `size` is 0 unless they are such a pair, of at most `count` values. Where one bit is rare, a repeated run and a
    short packed run take turns, and this reads both without a branch.
    """
    cdef RunPair pair
    cdef u64 word = load(runs.cursor.at)
    cdef u64 is_long = word >> 7 & 1  # the first header has a second byte
    cdef u64 rest = word >> 8 * is_long  # the first header's last byte, the value, and the second header
    cdef i64 groups = rest >> 17 & 7
    pair.repeats, pair.value = (word >> 1 & 63) | (word >> 2 & 0x1FC0 & -is_long), rest >> 8 & 1
    pair.bit_count, pair.size = 8 * groups, 3 + is_long + groups
    pair.bits = load(runs.cursor.at + 3 + is_long) & low_bits(pair.bit_count)
    # The first header is even and ends within two bytes, the value is 0 or 1, and the second is odd and below 16.
    cdef bint is_pair = word & 1 == 0 and rest & 0xF1FE80 == 0x010000
    if not is_pair or pair.size > runs.cursor.end - runs.cursor.at or pair.repeats + pair.bit_count > count:
        pair.size = 0
    return pair

cdef inline i64 unpack_pairs(RunsRef runs, i64 count, U8s into) noexcept nogil:
    """Unpack up to `count` one-bit values to `into`, a byte each, for as long as they come in short RunPairs.

    Returns how many there were. The repetition levels of a list column are such a pair for nearly every row.
    """
    cdef RunPair pair
    cdef u64 word, ones = 0x0101010101010101ULL
    cdef i64 stride, group, done = 0
    while True:
        pair = peek_pair(runs, count - done)
        if pair.size == 0 or pair.bit_count > 24:
            return done
        memset(into + done, pair.value, STRIDE)
        for stride in range(1, (pair.repeats + STRIDE - 1) // STRIDE):
            memset(into + done + stride * STRIDE, pair.value, STRIDE)
        done += pair.repeats
        for group in range(3):  # each byte gets all eight bits, keeps its own, and carries that to its top
            word = ((pair.bits >> 8 * group & 255) * ones & 0x8040201008040201ULL) + 127 * ones >> 7 & ones
            memcpy(into + done + 8 * group, &word, 8)
        runs.cursor.at, done = runs.cursor.at + pair.size, done + pair.bit_count

cdef inline i64 unpack_short_runs(RunsRef runs, i64 count, U8s into) noexcept nogil:
    """Unpack up to `count` values to `into`, a byte each, for as long as they come in pairs of short runs.

    Returns how many there were. Where one index is common, a repeated run and a packed run take turns, and their
    headers have a byte each. Any other run, and any damage, is left to `next_run`.
    """
    cdef Bytes at = runs.cursor.at
    cdef int width = runs.width
    cdef i64 repeats, groups, group, done = 0
    while width and runs.cursor.end - at > 3:
        repeats, groups = at[0] >> 1, at[2] >> 1
        if at[0] & 0x81 or at[1] >> width or at[2] & 0x81 != 1:
            break
        if done + repeats + 8 * groups > count or 3 + groups * width > runs.cursor.end - at:
            break
        memset(into + done, at[1], STRIDE)
        done, at = done + repeats, at + 3
        unpack_sixty_four(at, 0, width, into + done)
        for group in range(8, groups, 8):
            unpack_sixty_four(at + group * width, 0, width, into + done + 8 * group)
        done, at = done + 8 * groups, at + groups * width
    runs.cursor.at = at
    return done
