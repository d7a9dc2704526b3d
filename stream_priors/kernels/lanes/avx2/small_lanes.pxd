# This file works on 32 small codes at once with AVX2. ../portable/small_lanes.pxd says what each function does.
from stream_priors.kernels.base.bits cimport Bytes, I64s, U8s, i64, low_bits, u8

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct Half "__m128i":
        pass
    ctypedef struct Vector "__m256i":
        pass
    Vector load_bytes "_mm256_loadu_si256" (const Vector*)
    Vector load_two_halves "_mm256_loadu2_m128i" (const Half* high, const Half* low)
    void store_bytes "_mm256_storeu_si256" (Vector*, Vector)
    Vector bytes_of "_mm256_set1_epi8" (char)
    Vector shorts_of "_mm256_set1_epi16" (short)
    Vector words_of "_mm256_set1_epi64x" (i64)
    Vector four_words "_mm256_setr_epi64x" (i64, i64, i64, i64)
    Vector add_shorts "_mm256_add_epi16" (Vector, Vector)
    Vector add_words "_mm256_add_epi64" (Vector, Vector)
    Vector multiply_shorts "_mm256_mullo_epi16" (Vector, Vector)
    Vector shift_shorts "_mm256_srli_epi16" (Vector, int)
    Vector and_bytes "_mm256_and_si256" (Vector, Vector)
    Vector shuffle_bytes "_mm256_shuffle_epi8" (Vector, Vector places)  # within each half
    Vector narrow_shorts "_mm256_packus_epi16" (Vector, Vector)  # half by half
    Vector equal_bytes "_mm256_cmpeq_epi8" (Vector, Vector)
    Vector add_differences "_mm256_sad_epu8" (Vector, Vector)  # of the eight bytes in each word
    Vector subtract_bytes "_mm256_sub_epi8" (Vector, Vector)

cdef enum:
    MOST_SWEPT_CODES = 48

cdef inline Vector unpack_shorts(Bytes packed, int width, Vector places, Vector factors) noexcept nogil:
    """Return the first and the third eight values of `packed`, 16 bits each."""
    cdef Vector pairs = shuffle_bytes(load_two_halves(<const Half*>(packed + 2 * width), <const Half*>packed), places)
    return and_bytes(shift_shorts(multiply_shorts(pairs, factors), 7), shorts_of(low_bits(width)))

cdef inline void unpack_sixty_four(Bytes packed, int skipped, int width, U8s into) noexcept nogil:
    # Each 16-bit lane takes the two bytes that its value lies in, and a multiplication moves the value up to bit 7.
    cdef i64 first_four = 0x0003000200010000LL, last_four = 0x0007000600050004LL, powers = 0x0102040810204080LL
    cdef Vector lanes = four_words(first_four, last_four, first_four, last_four)
    cdef Vector bits = add_shorts(multiply_shorts(lanes, shorts_of(width)), shorts_of(skipped))
    cdef Vector places = add_shorts(multiply_shorts(shift_shorts(bits, 3), shorts_of(0x0101)), shorts_of(0x0100))
    cdef Vector factors = and_bytes(shuffle_bytes(words_of(powers), and_bytes(bits, shorts_of(7))), shorts_of(255))
    cdef Vector even, odd
    cdef int half
    for half in range(2):
        even, odd = unpack_shorts(packed, width, places, factors), unpack_shorts(packed + width, width, places, factors)
        store_bytes(<Vector*>into + half, narrow_shorts(even, odd))
        packed += 4 * width

cdef inline i64 add_up_words(Vector words) noexcept nogil:
    cdef i64[4] parts
    store_bytes(<Vector*>parts, words)
    return parts[0] + parts[1] + parts[2] + parts[3]

cdef inline i64 sum_matches(Bytes codes, Bytes weights, i64 size, u8 code, I64s count) noexcept nogil:
    cdef Vector zeros = words_of(0), wanted = bytes_of(code)
    cdef Vector mask, matched, tallies, totals = zeros, counts = zeros
    cdef i64 part, first, half
    for part in range(0, size, 4096):  # few enough cells for the bytes of `tallies` to count them
        tallies = zeros
        for first in range(part, min(part + 4096, size), 64):
            for half in range(2):
                mask = equal_bytes(load_bytes(<const Vector*>(codes + first) + half), wanted)
                matched = and_bytes(load_bytes(<const Vector*>(weights + first) + half), mask)
                totals, tallies = add_words(totals, add_differences(matched, zeros)), subtract_bytes(tallies, mask)
        counts = add_words(counts, add_differences(tallies, zeros))
    count[0] = add_up_words(counts)
    return add_up_words(totals)
