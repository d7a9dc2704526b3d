cimport cython
from stream_priors.kernels.base.bits cimport Bytes, U32s, i64, u8, u32, u64
from stream_priors.kernels.base.buffer cimport Buffer

cdef i64 count_line_ends(Bytes at, Bytes end) noexcept nogil

@cython.final
cdef class Separators:
    cdef u8 delimiter, quote, escape, comment  # the last three are 0 for none
    cdef bint escapes_anywhere, is_lenient  # as in the Dialect
    cdef bint checks_quotes  # whether to stop at text after a closing quote
    cdef Buffer memory
    # The results of `find`. Cell i is from bounds[i] to bounds[i + 1] - 1, where its separator is.
    cdef U32s bounds
    cdef i64 cells, rows
    cdef i64 scanned  # bytes: fewer than it was given, if it stopped at text after a closing quote
    cdef i64 lines  # the line ends in those bytes, with the ones inside quotes
    cdef bint in_quotes  # whether a quote is open at the end
    cdef readonly bint has_seen_quote  # in any call so far
    cdef int find(self, Bytes data, i64 size) except -1 nogil
    cdef bint is_comment(self, Bytes row) noexcept nogil
    cdef Bytes skip_spaces(self, Bytes at, Bytes end) noexcept nogil
    cdef bint opens_padded_cell(self, Bytes data, i64 quote, i64 size) noexcept nogil
    cdef bint closes_on_line(self, Bytes quote, Bytes end) noexcept nogil
    cdef bint is_malformed(self, Bytes data, i64 after_quote, i64 size) noexcept nogil
