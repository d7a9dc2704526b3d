cimport cython
from stream_priors.kernels.base.bits cimport Bytes, Cursor, CursorRef, I64s, Span, Spans, i64, u64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.parquet.deltas cimport Deltas

cdef int cut_strings(CursorRef data, i64 count, Spans into) except -1 nogil
cdef Bytes cut_fixed(CursorRef data, i64 count, i64 width) except NULL nogil

@cython.final
cdef class Values:
    cdef i64 width, encoding, stride
    cdef Cursor data
    cdef Deltas deltas
    cdef Buffer decoded, span_memory
    cdef int open(self, i64 encoding, Cursor data) except -1 nogil
    cdef Bytes take_fixed(self, i64 count) except NULL nogil
    cdef Spans take_strings(self, i64 count) except NULL nogil
