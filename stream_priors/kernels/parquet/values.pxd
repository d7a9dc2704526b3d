cimport cython
from stream_priors.kernels.bits cimport Bytes, Cursor, CursorRef, Span, Spans, i64
from stream_priors.kernels.buffer cimport Buffer

cdef int cut_strings(CursorRef data, i64 count, Spans into) except -1 nogil
cdef Bytes cut_fixed(CursorRef data, i64 count, i64 width) except NULL nogil
