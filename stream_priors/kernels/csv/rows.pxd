cimport cython
from stream_priors.kernels.base.bits cimport Span, i64, u8, u64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.counter cimport Counter, Objects
from stream_priors.kernels.csv.names cimport Names
from stream_priors.kernels.csv.separators cimport Separators
from stream_priors.kernels.csv.chunks cimport Chunks
from stream_priors.kernels.count.roles cimport Coder

@cython.final
cdef class Rows:
    cdef Chunks chunks
    cdef Separators separators
    cdef i64 width, fewest, most, fillable
    cdef bint skip_bad
    cdef Buffer first_cells, scratch, last_text
    cdef Names names
    cdef i64 labels_seen
    cdef bint is_wary  # whether a label has been one of the names
    cdef u64[2] header_heads, header_masks
    cdef u8[256] suspect_starts
    cdef i64 regular  # how many of `first_cells` are known to be `width` apart
    cdef i64 count, counted_before, last_position, last_size
    cdef readonly i64 bad_rows, repeated_headers
    cdef int count_chunks(self, Counter counter, Objects columns, i64 size, i64 stop, i64 longest_row) except -1 nogil
    cdef int keep_last_row(self) except -1 nogil
    cdef bint list_regular(self) except -1 nogil
    cdef int list_each(self) except -1 nogil
    cdef bint is_data(self, i64 first, i64 width) except -1 nogil
    cdef bint is_header(self, i64 first, i64 width) except -1 nogil
    cdef int refuse_other_headers(self, Coder labels) except -1 nogil
    cdef int text(self, i64 cell, Span* found, bint may_have_mark) except -1 nogil
    cdef int refuse_runaway_quotes(self) except -1 nogil
