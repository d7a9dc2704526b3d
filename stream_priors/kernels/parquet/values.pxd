cimport cython
from stream_priors.kernels.base.bits cimport Bytes, Cursor, CursorRef, I64s, Span, Spans, i64, u64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.parquet.deltas cimport Deltas

cdef int read_strings(CursorRef data, i64 count, Spans into) except -1 nogil
cdef Bytes read_fixed(CursorRef data, i64 count, i64 width) except NULL nogil

@cython.final
cdef class PageValues:
    cdef i64 width  # of a value in bytes, or 0 for byte arrays
    cdef i64 encoding
    cdef i64 stride  # in BYTE_STREAM_SPLIT, the distance from one byte of a value to the next
    cdef Cursor data
    cdef Deltas deltas
    cdef Buffer decoded, span_memory
    cdef int open(self, i64 encoding, Cursor data) except -1 nogil
    cdef Bytes take_fixed(self, i64 count) except NULL nogil
    cdef Spans take_strings(self, i64 count) except NULL nogil
