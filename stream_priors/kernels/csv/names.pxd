cimport cython
from stream_priors.kernels.base.bits cimport Span, i64, u8, u64
from stream_priors.kernels.base.buffer cimport Buffer

cdef inline u8 to_lower(u8 byte) noexcept nogil:
    """Return `byte` in lower case, if it is an ASCII letter."""
    return byte + (ord("a") - ord("A")) if ord("A") <= byte <= ord("Z") else byte

@cython.final
cdef class Names:
    cdef Buffer text, ends  # name i is the text from ends[i] to ends[i + 1]
    cdef i64 size  # the number of names
    cdef u64 lengths  # a bit for each length that a name has, modulo 64
    cdef bint has_at(self, i64 position, Span text) noexcept nogil
    cdef bint has(self, Span text) noexcept nogil
    cdef i64 find(self, Span text) noexcept nogil
