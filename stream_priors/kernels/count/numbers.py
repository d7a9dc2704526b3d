"""`Numbers` reads the entries of a column's dictionary as doubles, for weights and filters."""

# build: also for AVX2

import cython
from cython.cimports.libc.math import NAN
from cython.cimports.stream_priors.kernels.base.bits import F64s, Span, i32, i64, load, load32, span_of, u8, u64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.column import Column, entry_of
from cython.cimports.stream_priors.kernels.count.numbers import JULIAN_DAY_OF_1970, Storage, read_float
from cython.cimports.stream_priors.kernels.text.values import (
    Moment,
    notation_of,
    parse_moment,
    read_double,
)

# These are in the order of the enum Storage.
STORAGES = "signed", "unsigned", "float", "big_endian", "int96", "number_text", "date_text", "time_text", "opaque"


def read_big_endian(entry: Span) -> cython.double:
    """Return the value of a big-endian two's complement integer of any size.

    A negative one is summed as its complement, so that nothing cancels.
    """
    flip: u8 = 0xFF if entry.size and entry.at[0] > 0x7F else 0  # all ones if the sign bit is set
    value: cython.double = 0
    for i in range(entry.size):
        value = value * 256 + (entry.at[i] ^ flip)
    return -value - 1 if flip else value


def read_other(numbers: Numbers, entry: Span) -> cython.double:
    """Return the value of an `entry` that is not a plain integer or float, or NaN if it has none."""
    moment = cython.declare(Moment)
    if numbers.storage == Storage.NUMBER_TEXT:
        return read_double(entry, cython.address(numbers.notation))
    if numbers.storage == Storage.DATE_TEXT or numbers.storage == Storage.TIME_TEXT:
        if parse_moment(entry, cython.address(moment)) and moment.dated == (numbers.storage == Storage.DATE_TEXT):
            return moment.seconds + moment.nanoseconds * 1e-9
    elif numbers.storage == Storage.BIG_ENDIAN:
        return read_big_endian(entry)
    elif numbers.storage == Storage.INT96:  # nanoseconds into a Julian day
        day: cython.double = cython.cast(i32, load32(entry.at + 8))
        return (day - JULIAN_DAY_OF_1970) * 86400e9 + cython.cast(i64, load(entry.at))
    return NAN


class Numbers:
    """Converts values that are stored as one of STORAGES, and divides them by `divisor`.

    `marks` says how text writes its decimals: see `notation_of`.
    """

    def __init__(self, storage: str, divisor: cython.double = 1, marks: str = "plain") -> None:
        self.storage = STORAGES.index("float" if storage == "half" else storage)
        self.divisor = divisor
        self.notation = notation_of(marks)
        self.values = Buffer()

    def marks_seen(self) -> int:
        """Return the decimal marks met so far, as the SEEN_ flags of text/values.py."""
        return self.notation.seen

    def convert(self, column: Column) -> F64s:
        """Return a double for each code of `column`. Null, and an entry that is not a number, become NaN."""
        entries, base, width = column.entries, column.base, column.width
        self.values.reserve(8 * (entries + 1))
        values = self.values.f64s
        unused_bits: cython.int = 64 - 8 * width
        if self.storage == Storage.SIGNED:
            for i in range(entries):
                values[i] = cython.cast(i64, load(base + i * width) << unused_bits) >> unused_bits
        elif self.storage == Storage.UNSIGNED:
            for i in range(entries):
                values[i] = cython.cast(u64, load(base + i * width) << unused_bits) >> unused_bits
        elif self.storage == Storage.FLOAT and width == 4:  # a fixed width lets the compiler vectorise
            for i in range(entries):
                values[i] = read_float(span_of(base + i * 4, 4))
        elif self.storage == Storage.FLOAT:
            for i in range(entries):
                values[i] = read_float(span_of(base + i * width, width))
        else:
            for i in range(entries):
                values[i] = read_other(self, entry_of(column, i))
        if self.divisor != 1:
            divisor = self.divisor
            for i in range(entries):
                values[i] /= divisor
        values[entries] = NAN
        return values
