"""Parses numbers and ISO dates and times from text. Weights, filters and rules all share its grammar."""

import cython
from cython.cimports.libc.math import NAN
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.stdlib import strtod
from cython.cimports.libc.string import memcmp
from cython.cimports.stream_priors.kernels.base.bits import CursorRef, Span, cursor_over, i64, span_of, u8
from cython.cimports.stream_priors.kernels.text.digits import (
    accept,
    is_digit,
    parse_digits_and_point,
    take_digits,
    take_fixed_digits,
)
from cython.cimports.stream_priors.kernels.text.values import (
    COMMA,
    MAX_DIGITS,
    POINT,
    SURE,
    Moment,
    MomentRef,
    Notation,
    NotationRef,
    Number,
    NumberRef,
)

# Python callers test `Notation.seen` with these flags.
SEEN_COMMA, SEEN_POINT, SEEN_SURE = COMMA, POINT, SURE * (COMMA | POINT)
POWERS_OF_TEN = cython.declare(cython.double[23], [float(f"1e{power}") for power in range(23)])  # type: ignore[valid-type]
MONTH_DAYS = cython.declare(u8[13], [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def notation_of(marks: str) -> Notation:
    """Return the Notation that `marks` names.

    "plain" has a decimal point and no thousands marks. "either" takes a point or a comma as the decimal mark. "." and
    "," name the decimal mark, and the other one then marks thousands.
    """
    notation = cython.declare(Notation)
    notation.decimal = ord(",") if marks == "," else ord(".")
    notation.other_decimal = ord(",") if marks == "either" else notation.decimal
    if marks == ".":
        notation.thousands = ord(",")
    elif marks == ",":
        notation.thousands = ord(".")
    else:
        notation.thousands = 0
    notation.is_local, notation.seen = marks != "plain", 0
    return notation


def accept_thousands_mark(cursor: CursorRef, mark: u8) -> cython.bint:
    """Move `cursor` past a thousands mark that has more text after it, and return whether there was one.

    It may be `mark`, an apostrophe, a space or a no-break space.
    """
    remaining: i64 = cursor.end - cursor.at
    if remaining > 3 and memcmp(cursor.at, b"\xe2\x80\xaf", 3) == 0:  # the narrow no-break space
        cursor.at += 3
    elif remaining > 2 and memcmp(cursor.at, b"\xc2\xa0", 2) == 0:  # the no-break space
        cursor.at += 2
    elif remaining > 1 and cursor.at[0] != 0 and cursor.at[0] in (mark, ord(" "), ord("'")):
        cursor.at += 1
    return cursor.end - cursor.at < remaining


def read_double(text: Span, notation: NotationRef) -> cython.double:
    """Return the number in `text`, or NaN if it is not one. Add its decimal mark to `notation.seen`."""
    number = cython.declare(Number)
    is_usual: cython.bint = not notation.is_local and parse_digits_and_point(text, cython.address(number))
    if is_usual and not notation.seen & SURE * POINT and number.exponent:
        may_be_thousands: cython.bint = number.exponent == -3 and 4 < text.size < 8 and text.at[0] != ord("0")
        notation.seen |= POINT if may_be_thousands else POINT | SURE * POINT
    if is_usual or parse_number(text, notation, cython.address(number)):
        return nearest_double(cython.address(number))
    return NAN


def parse_number(text: Span, notation: NotationRef, number: NumberRef) -> cython.bint:
    """Parse all of `text` into `number`, and return whether it is one. Add its decimal mark to `notation.seen`."""
    whole_text = cursor_over(text.at, text.size)
    cursor = cython.address(whole_text)
    number.digits = number.count = number.exponent = 0
    number.negative = accept(cursor, ord("-"))
    if not number.negative:
        accept(cursor, ord("+"))
    whole = take_digits(cursor, number)
    leads_thousands: cython.bint = 0 < whole <= 3 and number.count == whole
    while leads_thousands and notation.is_local and accept_thousands_mark(cursor, notation.thousands):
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
        power = take_fixed_digits(cursor, 1, 9)
        while is_digit(cursor) and power < 100:
            power = power * 10 + take_fixed_digits(cursor, 1, 9)
        number.exponent += sign * power
    if cursor.failed or cursor.at != cursor.end or number.count > MAX_DIGITS:
        return False
    notation.seen |= seen
    return True


def format_number(number: NumberRef) -> cython.p_char:
    """Append the exponent to `number.text`, and return it as a C string for `strtod`.

    The text has no decimal mark, and so reads the same in every locale.
    """
    snprintf(
        number.text + number.count,
        32,
        "e%lld" if number.count else "0e%lld",
        cython.cast(cython.longlong, number.exponent),
    )
    return number.text


def nearest_double(number: NumberRef) -> cython.double:
    """Return the double that is nearest to `number`. This may append to `number.text`."""
    value: cython.double = -1  # stays negative unless a fast path finds the magnitude
    if number.count <= 19 and -22 <= number.exponent <= 0:
        if number.digits >> 53 == 0:  # both operands are exact, so one rounding gives the nearest
            value = cython.cast(i64, number.digits) / POWERS_OF_TEN[-number.exponent]
        elif cython.sizeof(cython.longdouble) > 8:  # two roundings do too, unless the first lands next to a tie
            wide = cython.cast(cython.longdouble, number.digits) / POWERS_OF_TEN[-number.exponent]
            if cython.cast(cython.double, wide + wide * 2.2e-19) == cython.cast(cython.double, wide - wide * 2.2e-19):
                value = cython.cast(cython.double, wide)
    if value < 0:
        value = strtod(format_number(number), cython.NULL)
    return -value if number.negative else value


def take_date(cursor: CursorRef) -> i64:
    """Read a YYYY-MM-DD date from `cursor`, and return its days since 1970-01-01. A bad date fails the cursor."""
    year: i64 = take_fixed_digits(cursor, 4, 9999)
    cursor.failed |= not accept(cursor, ord("-"))
    month: i64 = min(take_fixed_digits(cursor, 2, 12), 12)
    cursor.failed |= not accept(cursor, ord("-"))
    leap_day: cython.bint = month == 2 and year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    day = take_fixed_digits(cursor, 2, MONTH_DAYS[month] + leap_day)
    cursor.failed |= day == 0
    year += 399 if month < 3 else 400  # a year that starts in March ends with its leap day; 400 keeps it positive
    days_before_year: i64 = year * 365 + year // 4 - year // 100 + year // 400
    days_before_month: i64 = (153 * ((month + 9) % 12) + 2) // 5
    return days_before_year + days_before_month + day - 865566  # which is this sum for 1970-01-01


def take_time(cursor: CursorRef, moment: MomentRef) -> cython.int:
    """Read a time of day and an optional zone from `cursor`, and add it to `moment` as UTC.

    A bad time fails the cursor.
    """
    moment.seconds += 3600 * take_fixed_digits(cursor, 2, 23)
    cursor.failed |= not accept(cursor, ord(":"))
    moment.seconds += 60 * take_fixed_digits(cursor, 2, 59)
    if accept(cursor, ord(":")):
        moment.seconds += take_fixed_digits(cursor, 2, 60)
        if accept(cursor, ord(".")):
            unit: i64 = 100_000_000
            while is_digit(cursor):
                moment.nanoseconds += unit * take_fixed_digits(cursor, 1, 9)
                unit //= 10
    accept(cursor, ord(" "))
    if accept(cursor, ord("+")) or accept(cursor, ord("-")):
        sign: i64 = 1 if (cursor.at - 1)[0] == ord("+") else -1
        moment.seconds -= sign * 3600 * take_fixed_digits(cursor, 2, 23)
        if accept(cursor, ord(":")) or is_digit(cursor):
            moment.seconds -= sign * 60 * take_fixed_digits(cursor, 2, 59)
    elif cursor.end - cursor.at == 3 and memcmp(cursor.at, b"UTC", 3) == 0:
        cursor.at = cursor.end
    else:
        accept(cursor, ord("Z"))
    return 0


def parse_moment(text: Span, moment: MomentRef) -> cython.bint:
    """Parse all of `text` into `moment`, and return whether it is an ISO date, a time of day, or both."""
    whole_text = cursor_over(text.at, text.size)
    cursor = cython.address(whole_text)
    moment.dated = text.size > 4 and text.at[4] == ord("-")
    moment.seconds = 86400 * take_date(cursor) if moment.dated else 0
    moment.nanoseconds = 0
    if not moment.dated or accept(cursor, ord("T")) or accept(cursor, ord(" ")):
        take_time(cursor, moment)
    return not cursor.failed and cursor.at == cursor.end


def exact_number(text: str, marks: str = "plain") -> tuple[int, int] | None:
    """Return the number in `text` as a numerator and a denominator, or None. See `notation_of` for `marks`."""
    encoded = text.encode(errors="replace")
    notation, number = notation_of(marks), cython.declare(Number)
    if not parse_number(span_of(encoded, len(encoded)), cython.address(notation), cython.address(number)):
        return None
    digits = int(number.text[: number.count] or b"0") * (-1 if number.negative else 1)
    scale = int("1" + "0" * min(abs(number.exponent), 2000))
    return (digits, scale) if number.exponent < 0 else (digits * scale, 1)


def exact_moment(text: str) -> tuple[int, bool] | None:
    """Return the nanoseconds of an ISO date or time, and whether it has a date; or None for other text.

    With a date they count from 1970, and without one from midnight.
    """
    encoded = text.encode(errors="replace")
    moment = cython.declare(Moment)
    if not parse_moment(span_of(encoded, len(encoded)), cython.address(moment)):
        return None
    return cython.cast(object, moment.seconds) * 1_000_000_000 + moment.nanoseconds, bool(moment.dated)
