cimport cython
from stream_priors.kernels.base.bits cimport Bytes, U32s, i64, u8, u64
from stream_priors.kernels.base.buffer cimport Buffer

@cython.final
cdef class Separators:
    cdef u8 delimiter, quote, escape, comment  # the last three are 0 for none
    cdef bint escapes_anywhere, is_lenient
    cdef bint checks_quotes  # whether to stop at text after a closing quote
    cdef Buffer memory
    # The results of `find`. Cell i is from bounds[i] to bounds[i + 1] - 1, where its separator is.
    cdef U32s bounds
    cdef i64 cells, rows
    cdef i64 scanned, lines  # short of the size if it stopped
    cdef bint in_quotes
    cdef readonly bint has_seen_quote  # in any call so far
    cdef int find(self, Bytes data, i64 size) except -1 nogil
    cdef bint is_comment(self, Bytes row) noexcept nogil
    cdef Bytes after_spaces(self, Bytes at, Bytes end) noexcept nogil
    cdef bint opens_padded_cell(self, Bytes data, i64 quote, i64 size) noexcept nogil
    cdef bint closes_on_line(self, Bytes quote, Bytes end) noexcept nogil
    cdef bint is_malformed(self, Bytes data, i64 after_quote, i64 size) noexcept nogil

cdef i64 count_lines(Bytes at, Bytes end) noexcept nogil
