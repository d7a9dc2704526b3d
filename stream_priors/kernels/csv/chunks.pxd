cimport cython
from stream_priors.kernels.base.bits cimport U8s, i64
from stream_priors.kernels.csv.separators cimport Separators
from stream_priors.kernels.base.window cimport Window

@cython.final
cdef class Chunks:
    cdef Window window
    cdef Separators separators
    cdef i64 read_size
    cdef U8s data  # the chunk
    cdef i64 size  # of the chunk's whole rows
    cdef readonly i64 offset, lines  # the bytes and the lines before the chunk
    cdef i64 own_lines  # in the chunk
    cdef bint follows_backslash  # whether the line before the chunk ends in one
    cdef bint advance(self, i64 stop, i64 longest_row) except -1 nogil
    cdef int keep_whole_rows(self, i64 stop) noexcept nogil
    cdef i64 line_of(self, i64 cell) noexcept nogil
    cdef int refuse_row(self, i64 cell, str reason) except -1
