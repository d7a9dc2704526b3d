cimport cython
from stream_priors.kernels.base.bits cimport i64
from stream_priors.kernels.base.views cimport F64View, I64View, U32View
from stream_priors.kernels.result.changes cimport DriftTest

@cython.final
cdef class Variation:
    cdef DriftTest test
    cdef i64 class_count
    cdef I64View starts  # where each pair's entries start
    # These have an item for each entry: one class of one pair.
    cdef U32View classes
    cdef I64View a, b, total_a, total_b
    cdef F64View residuals
    cdef F64View noise  # the variance of the residual that comes from sampling; infinite if a side has no rows
    cdef F64View variances  # that of the class's real variation from value to value
    cdef bint is_informative(self, i64 entry) noexcept
    cdef double score(self, i64 entry) noexcept
    cdef double moved_share(self, i64 entry) noexcept

cdef double logit(double count, double total) noexcept
cdef double logit_variance(double count, double total) noexcept
