from stream_priors.kernels.base.bits cimport Span, i64, u8, u64

cdef enum:
    MOST_DIGITS = 60

cdef enum:  # decimal marks
    COMMA = 1
    POINT = 2
    SURE = 4  # times a mark's flag, for one that cannot mark thousands

cdef struct Notation:
    u8 decimal
    u8 other_decimal  # the same, unless either mark will do
    u8 thousands  # 0 for none
    bint is_local  # whether spaces and apostrophes may mark thousands too
    int seen  # the decimal marks met so far
ctypedef Notation* NotationRef

cdef struct Number:  # sign * digits * 10^exponent
    bint negative
    u64 digits  # right only while there are at most 19
    i64 count
    i64 exponent
    char[MOST_DIGITS + 32] text  # the digits without leading zeros
ctypedef Number* NumberRef

cdef struct Moment:
    i64 seconds
    i64 nanoseconds
    bint dated  # or else a time of day
ctypedef Moment* MomentRef

cdef Notation notation_of(str marks) except *
cdef double read_double(Span text, NotationRef notation) noexcept nogil
cdef bint parse_number(Span text, NotationRef notation, NumberRef number) noexcept nogil
cdef double nearest_double(NumberRef number) noexcept nogil
cdef bint parse_moment(Span text, MomentRef moment) noexcept nogil
