"""Columns that are worked out from another: the outcome of a test, or the period that a time lies in.

Each entry of the source becomes a number. A block's numbers are seldom far apart, so the dictionary is the whole span
of them, and unique timestamps are then counted as fast as a column of a few codes.
"""

from collections.abc import Callable

import cython
from cython.cimports.libc.string import memset
from cython.cimports.stream_priors.kernels.base.bits import I64s, copy_of, i32, i64, load, load32, u32, u64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.column import UNREADABLE, Column, code_of, entry_of
from cython.cimports.stream_priors.kernels.count.derived import MOST_SPAN, Clock
from cython.cimports.stream_priors.kernels.count.roles import FAILS, UNFIT, Filter
from cython.cimports.stream_priors.kernels.text.values import Moment, parse_moment

from stream_priors.errors import RowError
from stream_priors.messages import Text

CLOCKS = "ticks", "int96", "iso_text", "none"
# The two gaps, which stand in for a number. Every number is above them.
IS_MISSING = cython.declare(i64, 1 - 2**63)
IS_UNFIT = cython.declare(i64, 2 - 2**63)


class Derived(Column):
    """Its values are int64. `complain` words the error for a value of the source that gives none."""

    def __init__(self, source: Column, complain: Callable[[bytes], Text]) -> None:
        self.source, self.complain, self.source_edition, self.width = source, complain, -1, 8
        self.numbers, self.dictionary, self.code_memory = Buffer(), Buffer(1), Buffer()
        self.mark_memory = Buffer()

    def defer_errors(self) -> None:
        """Marks a row that gives no value UNREADABLE, for filters to excuse. A block with no such row has no marks."""
        self.defers_errors = True

    def complaint(self, cell: i64) -> Text:
        if self.source.marks and self.source.marks[cell]:
            return self.source.complaint(cell)
        return self.complain(copy_of(entry_of(self.source, code_of(self.source, cell))))

    def convert(self, numbers: I64s) -> cython.int:
        """Writes a number, or a gap, for each of the source's entries."""
        return 0

    def value_of(self, number: i64) -> i64:
        return number

    def available(self) -> i64:
        return self.source.available()

    def take(self, rows: i64) -> cython.int:
        self.source.take(rows)
        if self.source_edition != self.source.edition:
            self.read_entries()
        self.code_memory.reserve(4 * rows)
        self.cells, self.codes, self.marks = rows, self.code_memory.u32s, cython.NULL
        codes, source_codes, numbers = self.codes, self.source.codes, self.numbers.i64s
        first: u32 = self.first
        if not self.is_coded:
            for row in range(rows):
                codes[row] = source_codes[row] if source_codes else row
        elif source_codes:
            numbers[self.source.entries] = self.first + self.entries  # null
            for row in range(rows):
                codes[row] = cython.cast(u32, numbers[source_codes[row]]) - first
        else:
            for row in range(rows):
                codes[row] = cython.cast(u32, numbers[row]) - first
        if self.has_gaps or self.source.marks:
            self.mark_gaps()
        self.rows_before += rows
        return 0

    def read_entries(self) -> cython.int:
        entries, self.source_edition = self.source.entries, self.source.edition
        self.numbers.reserve(8 * (entries + 1))
        numbers = self.numbers.i64s
        self.convert(numbers)
        least: i64 = -IS_MISSING
        most: i64 = IS_UNFIT
        for i in range(entries):
            least, most = min(least, numbers[i]), max(most, numbers[i])
        self.has_gaps = least <= IS_UNFIT
        if self.has_gaps:
            least = -IS_MISSING
            for i in range(entries):
                least = min(least, numbers[i]) if numbers[i] > IS_UNFIT else least
        self.least, self.most = (least, most) if least <= most else (self.first, self.first)
        is_narrow: cython.bint = cython.cast(u64, self.most) - cython.cast(u64, self.least) < MOST_SPAN
        return self.show_span() if is_narrow else self.show_entries()

    def show_span(self) -> cython.int:
        """Keeps the dictionary if it has the block's numbers, and widens it while they fall among earlier ones."""
        least, most, last = self.least, self.most, self.first + self.entries - 1
        if self.is_coded and self.first <= least and most <= last:
            return 0
        overlaps: cython.bint = self.is_coded and least < last and most > self.first
        if overlaps and max(most, last) - min(least, self.first) < MOST_SPAN:
            least, most = min(least, self.first), max(most, last)
        self.first, self.entries, self.is_coded, self.edition = least, most - least + 1, True, self.edition + 1
        self.dictionary.reserve(8 * self.entries)
        for i in range(self.entries):
            self.dictionary.i64s[i] = self.value_of(least + i)
        self.base = self.dictionary.u8s
        return 0

    def show_entries(self) -> cython.int:
        """For numbers that are far apart: an entry for each of the source's."""
        self.entries, self.is_coded, self.edition = self.source.entries, False, self.edition + 1
        self.dictionary.reserve(8 * self.entries)
        for i in range(self.entries):
            self.dictionary.i64s[i] = self.value_of(self.numbers.i64s[i] if self.numbers.i64s[i] > IS_UNFIT else 0)
        self.base = self.dictionary.u8s
        return 0

    def mark_gaps(self) -> cython.int:
        numbers = self.numbers.i64s
        numbers[self.source.entries] = IS_MISSING
        for row in range(self.cells):
            code = code_of(self.source, row)
            if numbers[code] == IS_UNFIT or (self.source.marks and self.source.marks[row]):
                if not self.defers_errors:
                    with cython.gil:
                        raise RowError(self.complaint(row), self.rows_before + row)
                if not self.marks:
                    self.mark_memory.reserve(self.cells)
                    self.marks = self.mark_memory.u8s
                    memset(self.marks, 0, self.cells)
                self.marks[row] = UNREADABLE
            self.codes[row] = self.entries if numbers[code] <= IS_UNFIT else self.codes[row]
        return 0


class Outcomes(Derived):
    """1 where the test passes, and 0 where it fails."""

    def __init__(self, test: Filter) -> None:
        super().__init__(test.column, test.rule.complaint)
        self.test = test

    def convert(self, numbers: I64s) -> cython.int:
        self.test.judge_entries()
        verdicts = self.test.table.u8s
        for i in range(self.source.entries):
            gap = IS_UNFIT if verdicts[i] == UNFIT else IS_MISSING
            numbers[i] = verdicts[i] ^ 1 if verdicts[i] <= FAILS else gap
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def floor_divide(value: i64, divisor: i64) -> i64:
    return value // divisor - (value % divisor < 0)


class Periods(Derived):
    """Whole hours, days, months or years since 1970, in UTC."""

    def __init__(self, source: Column, complain: Callable[[bytes], Text], unit: str, clock: str, per_day: i64) -> None:
        """`clock` is how the source holds a time. If it is in ticks, there are `per_day` of them in a day."""
        super().__init__(source, complain)
        self.clock, self.seconds = CLOCKS.index(clock), 3600 if unit == "hour" else 86_400
        self.months = 12 if unit == "year" else unit == "month"
        steps: i64 = 86_400 // self.seconds
        self.ticks, self.factor = max(per_day // steps, 1), max(steps // per_day, 1)

    def convert(self, numbers: I64s) -> cython.int:
        """To hours or days. Months are not of one length, so they are left to `value_of`."""
        base, width, entries = self.source.base, self.source.width, self.source.entries
        ticks, factor = self.ticks, self.factor
        moment = cython.declare(Moment)
        if self.clock == Clock.TICKS:
            inverse: cython.double = 1.0 / ticks
            for i in range(entries):  # a division is slow, and the product is off by one at most
                at = base + width * i
                value: i64 = cython.cast(i32, load32(at)) if width == 4 else cython.cast(i64, load(at))
                guess: i64 = cython.cast(i64, value * inverse)
                rest: i64 = cython.cast(u64, value) - cython.cast(u64, guess) * ticks
                numbers[i] = (guess - (rest < 0) - (rest < -ticks) + (rest >= ticks)) * factor
        elif self.clock == Clock.INT96:  # nanoseconds into a Julian day
            for i in range(entries):
                day: i64 = cython.cast(i32, load32(base + 12 * i + 8))
                hour: i64 = (day - 2440588) * 24 + floor_divide(load(base + 12 * i), 3600_000_000_000)
                numbers[i] = hour if self.seconds == 3600 else floor_divide(hour, 24)
        else:
            for i in range(entries):
                text = entry_of(self.source, i)
                if self.clock == Clock.ISO_TEXT and parse_moment(text, cython.address(moment)) and moment.dated:
                    hour = floor_divide(moment.seconds, 3600)
                    numbers[i] = hour if self.seconds == 3600 else floor_divide(hour, 24)
                else:
                    numbers[i] = IS_UNFIT if text.size else IS_MISSING
        return 0

    def value_of(self, number: i64) -> i64:
        if not self.months:
            return number
        days = number + 719468  # since March of the year 0, so that a leap day ends its year
        cycle = floor_divide(days, 146097)  # of 400 years
        day = days - cycle * 146097
        year = (day - day // 1460 + day // 36524 - day // 146096) // 365
        month = (5 * (day - (365 * year + year // 4 - year // 100)) + 2) // 153
        return floor_divide((400 * cycle + year - 1970) * 12 + month + 2, self.months)
