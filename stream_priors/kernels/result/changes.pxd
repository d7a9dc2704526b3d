cimport cython
from stream_priors.kernels.base.bits cimport i64, u128

ctypedef double PerTilt[3]  # a number for each of TILTS

cdef enum:  # the statuses that `shares_and_status` gives
    IS_NEW = 1
    HAS_VANISHED = 2

cdef enum:  # how a change stands to the usual variation
    USUAL = 0
    UNCLEAR = 1  # it may be beyond it, but for the noise of sampling
    UNUSUAL = 2

@cython.final
cdef class DriftTest:
    cdef double ratio, difference
    cdef bint is_large(self, i64 a, i64 b, i64 total_a, i64 total_b) noexcept
    cdef double compute_evidence(self, double total_score, object sizes, i64 total_a, i64 total_b) except -1
    cdef double score(self, i64 a, i64 b, i64 total_a, i64 total_b) noexcept

cdef double chernoff_exponent(double a, double b, double total_a, double total_b) noexcept
cdef double divide(u128 top, u128 bottom) noexcept
