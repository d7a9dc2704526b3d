# This file lists the set bits of a mask with AVX2. ../portable/bit_lanes.pxd says what the function does.
from stream_priors.kernels.base.bits cimport U32s, popcount, u32, u64

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct Eight "__m256i":
        pass
    Eight load_eight "_mm256_loadu_si256" (const Eight*)
    void store_eight "_mm256_storeu_si256" (Eight*, Eight)
    Eight eight_of "_mm256_set1_epi32" (int)
    Eight add_lanes "_mm256_add_epi32" (Eight, Eight)

cdef inline void put_places(u64 bits, U32s places, u32 base, U32s into) noexcept nogil:
    cdef Eight bases = eight_of(base)
    cdef int lane
    cdef u64 byte
    for lane in range(8):
        byte = bits >> 8 * lane & 255
        store_eight(<Eight*>into, add_lanes(load_eight(<Eight*>places + byte), bases))
        into += popcount(byte)
        bases = add_lanes(bases, eight_of(8))
