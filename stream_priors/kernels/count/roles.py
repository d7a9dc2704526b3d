"""The parts that a column can play in a count: a key, an amount or a filter.

Each works out a table with an item for every code, once per dictionary, and then only looks codes up in it.
"""

# build: also for AVX2

from typing import Protocol

import cython
from cython.cimports.libc.math import INFINITY, NAN, fabs
from cython.cimports.stream_priors.kernels.base.bits import (
    F64s,
    I64s,
    Span,
    Spans,
    U8s,
    U32s,
    copy_of,
    i64,
    load,
    low_bits,
    mix,
    span_of,
    u64,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.keys import Keys
from cython.cimports.stream_priors.kernels.count.column import Column, code_of, entry_of
from cython.cimports.stream_priors.kernels.count.numbers import Numbers, Storage
from cython.cimports.stream_priors.kernels.count.roles import FAILS, MISSING, PASSES, UNFIT
from cython.cimports.stream_priors.kernels.count.tally import NULL_FIELD

from stream_priors.errors import RowError
from stream_priors.messages import Text

VERDICTS: tuple[int, ...] = PASSES, FAILS, UNFIT, MISSING
SCATTER = cython.declare(u64, 0x9E3779B97F4A7C15)


class AmountCheck(Protocol):
    whole: bool
    places: int  # of a decimal

    def exact_count(self, raw: bytes) -> int: ...
    def complaint(self, raw: bytes | None) -> Text: ...


class Judge(Protocol):
    ranges: list[tuple[float, float]]
    needles: list[bytes]

    def verdict(self, difference: int) -> int: ...
    def judge(self, raw: bytes) -> int: ...
    def complaint(self, raw: bytes) -> Text: ...


class Role:
    def __init__(self, column: Column) -> None:
        self.column, self.edition = column, -1
        self.table, self.block = Buffer(), Buffer()

    def is_stale(self) -> cython.bint:
        stale: cython.bint = self.edition != self.column.edition
        self.edition = self.column.edition
        return stale

    def raw(self, cell: i64) -> object:
        code = code_of(self.column, cell)
        return None if code == self.column.entries else copy_of(entry_of(self.column, code))


class Coder(Role):
    """Gives each distinct value an id that holds from one dictionary to the next. Null is 0."""

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self.keys = Keys()

    def ids_of_entries(self) -> U32s:
        if self.is_stale():
            entries = self.column.entries
            self.table.reserve(4 * (entries + 1))
            if self.column.spans:
                self.keys.intern_spans(self.column.spans, entries, self.table.u32s)
            else:
                self.keys.intern_fixed(self.column.base, self.column.width, entries, self.table.u32s)
            self.table.u32s[entries] = 0
        return self.table.u32s

    def encode(self) -> U32s:
        table, codes = self.ids_of_entries(), self.column.codes
        if not codes:
            return table
        self.block.reserve(4 * self.column.cells)
        ids = self.block.u32s
        for cell in range(self.column.cells):
            ids[cell] = table[codes[cell]]
        return ids

    def value(self, id: i64, found: Spans) -> cython.int:
        if id == 0:
            found[0] = span_of(cython.NULL, NULL_FIELD)
            return 0
        found[0] = self.keys.key(id)
        return self.column.tidy(found)

    def clear(self) -> cython.int:
        self.edition = -1
        return self.keys.clear()


class Amounts(Role):
    """What each row adds: a weight, or a whole count as an int64 in the double's place. Unfit ones are negative."""

    def __init__(self, column: Column, numbers: Numbers, rule: AmountCheck) -> None:
        super().__init__(column)
        self.numbers, self.rule, self.whole = numbers, rule, rule.whole
        self.unit = int("1" + "0" * rule.places) % 2**64

    def decimal_count(self, value: cython.double, entry: Span) -> i64:
        """-1 if it is not whole. Its double may be a little off, so its last 64 bits are checked too."""
        count: i64 = cython.cast(i64, value + 0.5)
        bits: u64 = 0
        for at in range(entry.size):
            bits = bits << 8 | entry.at[at if self.numbers.storage == Storage.BIG_ENDIAN else entry.size - 1 - at]
        return count if bits == count * self.unit and fabs(count - value) <= value * 1e-14 else -1

    def convert(self) -> cython.int:
        entries = self.column.entries
        self.values = values = self.numbers.convert(self.column)
        for i in range(entries):  # written with selects alone, which the compiler vectorises
            values[i] = fabs(values[i]) if (values[i] >= 0) & (values[i] < INFINITY) else -1
        values[entries] = -1
        if self.whole:
            self.table.reserve(8 * (entries + 1))
            counts: I64s = self.table.i64s
            is_integral: cython.bint = self.unit == 1
            for i in range(entries + 1):
                if values[i] < (1e15 if is_integral else 0):
                    counts[i] = cython.cast(i64, values[i])
                    counts[i] = counts[i] if counts[i] == values[i] else -1
                elif values[i] < 1e13:
                    counts[i] = self.decimal_count(values[i], entry_of(self.column, i))
                else:
                    with cython.gil:
                        counts[i] = self.rule.exact_count(copy_of(entry_of(self.column, i)))
            self.values = self.table.f64s
        return 0

    def read(self) -> F64s:
        if self.is_stale():
            self.convert()
        table, codes = cython.cast(I64s, self.values), self.column.codes
        if not codes:
            return self.values
        self.block.reserve(8 * self.column.cells)
        amounts = self.block.i64s
        for cell in range(self.column.cells):
            amounts[cell] = table[codes[cell]]
        return self.block.f64s


class Filter(Role):
    """Applies one condition. The rule, in Python, has the last word; this settles the clear cases without it.

    A number outside `rule.ranges` is plainly not equal to an operand, and is below or above a lone one. ASCII text
    whose fingerprint no needle has is plainly not equal to any.
    """

    def __init__(self, column: Column, numbers: Numbers, rule: Judge) -> None:
        super().__init__(column)
        self.numbers, self.rule = numbers, rule
        self.below, self.above = rule.verdict(-1), rule.verdict(1)
        self.asked, self.answers = Keys(), Buffer()
        self.ranges = len(rule.ranges)
        self.lows, self.highs = Buffer(8 * (self.ranges + 1)), Buffer(8 * (self.ranges + 1))
        self.lows.f64s[0] = self.highs.f64s[0] = NAN
        highest: cython.double = -INFINITY
        for i, (low, high) in enumerate(rule.ranges):
            highest = max(highest, high)
            self.lows.f64s[i], self.highs.f64s[i] = low, highest
        if rule.needles:
            self.needle_mask, self.needle_marks = low_bits(len(rule.needles).bit_length() + 8), Buffer()
            self.needle_marks.reserve_zeroed(self.needle_mask + 1)
            for needle in rule.needles:
                padded: bytes = needle + bytes(8)
                self.needle_marks.u8s[fingerprint(span_of(padded, len(needle))) & self.needle_mask] = 1

    def is_near(self, value: cython.double) -> cython.bint:
        """Whether it is in one of the ranges, or is NaN."""
        lows = self.lows.f64s
        first: i64 = 0
        size: i64 = self.ranges
        while size > 1:
            first += (size >> 1) * (lows[first + (size >> 1)] <= value)
            size -= size >> 1
        return not value > self.highs.f64s[first]

    def ask(self, entry: Span) -> cython.int:
        if self.asked.footprint() > 1 << 23:
            self.asked.clear()
        known = self.asked.size
        id = self.asked.intern(entry)
        if id == known:
            self.answers.reserve(id + 1)
            with cython.gil:
                self.answers.u8s[id] = self.rule.judge(copy_of(entry))
        return self.answers.u8s[id]

    def judge_entries(self) -> cython.int:
        entries = self.column.entries
        self.table.reserve(entries + 1)
        table = self.table.u8s
        table[entries] = MISSING
        below, above = self.below, self.above
        if self.needle_mask:
            for i in range(entries):
                entry = entry_of(self.column, i)
                mark = fingerprint(entry)
                is_clear: cython.bint = mark != 0 and not self.needle_marks.u8s[mark & self.needle_mask]
                table[i] = above if is_clear else self.ask(entry)
            return 0
        values = self.numbers.convert(self.column)
        low, high = self.lows.f64s[0], self.highs.f64s[max(self.ranges - 1, 0)]
        for i in range(entries):
            is_below: cython.bint = values[i] < low
            is_above: cython.bint = values[i] > high
            table[i] = is_below * below + is_above * above
            if not is_below | is_above:
                table[i] = self.ask(entry_of(self.column, i)) if self.is_near(values[i]) else above
        return 0

    def refuse_unfit(self, cell: i64, row: i64) -> cython.int:
        if self.table.u8s[code_of(self.column, cell)] == UNFIT:
            raise RowError(self.rule.complaint(copy_of(entry_of(self.column, code_of(self.column, cell)))), row)
        return 0

    def sift(self, verdicts: U8s) -> cython.int:
        if self.is_stale():
            self.judge_entries()
        table, codes, cells = self.table.u8s, self.column.codes, self.column.cells
        if self.column.marks:
            for cell in range(cells):
                verdicts[cell] |= UNFIT if self.column.marks[cell] else table[code_of(self.column, cell)]
        elif codes:
            for cell in range(cells):
                verdicts[cell] |= table[codes[cell]]
        else:
            for cell in range(cells):
                verdicts[cell] |= table[cell]
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def fingerprint(text: Span) -> u64:
    """0 for text that is empty or not ASCII, which may be missing, or equal to other bytes."""
    word: u64 = load(text.at) & low_bits(8 * text.size) if text.size < 8 else load(text.at + text.size - 8)
    seen, mark = word, word
    for at in range((text.size - 1) >> 3):
        word = load(text.at + 8 * at)
        seen, mark = seen | word, mix(mark, SCATTER) + word
    return 0 if seen & cython.cast(u64, 0x8080808080808080) else mix(mark, SCATTER)
