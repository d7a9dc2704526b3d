# This file compares 64 bytes at once with AVX2. setup.py chooses it, or the one in ../sse2 or ../portable.
from stream_priors.kernels.base.bits cimport Bytes, u8, u32, u64

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct __m256i:
        pass
    __m256i _mm256_loadu_si256(const __m256i*)
    __m256i _mm256_set1_epi8(char)
    __m256i _mm256_cmpeq_epi8(__m256i, __m256i)
    int _mm256_movemask_epi8(__m256i)

cdef inline u64 matches(Bytes at, u8 byte) noexcept nogil:
    """Read 64 bytes, and return a mask in which bit i is set if at[i] is `byte`."""
    cdef u64 mask = 0
    cdef int lane
    for lane in range(2):
        mask |= <u64><u32>_mm256_movemask_epi8(
            _mm256_cmpeq_epi8(_mm256_loadu_si256(<const __m256i*>at + lane), _mm256_set1_epi8(byte))
        ) << 32 * lane
    return mask
