cimport cython
from stream_priors.kernels.base.bits cimport F64s, I64s, Span, U8s, U32s, i64, load, low_bits, mix, u8, u64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.base.keys cimport Keys
from stream_priors.kernels.count.numbers cimport Numbers

cdef enum:  # flags, so that the verdicts of several filters combine by OR
    PASSES = 0
    FAILS = 1
    UNFIT = 2  # the value cannot be judged, which is an error unless another filter drops the row
    MISSING = 4

cdef class Role:
    cdef Column column
    cdef i64 edition
    cdef Buffer table, block
    cdef bint update_edition(self) noexcept nogil
    cdef object raw(self, i64 cell)

@cython.final
cdef class Coder(Role):
    cdef Keys keys
    cdef U32s ids_of_entries(self) except NULL nogil
    cdef U32s encode(self) except NULL nogil
    cdef int write_value(self, i64 id, Span* into) except -1 nogil
    cdef int clear(self) except -1 nogil

@cython.final
cdef class Amounts(Role):
    cdef Numbers numbers
    cdef object rule
    cdef bint whole  # whether the amounts are counts and not weights
    cdef F64s values
    cdef u64 unit  # the last 64 bits of the integer that a decimal column stores for 1
    cdef i64 decimal_count(self, double value, Span entry) noexcept nogil
    cdef int convert(self) except -1 nogil
    cdef F64s read(self) except NULL nogil

@cython.final
cdef class Filter(Role):
    cdef Numbers numbers
    cdef object rule
    cdef u8 below, above  # the verdicts for a value below the operand, and above it
    cdef Buffer lows, highs, is_needle_hash
    cdef i64 ranges
    cdef u64 needle_mask
    cdef Keys asked  # the values that the rule has judged; `answers` has its verdicts, by id
    cdef Buffer answers
    cdef int ask_rule(self, Span entry) except -1 nogil
    cdef bint is_in_ranges(self, double value) noexcept nogil
    cdef int judge_entries(self) except -1 nogil
    cdef int refuse_unfit(self, i64 cell, i64 row) except -1
    cdef int add_verdicts(self, U8s verdicts) except -1 nogil

cdef inline u64 fingerprint(Span text) noexcept nogil:
    """Return a quick hash of `text`, or 0 if it is empty or not ASCII.

    Only the rule can judge such text: it may be missing, or equal to text that has other bytes.
    """
    cdef u64 multiplier = 0x9E3779B97F4A7C15ULL, non_ascii_bits = 0x8080808080808080ULL
    cdef u64 word = load(text.at) & low_bits(8 * text.size) if text.size < 8 else load(text.at + text.size - 8)
    cdef u64 seen = word, state = word
    cdef i64 at
    for at in range((text.size - 1) >> 3):
        word = load(text.at + 8 * at)
        seen, state = seen | word, mix(state, multiplier) + word
    return 0 if seen & non_ascii_bits else mix(state, multiplier)
