cimport cython
from stream_priors.kernels.base.bits cimport Bytes, I64s, U32s, i64, load, low_bits, u64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.parquet.runs cimport RunsRef

cdef enum:
    WINDOW_BITS = 12  # the most that a window has
    SHORT_RUN = 64  # bytes. A packed run up to this size is joined to others. So many may be read whatever its size
    JOINED_BYTES = 4096  # joined runs are counted once they pass this size

cdef inline i64 count_windows(Bytes packed, i64 count, int width, U32s windows) noexcept nogil:
    """Add the windows of `packed`, which has `count` indices of `width` bits, to their counts in `windows`.

    It takes whole steps of 8 windows, so that each step starts on a byte. Returns how many indices those held.
    """
    cdef int per_window = WINDOW_BITS // width
    cdef int bits = per_window * width
    cdef i64 steps = count // (8 * per_window)
    cdef u64 low, high
    cdef i64 step, lane
    for step in range(steps):
        low, high = load(packed), load(packed + bits // 2) >> 4 * (bits & 1)
        for lane in range(4):
            windows[low >> lane * bits & low_bits(bits)] += 1
            windows[high >> lane * bits & low_bits(bits)] += 1
        packed += bits
    return steps * 8 * per_window

cdef inline i64 count_windows_by_width(Bytes packed, i64 count, int width, U32s windows) noexcept nogil:
    """Call `count_windows` with `width`, from 2 to 12, as a constant, so that the C compiler works out the shifts."""
    if width <= 6:
        if width == 2:
            return count_windows(packed, count, 2, windows)
        if width == 3:
            return count_windows(packed, count, 3, windows)
        if width == 4:
            return count_windows(packed, count, 4, windows)
        if width == 5:
            return count_windows(packed, count, 5, windows)
        return count_windows(packed, count, 6, windows)
    if width <= 9:
        if width == 7:
            return count_windows(packed, count, 7, windows)
        if width == 8:
            return count_windows(packed, count, 8, windows)
        return count_windows(packed, count, 9, windows)
    if width == 10:
        return count_windows(packed, count, 10, windows)
    if width == 11:
        return count_windows(packed, count, 11, windows)
    return count_windows(packed, count, 12, windows)

@cython.final
cdef class Histogram:
    cdef Buffer counts, windows  # how often each index has come, and each window
    cdef Buffer joined  # short packed runs, end to end
    cdef i64 entries  # of the dictionary
    cdef i64 slots  # of `counts`. Those past `entries` catch the indices that the dictionary lacks
    cdef i64 pending  # no fewer than the indices counted in `windows` since the last `fold`
    cdef int width  # of those indices, in bits
    cdef int reset(self, i64 entries) except -1 nogil
    cdef int add(self, RunsRef stored, i64 count) except -1 nogil
    cdef int grow(self, i64 slots) except -1 nogil
    cdef int add_packed(self, Bytes packed, i64 count, bint windowed, int width) except -1 nogil
    cdef int fold(self) noexcept nogil
    cdef I64s finish(self) except NULL nogil
