cimport cython
from stream_priors.kernels.base.bits cimport U8s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.window cimport Window

@cython.final
cdef class Lines:
    cdef Window window
    cdef i64 offset, stop  # where the batch starts in the file, and where no more lines may start
    cdef readonly i64 before  # the lines before the batch
    # The batch: `count` whole lines in `size` bytes. Line i has its line feed at data[ends.u32s[i]].
    cdef U8s data
    cdef i64 size, count
    cdef Buffer ends
    cdef Buffer quotes  # a bit for each byte, set at the quotes that are not escaped, and after the batch
    cdef bint has_escapes  # whether the batch has a backslash
    cdef i64 load_lines(self, i64 least) except -1 nogil
    cdef bint advance(self) except -1 nogil
    cdef int mark_batch(self) except -1 nogil
