cimport cython
from stream_priors.kernels.base.bits cimport Bytes, U32s, i64, u8, u64
from stream_priors.kernels.base.buffer cimport Buffer

@cython.final
cdef class Separators:
    cdef u8 delimiter, quote
    cdef bint quoting
    cdef Buffer memory
    # The results of `find`. Cell i is from bounds[i] to bounds[i + 1] - 1, where its separator is.
    cdef U32s bounds
    cdef i64 cells, rows, lines
    cdef bint in_quotes
    cdef int find(self, Bytes data, i64 size) except -1 nogil
    cdef bint opens_padded_cell(self, Bytes data, i64 quote, i64 size) noexcept nogil
    cdef bint closes_on_line(self, Bytes quote, Bytes end) noexcept nogil

cdef i64 count_lines(Bytes at, Bytes end) noexcept nogil
