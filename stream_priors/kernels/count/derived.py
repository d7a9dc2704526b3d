"""These Columns are computed from another one: the outcome of a test, or the period that a time lies in.

Each entry of the source's dictionary becomes a number. A block's numbers are seldom far apart, so the derived
dictionary is the whole range of them, and unique timestamps are then counted as fast as a column of a few codes.
"""

from collections.abc import Callable

import cython
from cython.cimports.libc.string import memset
from cython.cimports.stream_priors.kernels.base.bits import I64s, copy_of, i32, i64, load, load32, u32, u64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.column import UNREADABLE, Column, code_of, entry_of
from cython.cimports.stream_priors.kernels.count.derived import MAX_RANGE, Clock, floor_divide
from cython.cimports.stream_priors.kernels.count.numbers import JULIAN_DAY_OF_1970
from cython.cimports.stream_priors.kernels.count.roles import FAILS, UNFIT, Filter
from cython.cimports.stream_priors.kernels.text.values import Moment, parse_moment

from stream_priors.errors import RowError
from stream_priors.messages import Text

CLOCKS = "ticks", "int96", "iso_text", "none"  # in the order of the enum Clock
# A gap stands in for the number of an entry that is missing, or cannot be converted. Every number is above both.
MISSING_GAP = cython.declare(i64, 1 - 2**63)
UNFIT_GAP = cython.declare(i64, 2 - 2**63)


class Derived(Column):
    """A column of int64 values that are computed from `source`. Subclasses define `convert`.

    `complain` returns the error message for a value of the source that cannot be converted.
    """

    def __init__(self, source: Column, complain: Callable[[bytes], Text]) -> None:
        self.source, self.complain, self.source_edition, self.width = source, complain, -1, 8
        self.numbers, self.dictionary, self.code_memory = Buffer(), Buffer(1), Buffer()
        self.mark_memory = Buffer()

    def defer_errors(self) -> None:
        """Mark a row that cannot be converted as UNREADABLE and do not raise, since a filter may drop it.

        A block with no such row has no marks.
        """
        self.defers_errors = True

    def describe_error(self, cell: i64) -> Text:
        if self.source.marks and self.source.marks[cell]:
            return self.source.describe_error(cell)
        return self.complain(copy_of(entry_of(self.source, code_of(self.source, cell))))

    def convert(self, numbers: I64s) -> cython.int:
        """Write a number, or a gap, to `numbers` for each entry of the source's dictionary."""
        return 0

    def value_of(self, number: i64) -> i64:
        """Return the value that the dictionary holds for a `number` from `convert`."""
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
        """Convert the source's new dictionary, and build this column's dictionary from the numbers."""
        entries, self.source_edition = self.source.entries, self.source.edition
        self.numbers.reserve(8 * (entries + 1))
        numbers = self.numbers.i64s
        self.convert(numbers)
        lowest: i64 = -MISSING_GAP
        highest: i64 = UNFIT_GAP
        for i in range(entries):
            lowest, highest = min(lowest, numbers[i]), max(highest, numbers[i])
        self.has_gaps = lowest <= UNFIT_GAP
        if self.has_gaps:
            lowest = -MISSING_GAP
            for i in range(entries):
                lowest = min(lowest, numbers[i]) if numbers[i] > UNFIT_GAP else lowest
        self.lowest, self.highest = (lowest, highest) if lowest <= highest else (self.first, self.first)
        is_narrow: cython.bint = cython.cast(u64, self.highest) - cython.cast(u64, self.lowest) < MAX_RANGE
        return self.use_range_dictionary() if is_narrow else self.use_entry_dictionary()

    def use_range_dictionary(self) -> cython.int:
        """Make the dictionary a range of numbers that covers `lowest` to `highest`.

        The current range is kept if it covers them, and widened if it overlaps them and stays small.
        """
        lowest, highest, last = self.lowest, self.highest, self.first + self.entries - 1
        if self.is_coded and self.first <= lowest and highest <= last:
            return 0
        overlaps: cython.bint = self.is_coded and lowest < last and highest > self.first
        if overlaps and max(highest, last) - min(lowest, self.first) < MAX_RANGE:
            lowest, highest = min(lowest, self.first), max(highest, last)
        self.first, self.entries, self.is_coded, self.edition = lowest, highest - lowest + 1, True, self.edition + 1
        self.dictionary.reserve(8 * self.entries)
        for i in range(self.entries):
            self.dictionary.i64s[i] = self.value_of(lowest + i)
        self.base = self.dictionary.u8s
        return 0

    def use_entry_dictionary(self) -> cython.int:
        """Give the dictionary an entry for each of the source's, as suits numbers that are far apart."""
        self.entries, self.is_coded, self.edition = self.source.entries, False, self.edition + 1
        self.dictionary.reserve(8 * self.entries)
        for i in range(self.entries):
            self.dictionary.i64s[i] = self.value_of(self.numbers.i64s[i] if self.numbers.i64s[i] > UNFIT_GAP else 0)
        self.base = self.dictionary.u8s
        return 0

    def mark_gaps(self) -> cython.int:
        """Give the null code to each row that has no number. Raise for an unfit row, or mark it UNREADABLE."""
        numbers = self.numbers.i64s
        numbers[self.source.entries] = MISSING_GAP
        for row in range(self.cells):
            code = code_of(self.source, row)
            if numbers[code] == UNFIT_GAP or (self.source.marks and self.source.marks[row]):
                if not self.defers_errors:
                    with cython.gil:
                        raise RowError(self.describe_error(row), self.rows_before + row)
                if not self.marks:
                    self.mark_memory.reserve(self.cells)
                    self.marks = self.mark_memory.u8s
                    memset(self.marks, 0, self.cells)
                self.marks[row] = UNREADABLE
            self.codes[row] = self.entries if numbers[code] <= UNFIT_GAP else self.codes[row]
        return 0


class Outcomes(Derived):
    """A column that has 1 where the `test` passes, and 0 where it fails."""

    def __init__(self, test: Filter) -> None:
        super().__init__(test.column, test.rule.describe_error)
        self.test = test

    def convert(self, numbers: I64s) -> cython.int:
        self.test.judge_entries()
        verdicts = self.test.table.u8s
        for i in range(self.source.entries):
            gap = UNFIT_GAP if verdicts[i] == UNFIT else MISSING_GAP
            numbers[i] = verdicts[i] ^ 1 if verdicts[i] <= FAILS else gap  # PASSES is 0, and FAILS is 1
        return 0


class Periods(Derived):
    """A column of the whole hours, days, months or years from 1970 to each time, in UTC."""

    def __init__(self, source: Column, complain: Callable[[bytes], Text], unit: str, clock: str, per_day: i64) -> None:
        """Take times from `source`, which stores them as one of CLOCKS. A day has `per_day` ticks, if in ticks."""
        super().__init__(source, complain)
        self.clock, self.seconds = CLOCKS.index(clock), 3600 if unit == "hour" else 86_400
        self.months = {"year": 12, "month": 1}.get(unit, 0)
        steps: i64 = 86_400 // self.seconds
        self.ticks, self.factor = max(per_day // steps, 1), max(steps // per_day, 1)

    def convert(self, numbers: I64s) -> cython.int:
        """Write each entry's hours or days since 1970 to `numbers`. Months vary in length, so `value_of` finds them."""
        base, width, entries = self.source.base, self.source.width, self.source.entries
        ticks, factor = self.ticks, self.factor
        moment = cython.declare(Moment)
        if self.clock == Clock.TICKS:
            inverse: cython.double = 1.0 / ticks
            for i in range(entries):  # a division is slow, and the product is off by one at most
                at = base + width * i
                value: i64 = cython.cast(i32, load32(at)) if width == 4 else cython.cast(i64, load(at))
                guess: i64 = cython.cast(i64, value * inverse)
                remainder: i64 = cython.cast(u64, value) - cython.cast(u64, guess) * ticks
                numbers[i] = (guess - (remainder < 0) - (remainder < -ticks) + (remainder >= ticks)) * factor
        elif self.clock == Clock.INT96:  # nanoseconds into a Julian day
            for i in range(entries):
                day: i64 = cython.cast(i32, load32(base + 12 * i + 8))
                hour: i64 = (day - JULIAN_DAY_OF_1970) * 24 + floor_divide(load(base + 12 * i), 3600_000_000_000)
                numbers[i] = hour if self.seconds == 3600 else floor_divide(hour, 24)
        else:
            for i in range(entries):
                text = entry_of(self.source, i)
                if self.clock == Clock.ISO_TEXT and parse_moment(text, cython.address(moment)) and moment.dated:
                    hour = floor_divide(moment.seconds, 3600)
                    numbers[i] = hour if self.seconds == 3600 else floor_divide(hour, 24)
                else:
                    numbers[i] = UNFIT_GAP if text.size else MISSING_GAP
        return 0

    def value_of(self, number: i64) -> i64:
        """Turn a `number` of days into months or years since 1970, if that is the unit."""
        if not self.months:
            return number
        days = number + 719468  # since March of the year 0, so that a leap day ends its year
        cycle = floor_divide(days, 146097)  # of 400 years
        day = days - cycle * 146097
        year = (day - day // 1460 + day // 36524 - day // 146096) // 365
        month = (5 * (day - (365 * year + year // 4 - year // 100)) + 2) // 153
        return floor_divide((400 * cycle + year - 1970) * 12 + month + 2, self.months)
