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
    cdef u8 doubted_quote
    cdef Separators unquoted
    # What the rows so far have shown.
    cdef i64 bad_rows, bad_lines, repeated_headers
    cdef i64 blank_rows, last_blanks  # in a file of one column: before the last row, and after it
    cdef i64 joined_line  # the first that quotes join to the next, or -1
    cdef bint has_rows, needs_quotes
    cdef bint has_seen_backslash  # only looked for if bad rows are skipped
    cdef int count_chunks(self, Counter counter, Objects columns, i64 size, i64 stop, i64 longest_row) except -1 nogil
    cdef int end_blanks(self) noexcept nogil
    cdef int keep_last_row(self) except -1 nogil
    cdef bint list_regular(self) except -1 nogil
    cdef int list_each(self) except -1 nogil
    cdef bint is_data(self, i64 first, i64 width) except -1 nogil
    cdef bint is_header(self, i64 first, i64 width) except -1 nogil
    cdef int refuse_other_headers(self, Coder labels) except -1 nogil
    cdef int text(self, i64 cell, Span* found, bint may_have_mark) except -1 nogil
    cdef int judge_joined_lines(self, i64 bad_rows) except -1 nogil
