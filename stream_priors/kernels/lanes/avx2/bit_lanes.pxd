# Turns a mask into the places of its bits with AVX2. See its portable twin.
from stream_priors.kernels.base.bits cimport U32s, popcount, u32, u64

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct Eight "__m256i":
        pass
    Eight load_eight "_mm256_loadu_si256" (const Eight*)
    void store_eight "_mm256_storeu_si256" (Eight*, Eight)
    Eight eight_of "_mm256_set1_epi32" (int)
    Eight added "_mm256_add_epi32" (Eight, Eight)

cdef inline void put_places(u64 bits, U32s places, u32 base, U32s into) noexcept nogil:
    cdef Eight bases = eight_of(base)
    cdef int lane
    cdef u64 byte
    for lane in range(8):
        byte = bits >> 8 * lane & 255
        store_eight(<Eight*>into, added(load_eight(<Eight*>places + byte), bases))
        into += popcount(byte)
        bases = added(bases, eight_of(8))
