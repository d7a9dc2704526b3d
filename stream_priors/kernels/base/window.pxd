cimport cython
from stream_priors.kernels.base.bits cimport U8s, i64
from stream_priors.kernels.base.buffer cimport Buffer

cdef class Loaded:
    cdef Buffer memory
    cdef i64 size

@cython.final
cdef class Window:
    cdef object source
    cdef int descriptor  # of a local file; negative if the bytes come from `source.read_into`
    cdef Buffer memory
    cdef i64 start, end  # the part of the file that is in memory
    cdef bint at_file_end
    cdef int move_to(self, int descriptor) noexcept nogil
    cdef i64 held(self, i64 offset) noexcept nogil
    cdef U8s pointer(self, i64 offset) noexcept nogil
    cdef i64 fetch(self, i64 offset, i64 size) except -1 nogil
    cdef i64 load(self, i64 offset, i64 size) except -1
    cdef i64 read(self, U8s into, i64 offset, i64 size) except -1 nogil
