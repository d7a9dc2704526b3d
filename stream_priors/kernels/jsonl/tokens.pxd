# JSON's grammar. Each function takes where something starts and returns where it ends, or NULL if it is malformed.
from stream_priors.kernels.base.bits cimport Bytes, i64, load, trailing_zeros, u8, u32, u64, unlikely

cdef extern from * nogil:
    bint likely(bint)

cdef enum:  # the kinds of value: flags, so that those of a list's items combine by OR. Null is 0.
    STRING = 1
    INTEGER = 2
    LONG = 4  # an integer with more digits than a double is sure to hold
    FLOAT = 8
    BOOLEAN = 16
    OBJECT = 32

cdef enum:
    DEEPEST = 1024  # arrays and objects that are nested deeper are taken for malformed
    MOST_INTEGER_DIGITS = 15  # an integer with more is LONG
    LOWER_CASE_BIT = 32  # in an ASCII letter

# A line, and the marks that `Lines` made for its batch.
cdef struct Line:
    Bytes end  # its line feed
    Bytes batch  # where the batch starts
    const i64* quotes  # a bit for each byte from `batch`, set at the quotes that are not escaped
ctypedef const Line* LineRef

cdef Bytes skip_word(Bytes at, u8* kind) noexcept nogil
cdef Bytes skip_key(LineRef line, Bytes at, u8 opener) noexcept nogil
cdef Bytes skip_value(LineRef line, Bytes at, i64 depth) noexcept nogil

cdef inline Bytes skip_spaces(Bytes at) noexcept nogil:
    """Skip any spaces, tabs and CRs. A line feed is not skipped, since it ends the line."""
    while at[0] <= ord(" ") and (at[0] == b" " or at[0] == b"\t" or at[0] == b"\r"):
        at += 1
    return at

cdef inline Bytes skip_string(LineRef line, Bytes at) noexcept nogil:
    """Skip the string whose opening quote is at `at`. Its text is never looked at: it ends at the next marked quote."""
    cdef i64 place = at + 1 - line.batch
    cdef u64 bits = load(<Bytes>line.quotes + (place >> 3)) >> (place & 7)
    if likely(bits != 0):
        at += <u32>trailing_zeros(bits) + 2
    else:
        place >>= 6
        while not bits:
            place += 1
            bits = line.quotes[place]
        at = line.batch + 64 * place + trailing_zeros(bits) + 1
    if unlikely(at > line.end):
        return NULL
    return at

cdef inline Bytes skip_digits(Bytes at) noexcept nogil:
    """Skip any digits, eight bytes at a time. There may be none."""
    cdef u64 word, others
    while True:
        word = load(at) ^ 0x3030303030303030ULL  # a digit becomes 0 to 9
        others = (word + 0x7676767676767676ULL | word) & 0x8080808080808080ULL  # the top bit of each byte above 9
        if likely(others != 0):
            return at + (<u32>trailing_zeros(others) >> 3)
        at += 8

cdef inline Bytes skip_scalar(LineRef line, Bytes at, u8* kind) noexcept nogil:
    """Skip a string, a number or a word, and write its kind to `kind`. An array or an object gives NULL too."""
    if at[0] == b'"':
        kind[0] = STRING
        return skip_string(line, at)
    cdef Bytes digits = at
    cdef Bytes end = skip_digits(digits)
    cdef u8 word_kind  # so that `kind` can stay in a register
    if unlikely(end == digits):
        digits += at[0] == b"-"
        end = skip_digits(digits)
        if end == digits:
            end = skip_word(at, &word_kind)
            kind[0] = word_kind
            return end
    if unlikely((digits[0] == b"0") & (end > digits + 1)):  # JSON allows no leading zero
        return NULL
    kind[0] = LONG if end > digits + MOST_INTEGER_DIGITS else INTEGER
    if end[0] == b",":
        return end
    if end[0] == b".":
        kind[0], digits = FLOAT, end + 1
        end = skip_digits(digits)
    if unlikely((end[0] | LOWER_CASE_BIT) == b"e") and end > digits:
        kind[0], digits = FLOAT, end + 1 + (end[1] == b"+" or end[1] == b"-")
        end = skip_digits(digits)
    if unlikely(end == digits):
        return NULL
    return end
