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
    DEEPEST = 1024

cdef struct Line:
    Bytes end  # its line feed
    Bytes batch
    const i64* quotes  # a bit for each byte from `batch`
ctypedef const Line* LineRef

cdef Bytes word_end(Bytes at, u8* kind) noexcept nogil
cdef Bytes key_end(LineRef line, Bytes at, u8 opener) noexcept nogil
cdef Bytes value_end(LineRef line, Bytes at, i64 depth) noexcept nogil

cdef inline Bytes spaces_end(Bytes at) noexcept nogil:
    while at[0] <= 32 and (at[0] == 32 or at[0] == 9 or at[0] == 13):
        at += 1
    return at

cdef inline Bytes string_end(LineRef line, Bytes at) noexcept nogil:
    """A string's text is never looked at: it ends at the next marked quote."""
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

cdef inline Bytes digits_end(Bytes at) noexcept nogil:
    """Eight bytes at a time. There may be no digit."""
    cdef u64 word, others
    while True:
        word = load(at) ^ 0x3030303030303030ULL
        others = (word + 0x7676767676767676ULL | word) & 0x8080808080808080ULL
        if likely(others != 0):
            return at + (<u32>trailing_zeros(others) >> 3)
        at += 8

cdef inline Bytes scalar_end(LineRef line, Bytes at, u8* kind) noexcept nogil:
    """Writes `kind`. An array or an object gives NULL too."""
    if at[0] == b'"':
        kind[0] = STRING
        return string_end(line, at)
    cdef Bytes digits = at
    cdef Bytes end = digits_end(digits)
    cdef u8 word_kind  # so that `kind` can stay in a register
    if unlikely(end == digits):
        digits += at[0] == b"-"
        end = digits_end(digits)
        if end == digits:
            end = word_end(at, &word_kind)
            kind[0] = word_kind
            return end
    if unlikely((digits[0] == b"0") & (end > digits + 1)):
        return NULL
    kind[0] = LONG if end > digits + 15 else INTEGER
    if end[0] == b",":
        return end
    if end[0] == b".":
        kind[0], digits = FLOAT, end + 1
        end = digits_end(digits)
    if unlikely((end[0] | 32) == b"e") and end > digits:
        kind[0], digits = FLOAT, end + 1 + (end[1] == b"+" or end[1] == b"-")
        end = digits_end(digits)
    if unlikely(end == digits):
        return NULL
    return end
