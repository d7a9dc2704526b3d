cimport cython
from stream_priors.kernels.base.bits cimport Span, i64, u64
from stream_priors.kernels.base.buffer cimport Buffer

@cython.final
cdef class Names:
    cdef Buffer text, ends
    cdef i64 size
    cdef u64 lengths  # a bit for each length that a name has, modulo 64
    cdef bint has_at(self, i64 position, Span text) noexcept nogil
    cdef bint has(self, Span text) noexcept nogil
    cdef i64 find(self, Span text) noexcept nogil
