cimport cython
from stream_priors.kernels.base.bits cimport i64, u128

ctypedef double Three[3]

@cython.final
cdef class DriftTest:
    cdef double ratio, difference
    cdef bint is_large(self, i64 a, i64 b, i64 total_a, i64 total_b) noexcept
    cdef double chernoff(self, double seen, object sizes, i64 total_a, i64 total_b) except -1
    cdef double score(self, i64 a, i64 b, i64 total_a, i64 total_b) noexcept

cdef double surprise(double a, double b, double total_a, double total_b) noexcept
cdef double quotient(u128 top, u128 bottom) noexcept
