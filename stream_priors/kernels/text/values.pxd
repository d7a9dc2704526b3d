from stream_priors.kernels.base.bits cimport CursorRef, Span, i64, u8, u64

cdef enum:
    MAX_DIGITS = 60  # text with more digits, after its leading zeros, is not a number

cdef enum:  # flags for the decimal marks in `Notation.seen`
    COMMA = 1
    POINT = 2
    SURE = 4  # SURE * COMMA or SURE * POINT says that the mark was seen where it could not be a thousands mark

cdef struct Notation:  # how a column writes its numbers
    u8 decimal
    u8 other_decimal  # the same, unless either mark will do
    u8 thousands  # 0 for none
    bint is_local  # whether spaces and apostrophes may mark thousands too
    int seen  # the decimal marks met so far
ctypedef Notation* NotationRef

cdef struct Number:  # sign * digits * 10^exponent
    bint negative
    u64 digits  # right only while there are at most 19
    i64 count  # of the digits, without leading zeros
    i64 exponent
    char[MAX_DIGITS + 32] text  # the digits without leading zeros
ctypedef Number* NumberRef

cdef struct Moment:
    i64 seconds
    i64 nanoseconds
    bint dated  # whether `seconds` count from 1970; otherwise this is a time of day, and they count from midnight
ctypedef Moment* MomentRef

cdef Notation notation_of(str marks) except *
cdef double read_double(Span text, NotationRef notation) noexcept nogil
cdef bint parse_number(Span text, NotationRef notation, NumberRef number) noexcept nogil
cdef double nearest_double(NumberRef number) noexcept nogil
cdef bint parse_moment(Span text, MomentRef moment) noexcept nogil
cdef bint accept_thousands_mark(CursorRef cursor, u8 mark) noexcept nogil
cdef char* format_number(NumberRef number) noexcept nogil
cdef i64 take_date(CursorRef cursor) noexcept nogil
cdef int take_time(CursorRef cursor, MomentRef moment) noexcept nogil
