"""The one grammar of numbers and ISO times in text, for weights and filters."""

import cython
from cython.cimports.libc.math import NAN
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.stdlib import strtod
from cython.cimports.libc.string import memcmp
from cython.cimports.stream_priors.kernels.base.bits import Bytes, CursorRef, Span, cursor_over, i64, span_of, u8, u64
from cython.cimports.stream_priors.kernels.text.values import (
    COMMA,
    MOST_DIGITS,
    POINT,
    SURE,
    Moment,
    MomentRef,
    Notation,
    NotationRef,
    Number,
    NumberRef,
)

SEEN_COMMA, SEEN_POINT, SEEN_SURE = COMMA, POINT, SURE * (COMMA | POINT)
POWERS_OF_TEN = cython.declare(cython.double[23], [float(f"1e{power}") for power in range(23)])  # type: ignore[valid-type]
MONTH_DAYS = cython.declare(u8[13], [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def notation_of(marks: str) -> Notation:
    """`marks` is "plain", "either" (both are decimal marks), or the decimal mark, with the other for thousands."""
    notation = cython.declare(Notation)
    notation.decimal = ord(",") if marks == "," else ord(".")
    notation.other_decimal = ord(",") if marks == "either" else notation.decimal
    notation.thousands = ord(",") if marks == "." else ord(".") if marks == "," else 0
    notation.is_local, notation.seen = marks != "plain", 0
    return notation


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_digit(cursor: CursorRef) -> cython.bint:
    return cursor.at < cursor.end and cython.cast(u8, cursor.at[0] - ord("0")) < 10


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def accept(cursor: CursorRef, byte: u8) -> cython.bint:
    found: cython.bint = cursor.at < cursor.end and cursor.at[0] == byte
    cursor.at += found
    return found


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def take_digits(cursor: CursorRef, number: NumberRef) -> i64:
    start: Bytes = cursor.at
    at, end, digits = start, cursor.end, number.digits
    count: i64 = number.count
    while at < end and cython.cast(u8, at[0] - ord("0")) < 10:
        digits = digits * 10 + (at[0] - ord("0"))
        number.text[min(count, MOST_DIGITS)] = at[0]
        count += (count != 0) | (at[0] != ord("0"))
        at += 1
    cursor.at, number.digits, number.count = at, digits, count
    return at - start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def fixed_digits(cursor: CursorRef, count: i64, most: i64) -> i64:
    value: i64 = 0
    for _ in range(count):
        if not is_digit(cursor):
            cursor.failed = True
            return 0
        value = value * 10 + cursor.at[0] - ord("0")
        cursor.at += 1
    cursor.failed |= value > most
    return value


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def accept_grouping(cursor: CursorRef, mark: u8) -> cython.bint:
    room: i64 = cursor.end - cursor.at
    if room > 3 and memcmp(cursor.at, b"\xe2\x80\xaf", 3) == 0:  # the narrow no-break space
        cursor.at += 3
    elif room > 2 and memcmp(cursor.at, b"\xc2\xa0", 2) == 0:  # and the plain one
        cursor.at += 2
    elif room > 1 and cursor.at[0] != 0 and cursor.at[0] in (mark, 32, 39):
        cursor.at += 1
    return cursor.end - cursor.at < room


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def parse_digits_and_point(text: Span, number: NumberRef) -> cython.bint:
    """The usual weight, in one loop. It is short enough for `nearest_double` not to need its text."""
    digits: u64 = 0
    points: i64 = 0
    places: i64 = 0
    others: cython.bint = False
    for at in range(text.size):
        digit: u64 = cython.cast(u8, text.at[at] - ord("0"))
        is_point: cython.bint = text.at[at] == ord(".")
        digits = digits if is_point else digits * 10 + digit
        others, places, points = others | ((digit > 9) & (not is_point)), places + points, points + is_point
    number.negative, number.digits, number.count, number.exponent = False, digits, 0, -places
    return not others and points <= 1 and points < text.size <= 19 and digits >> 53 == 0


def read_double(text: Span, notation: NotationRef) -> cython.double:
    """NaN if it is no number."""
    number = cython.declare(Number)
    is_usual: cython.bint = not notation.is_local and parse_digits_and_point(text, cython.address(number))
    if is_usual and not notation.seen & SURE * POINT and number.exponent:
        may_be_thousands: cython.bint = number.exponent == -3 and 4 < text.size < 8 and text.at[0] != ord("0")
        notation.seen |= POINT if may_be_thousands else POINT | SURE * POINT
    if is_usual or parse_number(text, notation, cython.address(number)):
        return nearest_double(cython.address(number))
    return NAN


def parse_number(text: Span, notation: NotationRef, number: NumberRef) -> cython.bint:
    whole_text = cursor_over(text.at, text.size)
    cursor = cython.address(whole_text)
    number.digits = number.count = number.exponent = 0
    number.negative = accept(cursor, ord("-"))
    if not number.negative:
        accept(cursor, ord("+"))
    whole = take_digits(cursor, number)
    leads_thousands: cython.bint = 0 < whole <= 3 and number.count == whole
    while leads_thousands and notation.is_local and accept_grouping(cursor, notation.thousands):
        cursor.failed |= take_digits(cursor, number) != 3
    seen: cython.int = 0
    if accept(cursor, notation.decimal) or accept(cursor, notation.other_decimal):
        seen = COMMA if (cursor.at - 1)[0] == ord(",") else POINT
        number.exponent = -take_digits(cursor, number)
        if not (leads_thousands and number.exponent == -3 and cursor.at == cursor.end):
            seen |= SURE * seen
    cursor.failed |= whole == 0 and number.exponent == 0
    if accept(cursor, ord("e")) or accept(cursor, ord("E")):
        sign: i64 = -1 if accept(cursor, ord("-")) else 1
        if sign > 0:
            accept(cursor, ord("+"))
        power = fixed_digits(cursor, 1, 9)
        while is_digit(cursor) and power < 100:
            power = power * 10 + fixed_digits(cursor, 1, 9)
        number.exponent += sign * power
    if cursor.failed or cursor.at != cursor.end or number.count > MOST_DIGITS:
        return False
    notation.seen |= seen
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def spell_out(number: NumberRef) -> cython.p_char:
    """Completes the digits to a text that has no decimal mark, and so reads the same in every locale."""
    snprintf(
        number.text + number.count,
        32,
        "e%lld" if number.count else "0e%lld",
        cython.cast(cython.longlong, number.exponent),
    )
    return number.text


def nearest_double(number: NumberRef) -> cython.double:
    value: cython.double = -1
    if number.count <= 19 and -22 <= number.exponent <= 0:
        if number.digits >> 53 == 0:  # both operands are exact, so one rounding gives the nearest
            value = cython.cast(i64, number.digits) / POWERS_OF_TEN[-number.exponent]
        elif cython.sizeof(cython.longdouble) > 8:  # two roundings do too, unless the first lands next to a tie
            wide = cython.cast(cython.longdouble, number.digits) / POWERS_OF_TEN[-number.exponent]
            if cython.cast(cython.double, wide + wide * 2.2e-19) == cython.cast(cython.double, wide - wide * 2.2e-19):
                value = cython.cast(cython.double, wide)
    if value < 0:
        value = strtod(spell_out(number), cython.NULL)
    return -value if number.negative else value


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def take_date(cursor: CursorRef) -> i64:
    """Days since 1970-01-01."""
    year: i64 = fixed_digits(cursor, 4, 9999)
    cursor.failed |= not accept(cursor, ord("-"))
    month: i64 = min(fixed_digits(cursor, 2, 12), 12)
    cursor.failed |= not accept(cursor, ord("-"))
    leap_day: cython.bint = month == 2 and year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    day = fixed_digits(cursor, 2, MONTH_DAYS[month] + leap_day)
    cursor.failed |= day == 0
    year += 399 if month < 3 else 400  # a year that starts in March ends with its leap day; 400 keeps it positive
    return year * 365 + year // 4 - year // 100 + year // 400 + (153 * ((month + 9) % 12) + 2) // 5 + day - 865566


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def take_time(cursor: CursorRef, moment: MomentRef) -> cython.int:
    moment.seconds += 3600 * fixed_digits(cursor, 2, 23)
    cursor.failed |= not accept(cursor, ord(":"))
    moment.seconds += 60 * fixed_digits(cursor, 2, 59)
    if accept(cursor, ord(":")):
        moment.seconds += fixed_digits(cursor, 2, 60)
        if accept(cursor, ord(".")):
            unit: i64 = 100_000_000
            while is_digit(cursor):
                moment.nanoseconds += unit * fixed_digits(cursor, 1, 9)
                unit //= 10
    accept(cursor, ord(" "))
    if accept(cursor, ord("+")) or accept(cursor, ord("-")):
        sign: i64 = 1 if (cursor.at - 1)[0] == ord("+") else -1
        moment.seconds -= sign * 3600 * fixed_digits(cursor, 2, 23)
        if accept(cursor, ord(":")) or is_digit(cursor):
            moment.seconds -= sign * 60 * fixed_digits(cursor, 2, 59)
    elif cursor.end - cursor.at == 3 and memcmp(cursor.at, b"UTC", 3) == 0:
        cursor.at = cursor.end
    else:
        accept(cursor, ord("Z"))
    return 0


def parse_moment(text: Span, moment: MomentRef) -> cython.bint:
    whole_text = cursor_over(text.at, text.size)
    cursor = cython.address(whole_text)
    moment.dated = text.size > 4 and text.at[4] == ord("-")
    moment.seconds = 86400 * take_date(cursor) if moment.dated else 0
    moment.nanoseconds = 0
    if not moment.dated or accept(cursor, ord("T")) or accept(cursor, ord(" ")):
        take_time(cursor, moment)
    return not cursor.failed and cursor.at == cursor.end


def exact_number(text: str, marks: str = "plain") -> tuple[int, int] | None:
    """The number that `text` spells, as a numerator and a denominator."""
    encoded = text.encode(errors="replace")
    notation, number = notation_of(marks), cython.declare(Number)
    if not parse_number(span_of(encoded, len(encoded)), cython.address(notation), cython.address(number)):
        return None
    digits = int(number.text[: number.count] or b"0") * (-1 if number.negative else 1)
    scale = int("1" + "0" * min(abs(number.exponent), 2000))
    return (digits, scale) if number.exponent < 0 else (digits * scale, 1)


def exact_moment(text: str) -> tuple[int, bool] | None:
    """The nanoseconds that an ISO date or time spells, and whether they count from 1970 rather than from midnight."""
    encoded = text.encode(errors="replace")
    moment = cython.declare(Moment)
    if not parse_moment(span_of(encoded, len(encoded)), cython.address(moment)):
        return None
    return cython.cast(object, moment.seconds) * 1_000_000_000 + moment.nanoseconds, bool(moment.dated)
