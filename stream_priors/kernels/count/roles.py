"""The parts that a column can play in a count: a key, an amount or a filter.

Each works out a table with an item for every code, once per dictionary, and then only looks codes up in it.
"""

from math import nan
from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.stream_priors.kernels.base.bits import (
    F64s,
    I64s,
    Span,
    Spans,
    U8s,
    U32s,
    copy_of,
    i64,
    span_of,
    u8,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.keys import Keys
from cython.cimports.stream_priors.kernels.count.column import Column, code_of, entry_of
from cython.cimports.stream_priors.kernels.count.numbers import Numbers
from cython.cimports.stream_priors.kernels.count.roles import FAILS, UNFIT
from cython.cimports.stream_priors.kernels.count.tally import NULL_FIELD

from stream_priors.errors import RowError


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

    def __init__(self, column: Column, numbers: Numbers, rule: Any) -> None:
        super().__init__(column)
        self.numbers, self.rule, self.whole = numbers, rule, rule.whole

    def convert(self) -> cython.int:
        entries = self.column.entries
        self.values = values = self.numbers.convert(self.column)
        for i in range(entries):  # written with selects alone, which the compiler vectorises
            values[i] = fabs(values[i]) if (values[i] >= 0) & (values[i] < INFINITY) else -1
        values[entries] = -1
        if self.whole:
            self.table.reserve(8 * (entries + 1))
            counts: I64s = self.table.i64s
            for i in range(entries + 1):
                if values[i] < 1e15:
                    counts[i] = cython.cast(i64, values[i])
                    counts[i] = counts[i] if counts[i] == values[i] else -1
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

    A number outside `rule.near` is plainly below or above the value. ASCII text that differs from `rule.needle` in
    more than case is plainly not equal to it.
    """

    def __init__(self, column: Column, numbers: Numbers, rule: Any) -> None:
        super().__init__(column)
        self.numbers, self.rule = numbers, rule
        near: tuple[Any, ...] = rule.near or (nan, nan)
        self.low, self.high = near
        self.below, self.above = rule.verdict(-1), rule.verdict(1)
        self.needle_bytes = rule.needle
        if self.needle_bytes is not None:
            self.needle = span_of(self.needle_bytes, len(self.needle_bytes))
        self.asked, self.answers = Keys(), Buffer()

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
        table[entries] = FAILS
        if self.needle.at:
            for i in range(entries):
                entry = entry_of(self.column, i)
                table[i] = self.above if plainly_differs(entry, self.needle) else self.ask(entry)
            return 0
        values = self.numbers.convert(self.column)
        low, high, below, above = self.low, self.high, self.below, self.above
        for i in range(entries):
            is_below: cython.bint = values[i] < low
            is_above: cython.bint = values[i] > high
            table[i] = is_below * below + is_above * above
            if not is_below | is_above:
                table[i] = self.ask(entry_of(self.column, i))
        return 0

    def refuse_unfit(self, cell: i64, row: i64) -> cython.int:
        if self.table.u8s[code_of(self.column, cell)] == UNFIT:
            raise RowError(self.rule.complaint(self.raw(cell)), row)
        return 0

    def sift(self, verdicts: U8s) -> cython.int:
        if self.is_stale():
            self.judge_entries()
        table, codes, cells = self.table.u8s, self.column.codes, self.column.cells
        if codes:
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
def plainly_differs(text: Span, needle: Span) -> cython.bint:
    high_bits: u8 = 0
    difference: u8 = 0
    for i in range(text.size):
        high_bits |= text.at[i]
    if text.size == needle.size:
        for i in range(text.size):
            difference |= text.at[i] ^ needle.at[i]
    return text.size > 0 and high_bits < 128 and (text.size != needle.size or difference & ~32 != 0)
