# This file works on eight 32-bit codes at once with AVX2. ../portable/code_lanes.pxd says what each function does.
from stream_priors.kernels.base.bits cimport Bytes, U32s, i64, low_bits, u32

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct __m128i:
        pass
    ctypedef struct __m256i:
        pass
    __m128i load_eight_bytes "_mm_loadl_epi64" (const __m128i*)
    __m256i load_vector "_mm256_loadu_si256" (const __m256i*)
    __m256i load_halves "_mm256_loadu2_m128i" (const __m128i* high, const __m128i* low)
    void store_vector "_mm256_storeu_si256" (__m256i*, __m256i)
    __m256i broadcast "_mm256_set1_epi32" (int)
    __m256i lanes_of "_mm256_setr_epi32" (int, int, int, int, int, int, int, int)
    __m256i add_lanes "_mm256_add_epi32" (__m256i, __m256i)
    __m256i multiply_lanes "_mm256_mullo_epi32" (__m256i, __m256i)
    __m256i widen_bytes "_mm256_cvtepi8_epi32" (__m128i)
    __m256i and_lanes "_mm256_and_si256" (__m256i, __m256i)
    __m256i shift_right "_mm256_srlv_epi32" (__m256i, __m256i)
    __m256i pick_bytes "_mm256_shuffle_epi8" (__m256i, __m256i places)  # within each half
    __m256i pick_lanes "_mm256_permutevar8x32_epi32" (__m256i, __m256i places)
    __m256i blend "_mm256_blendv_epi8" (__m256i, __m256i if_negative, __m256i)

cdef enum:
    WIDEST_IN_EIGHTS = 25  # the most bits in a value that `unpack_eights` can take

cdef inline void unpack_eights(Bytes packed, int skipped, int width, i64 count, U32s into) noexcept nogil:
    # Eight values take `width` whole bytes, so each lane finds its value at the same byte and bit in every step.
    cdef i64 eight, half = (skipped + 4 * width) >> 3  # where the bytes of the last four lanes are loaded from
    cdef int first = skipped, fifth = (skipped + 4 * width) & 7
    cdef __m256i bits = add_lanes(
        lanes_of(first, first, first, first, fifth, fifth, fifth, fifth),
        multiply_lanes(lanes_of(0, 1, 2, 3, 0, 1, 2, 3), broadcast(width)),
    )
    cdef __m256i first_bytes = shift_right(bits, broadcast(3)), bits_of_lanes = and_lanes(bits, broadcast(7))
    cdef __m256i bytes_of_lanes = add_lanes(multiply_lanes(first_bytes, broadcast(0x01010101)), broadcast(0x03020100))
    cdef __m256i words, mask = broadcast(low_bits(width))
    for eight in range(0, count, 8):
        words = pick_bytes(load_halves(<const __m128i*>(packed + half), <const __m128i*>packed), bytes_of_lanes)
        store_vector(<__m256i*>(into + eight), and_lanes(shift_right(words, bits_of_lanes), mask))
        packed += width

cdef inline void pick_eight(U32s codes, Bytes places, u32 other, U32s into) noexcept nogil:
    # A place of 255 widens to a negative lane, for which `blend` takes `other`.
    cdef __m256i lanes = widen_bytes(load_eight_bytes(<const __m128i*>places))
    store_vector(<__m256i*>into, blend(pick_lanes(load_vector(<__m256i*>codes), lanes), broadcast(other), lanes))
