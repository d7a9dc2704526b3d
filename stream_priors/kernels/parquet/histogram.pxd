cimport cython
from stream_priors.kernels.base.bits cimport Bytes, I64s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.parquet.runs cimport RunsRef

cdef enum:
    SHORT_RUN = 64  # bytes, which may be read whatever a run's size
    GATHERED_BYTES = 4096

@cython.final
cdef class Histogram:
    cdef Buffer counts, windows, gathered
    cdef i64 entries, reach, pending
    cdef int width
    cdef int reset(self, i64 entries) except -1 nogil
    cdef int add(self, RunsRef stored, i64 count) except -1 nogil
    cdef int widen(self, i64 reach) except -1 nogil
    cdef int add_packed(self, Bytes packed, i64 count, bint windowed, int width) except -1 nogil
    cdef int fold(self) noexcept nogil
    cdef I64s totals(self) except NULL nogil
