# This file compares 64 bytes at once with SSE2, which every x86-64 processor has.
# setup.py chooses it, or the one in ../avx2 or ../portable.
from stream_priors.kernels.base.bits cimport Bytes, u8, u64

cdef extern from "<emmintrin.h>" nogil:
    ctypedef struct __m128i:
        pass
    __m128i _mm_loadu_si128(const __m128i*)
    __m128i _mm_set1_epi8(char)
    __m128i _mm_cmpeq_epi8(__m128i, __m128i)
    int _mm_movemask_epi8(__m128i)

cdef inline u64 matches(Bytes at, u8 byte) noexcept nogil:
    """Read 64 bytes, and return a mask in which bit i is set if at[i] is `byte`."""
    cdef u64 mask = 0
    cdef int lane
    for lane in range(4):
        mask |= <u64>_mm_movemask_epi8(
            _mm_cmpeq_epi8(_mm_loadu_si128(<const __m128i*>at + lane), _mm_set1_epi8(byte))
        ) << 16 * lane
    return mask
