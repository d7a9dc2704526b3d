# The inline steps of the grammar in values.py, which read digits and single bytes.
from stream_priors.kernels.base.bits cimport Bytes, CursorRef, Span, i64, u8, u64
from stream_priors.kernels.text.values cimport MAX_DIGITS, NumberRef

cdef inline bint is_digit(CursorRef cursor) noexcept nogil:
    """Return whether the next byte is a digit."""
    return cursor.at < cursor.end and <u8>(cursor.at[0] - c'0') < 10

cdef inline bint accept(CursorRef cursor, u8 byte) noexcept nogil:
    """Move `cursor` past the next byte if it is `byte`, and return whether it was."""
    cdef bint found = cursor.at < cursor.end and cursor.at[0] == byte
    cursor.at += found
    return found

cdef inline i64 take_digits(CursorRef cursor, NumberRef number) noexcept nogil:
    """Move `cursor` past a run of digits, append them to `number`, and return how many there were."""
    cdef Bytes start = cursor.at, at = cursor.at, end = cursor.end
    cdef u64 digits = number.digits
    cdef i64 count = number.count
    while at < end and <u8>(at[0] - c'0') < 10:
        digits = digits * 10 + (at[0] - c'0')
        number.text[min(count, MAX_DIGITS)] = at[0]
        count += (count != 0) | (at[0] != c'0')  # leading zeros do not count
        at += 1
    cursor.at, number.digits, number.count = at, digits, count
    return at - start

cdef inline i64 take_fixed_digits(CursorRef cursor, i64 count, i64 most) noexcept nogil:
    """Read exactly `count` digits and return their value. Fail `cursor` if there are fewer, or it exceeds `most`."""
    cdef i64 _, value = 0
    for _ in range(count):
        if not is_digit(cursor):
            cursor.failed = True
            return 0
        value = value * 10 + cursor.at[0] - c'0'
        cursor.at += 1
    cursor.failed |= value > most
    return value

cdef inline bint parse_digits_and_point(Span text, NumberRef number) noexcept nogil:
    """Parse a short `text` of digits and at most one point into `number`. Return False for any other text.

    This is the fast path for the usual weight. It leaves `number.text` unset, which `nearest_double` does not need
    for so short a number.
    """
    cdef u64 digit, digits = 0
    cdef i64 at, points = 0, places = 0
    cdef bint is_point, others = False
    for at in range(text.size):
        digit = <u8>(text.at[at] - c'0')
        is_point = text.at[at] == c'.'
        digits = digits if is_point else digits * 10 + digit
        others, places, points = others | ((digit > 9) & (not is_point)), places + points, points + is_point
    number.negative, number.digits, number.count, number.exponent = False, digits, 0, -places
    return not others and points <= 1 and points < text.size <= 19 and digits >> 53 == 0
