cimport cython
from stream_priors.kernels.base.bits cimport Span, i64, u8, u64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.counter cimport Counter, Objects
from stream_priors.kernels.csv.names cimport Names
from stream_priors.kernels.csv.separators cimport Separators
from stream_priors.kernels.csv.chunks cimport Chunks
from stream_priors.kernels.count.roles cimport Coder

cdef enum:
    NOT_COUNTING = -1  # for `counted_before`
    LONGEST_LAST_TEXT = 64

@cython.final
cdef class CsvRows:
    cdef Chunks chunks
    cdef Separators separators
    cdef i64 width, fewest, most, fillable  # the numbers of cells in a row: see Widths in model/csv_layout.py
    cdef bint skip_bad
    cdef Buffer scratch
    # The chunk's rows of data.
    cdef Buffer first_cells  # by row: the index of its first cell in `separators.bounds`
    cdef i64 data_rows
    cdef i64 regular_rows  # how many of `first_cells` are known to be `width` apart
    cdef i64 counted_before  # while the counter has these rows, how many it had before them
    # For finding headers and blank rows among the data.
    cdef Names names  # those of the header, if it has more than one
    cdef i64 labels_seen  # the ids below this have been compared with the names
    cdef bint has_name_as_label
    cdef u64[2] header_heads, header_masks  # up to eight bytes of each way in which a repeat of the header can begin
    cdef u8[256] suspect_starts  # by a row's first byte: MAY_BE_BLANK and MAY_BE_HEADER
    # For finding out whether the file uses quotes.
    cdef u8 doubted_quote  # as in the Dialect, or 0
    cdef Separators unquoted
    # What the rows so far have shown.
    cdef i64 bad_rows, bad_lines, repeated_headers
    cdef i64 blank_rows, last_blanks  # in a file of one column: before the last row, and after it
    cdef i64 joined_line  # the first line that quotes join to the next, or -1
    cdef bint has_rows
    cdef bint needs_quotes  # false while the quotes may still be plain characters
    cdef Buffer last_text  # the start of the last row's first cell that is not empty
    cdef i64 last_position, last_size
    cdef bint has_seen_backslash  # only looked for if bad rows are skipped
    cdef int count_chunks(self, Counter counter, Objects columns, i64 size, i64 stop, i64 longest_row) except -1 nogil
    cdef int confirm_blanks(self) noexcept nogil
    cdef int keep_last_row(self) except -1 nogil
    cdef bint list_regular_rows(self) except -1 nogil
    cdef int list_rows_singly(self) except -1 nogil
    cdef bint accept_row(self, i64 first, i64 width) except -1 nogil
    cdef bint is_header(self, i64 first, i64 width) except -1 nogil
    cdef int refuse_other_headers(self, Coder labels) except -1 nogil
    cdef int read_cell(self, i64 cell, Span* found, bint may_have_mark) except -1 nogil
    cdef int check_joined_lines(self, i64 bad_rows) except -1 nogil
