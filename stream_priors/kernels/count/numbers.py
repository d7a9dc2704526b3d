"""Reads the entries of a dictionary as doubles, for weights and filters."""

# build: also for AVX2

import cython
from cython.cimports.libc.math import INFINITY, NAN, ldexp
from cython.cimports.libc.string import memcpy
from cython.cimports.stream_priors.kernels.base.bits import F64s, Span, i32, i64, load, load32, span_of, u8, u32, u64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.column import Column, entry_of
from cython.cimports.stream_priors.kernels.count.numbers import Storage
from cython.cimports.stream_priors.kernels.text.values import (
    Moment,
    notation_of,
    parse_moment,
    read_double,
)

STORAGES = "signed", "unsigned", "float", "big_endian", "int96", "number_text", "date_text", "time_text", "opaque"


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def read_float(entry: Span) -> cython.double:
    wide, narrow = cython.declare(cython.double), cython.declare(cython.float)
    if entry.size == 8:
        memcpy(cython.address(wide), entry.at, 8)
        return wide
    if entry.size == 4:
        memcpy(cython.address(narrow), entry.at, 4)
        return narrow
    half: u32 = load32(entry.at)
    exponent: cython.int = half >> 10 & 31
    if exponent == 31:
        wide = NAN if half & 1023 else INFINITY
    else:
        wide = ldexp((half & 1023) + (1024 if exponent else 0), max(exponent, 1) - 25)
    return -wide if half & 32768 else wide


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_big_endian(entry: Span) -> cython.double:
    """Two's complement. A negative is summed as its complement, so that nothing cancels."""
    flip: u8 = 255 if entry.size and entry.at[0] > 127 else 0
    value: cython.double = 0
    for i in range(entry.size):
        value = value * 256 + (entry.at[i] ^ flip)
    return -value - 1 if flip else value


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_other(numbers: Numbers, entry: Span) -> cython.double:
    moment = cython.declare(Moment)
    if numbers.storage == Storage.NUMBER_TEXT:
        return read_double(entry, cython.address(numbers.notation))
    if numbers.storage == Storage.DATE_TEXT or numbers.storage == Storage.TIME_TEXT:
        if parse_moment(entry, cython.address(moment)) and moment.dated == (numbers.storage == Storage.DATE_TEXT):
            return moment.seconds + moment.nanoseconds * 1e-9
    elif numbers.storage == Storage.BIG_ENDIAN:
        return read_big_endian(entry)
    elif numbers.storage == Storage.INT96:  # nanoseconds into a Julian day
        return (cython.cast(i32, load32(entry.at + 8)) - 2440588.0) * 86400e9 + cython.cast(i64, load(entry.at))
    return NAN


class Numbers:
    """An entry that is no number becomes NaN."""

    def __init__(self, storage: str, divisor: cython.double = 1, marks: str = "plain") -> None:
        self.storage = STORAGES.index("float" if storage == "half" else storage)
        self.divisor = divisor
        self.notation = notation_of(marks)
        self.values = Buffer()

    def marks_seen(self) -> int:
        return self.notation.seen

    def convert(self, column: Column) -> F64s:
        """A value for each code, null included."""
        entries, base, width = column.entries, column.base, column.width
        self.values.reserve(8 * (entries + 1))
        values = self.values.f64s
        unused: cython.int = 64 - 8 * width
        if self.storage == Storage.SIGNED:
            for i in range(entries):
                values[i] = cython.cast(i64, load(base + i * width) << unused) >> unused
        elif self.storage == Storage.UNSIGNED:
            for i in range(entries):
                values[i] = cython.cast(u64, load(base + i * width) << unused) >> unused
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
