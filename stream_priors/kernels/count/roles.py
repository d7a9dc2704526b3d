"""These classes are the roles that a column can have in a count: a key (`Coder`), an amount or a filter.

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
    low_bits,
    span_of,
    u64,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.keys import Keys
from cython.cimports.stream_priors.kernels.count.column import Column, code_of, entry_of
from cython.cimports.stream_priors.kernels.count.numbers import Numbers, Storage
from cython.cimports.stream_priors.kernels.count.roles import FAILS, MISSING, PASSES, UNFIT, fingerprint
from cython.cimports.stream_priors.kernels.count.tally import NULL_FIELD

from stream_priors.errors import RowError
from stream_priors.messages import Text

VERDICTS: tuple[int, ...] = PASSES, FAILS, UNFIT, MISSING


class AmountCheck(Protocol):
    """What `Amounts` asks of the rule for weights or counts, which is in rules/amounts.py."""

    whole: bool
    places: int  # the digits after the point, in a column of decimals

    def exact_count(self, raw: bytes) -> int: ...
    def describe_error(self, raw: bytes | None) -> Text: ...


class Judge(Protocol):
    """What a `Filter` asks of the rule for its condition, which is in rules/filters.py."""

    ranges: list[tuple[float, float]]
    needles: list[bytes]

    def verdict(self, difference: int) -> int: ...
    def judge(self, raw: bytes) -> int: ...
    def describe_error(self, raw: bytes) -> Text: ...


class Role:
    """A column, with a `table` that has an item for each code and a `block` that has one for each cell."""

    def __init__(self, column: Column) -> None:
        self.column, self.edition = column, -1
        self.table, self.block = Buffer(), Buffer()

    def update_edition(self) -> cython.bint:
        """Note the edition of the column's dictionary, and return whether it changed since the last call."""
        changed: cython.bint = self.edition != self.column.edition
        self.edition = self.column.edition
        return changed

    def raw(self, cell: i64) -> object:
        """Return the bytes in a `cell` of the block, or None for null."""
        code = code_of(self.column, cell)
        return None if code == self.column.entries else copy_of(entry_of(self.column, code))


class Coder(Role):
    """Gives each distinct value an id that holds from one dictionary to the next. Null has the id 0."""

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self.keys = Keys()

    def ids_of_entries(self) -> U32s:
        """Return the id for each code of the column's current dictionary, null included."""
        if self.update_edition():
            entries = self.column.entries
            self.table.reserve(4 * (entries + 1))
            if self.column.spans:
                self.keys.intern_spans(self.column.spans, entries, self.table.u32s)
            else:
                self.keys.intern_fixed(self.column.base, self.column.width, entries, self.table.u32s)
            self.table.u32s[entries] = 0
        return self.table.u32s

    def encode(self) -> U32s:
        """Return the id for each cell of the column's current block."""
        table, codes = self.ids_of_entries(), self.column.codes
        if not codes:
            return table
        self.block.reserve(4 * self.column.cells)
        ids = self.block.u32s
        for cell in range(self.column.cells):
            ids[cell] = table[codes[cell]]
        return ids

    def write_value(self, id: i64, into: Spans) -> cython.int:
        """Write the value with this `id` to `into[0]`. Null has the size NULL_FIELD."""
        if id == 0:
            into[0] = span_of(cython.NULL, NULL_FIELD)
            return 0
        into[0] = self.keys.key(id)
        return self.column.clean_entry(into)

    def clear(self) -> cython.int:
        """Forget every id."""
        self.edition = -1
        return self.keys.clear()


class Amounts(Role):
    """Reads what each row adds: a weight, or a whole count as an int64 in the double's place.

    An amount that is unfit, such as a null or a negative one, becomes -1.
    """

    def __init__(self, column: Column, numbers: Numbers, rule: AmountCheck) -> None:
        super().__init__(column)
        self.numbers, self.rule, self.whole = numbers, rule, rule.whole
        self.unit = int("1" + "0" * rule.places) % 2**64  # 10^places; in a kernel, `**` may give a float

    def decimal_count(self, value: cython.double, entry: Span) -> i64:
        """Return the count that a decimal `entry` holds, or -1 if it is not whole.

        Its `value` as a double may be a little off, so the entry's last 64 bits are checked too.
        """
        count: i64 = cython.cast(i64, value + 0.5)
        bits: u64 = 0
        for at in range(entry.size):
            bits = bits << 8 | entry.at[at if self.numbers.storage == Storage.BIG_ENDIAN else entry.size - 1 - at]
        return count if bits == count * self.unit and fabs(count - value) <= value * 1e-14 else -1

    def convert(self) -> cython.int:
        """Set `values` to the amount for each code of the column's current dictionary."""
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
        """Return the amount for each cell of the column's current block."""
        if self.update_edition():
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
    """Applies one condition to a column. It settles the clear cases itself, and asks the Python rule about the rest.

    A number outside `rule.ranges` is plainly not equal to an operand, and is below or above a lone one. ASCII text
    whose fingerprint differs from those of `rule.needles`, the text operands, is plainly not equal to any.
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
            self.needle_mask, self.is_needle_hash = low_bits(len(rule.needles).bit_length() + 8), Buffer()
            self.is_needle_hash.reserve_zeroed(self.needle_mask + 1)
            for needle in rule.needles:
                padded: bytes = needle + bytes(8)
                self.is_needle_hash.u8s[fingerprint(span_of(padded, len(needle))) & self.needle_mask] = 1

    def is_in_ranges(self, value: cython.double) -> cython.bint:
        """Return whether `value` is NaN or in one of the ranges, given that it is not below the first."""
        lows = self.lows.f64s
        first: i64 = 0
        size: i64 = self.ranges
        while size > 1:
            first += (size >> 1) * (lows[first + (size >> 1)] <= value)
            size -= size >> 1
        return not value > self.highs.f64s[first]

    def ask_rule(self, entry: Span) -> cython.int:
        """Return the rule's verdict on `entry`. Answers are cached, since asking takes the GIL."""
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
        """Write to `table` the verdict for each code of the column's current dictionary."""
        entries = self.column.entries
        self.table.reserve(entries + 1)
        table = self.table.u8s
        table[entries] = MISSING
        below, above = self.below, self.above
        if self.needle_mask:
            for i in range(entries):
                entry = entry_of(self.column, i)
                text_hash = fingerprint(entry)
                is_clear: cython.bint = text_hash != 0 and not self.is_needle_hash.u8s[text_hash & self.needle_mask]
                table[i] = above if is_clear else self.ask_rule(entry)
            return 0
        values = self.numbers.convert(self.column)
        low, high = self.lows.f64s[0], self.highs.f64s[max(self.ranges - 1, 0)]
        for i in range(entries):
            is_below: cython.bint = values[i] < low
            is_above: cython.bint = values[i] > high
            table[i] = is_below * below + is_above * above  # without a branch
            if not is_below | is_above:
                table[i] = self.ask_rule(entry_of(self.column, i)) if self.is_in_ranges(values[i]) else above
        return 0

    def refuse_unfit(self, cell: i64, row: i64) -> cython.int:
        """Raise an error about `row` if this filter cannot judge that `cell` of the block."""
        if self.table.u8s[code_of(self.column, cell)] == UNFIT:
            raise RowError(self.rule.describe_error(copy_of(entry_of(self.column, code_of(self.column, cell)))), row)
        return 0

    def add_verdicts(self, verdicts: U8s) -> cython.int:
        """Combine this filter's verdict on each cell of the block into `verdicts`, by OR."""
        if self.update_edition():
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
