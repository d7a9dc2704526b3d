cimport cython
from stream_priors.kernels.base.bits cimport Bytes, I64s, U32s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.parquet.runs cimport RunsRef

cdef enum:
    WINDOW_BITS = 12  # the most that a window has
    SHORT_RUN = 64  # bytes. A packed run up to this size is joined to others. So many may be read whatever its size
    JOINED_BYTES = 4096  # joined runs are counted once they pass this size

cdef inline i64 count_windows(Bytes packed, i64 count, int width, U32s windows) noexcept nogil
cdef inline i64 count_windows_by_width(Bytes packed, i64 count, int width, U32s windows) noexcept nogil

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
