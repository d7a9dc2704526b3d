"""These Columns read labels that are a 0 or 1 for each class: in a multi-hot vector, or in a column for each class.

Both become a list column that is counted like any other. A row's list has an entry for each of its cells that is not 0,
which holds the class's position and the cell's state. A vector's list also has an entry for its length, so that lengths
can be compared over a whole scan. `results/label_shapes.py` turns the counts of entries into those of classes.
"""

import cython
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.libc.string import memset
from cython.cimports.stream_priors.kernels.base.bits import (
    BLOCK,
    I64s,
    Span,
    U8s,
    copy_of,
    i64,
    load,
    trailing_zeros,
    u32,
    u64,
    unlikely,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.column import (
    NO_ITEM,
    NO_LIST,
    STARTS_ROW,
    UNREADABLE,
    WHOLE_CELL,
    Column,
    code_of,
)
from cython.cimports.stream_priors.kernels.count.indicators import LENGTH, NO, STATE_BITS, UNKNOWN, WRONG, YES
from cython.cimports.stream_priors.kernels.count.roles import Coder

from stream_priors.errors import DataError, RowError
from stream_priors.messages import Text
from stream_priors.model.questions import STATES, IndicatorQuestions

LONGEST_VECTOR = cython.declare(i64, 1 << 24)
MATRIX_BYTES = cython.declare(i64, 1 << 17)
ROWS_IN_STEP = cython.declare(i64, 1 << 20)


def read_entry(entry: u32) -> tuple[int, str]:
    """Decode an entry into a class's position and one of STATES, or else a vector's length and "length"."""
    state = entry & ((1 << STATE_BITS) - 1)
    return entry >> STATE_BITS, "length" if state == LENGTH else STATES[state]


class States:
    """Finds the state of each value of a column. The rule is asked once about each distinct value."""

    def __init__(self, column: Column, rule: IndicatorQuestions) -> None:
        self.column, self.coder, self.rule, self.edition = column, Coder(column), rule, -1
        self.by_id, self.by_code = Buffer(), Buffer()

    def raw(self, id: i64) -> bytes | None:
        """Return the bytes of the value with this `id`, or None for null."""
        value = cython.declare(Span)
        self.coder.write_value(id, cython.address(value))
        return copy_of(value) if id else None

    def states_by_code(self) -> U8s:
        """Return the state of each code of the column's current dictionary, null included."""
        if self.edition != self.column.edition:
            ids, entries, known = self.coder.ids_of_entries(), self.column.entries, self.coder.keys.size
            if self.ids_judged < known:
                self.by_id.reserve(known)
                with cython.gil:
                    for id in range(self.ids_judged, known):
                        self.by_id.u8s[id] = STATES.index(self.rule.state(self.raw(id)))
            self.by_code.reserve(entries + 1)
            by_code, by_id = self.by_code.u8s, self.by_id.u8s
            for code in range(entries + 1):
                by_code[code] = by_id[ids[code]]
            self.ids_judged, self.edition = known, self.column.edition
        return self.by_code.u8s

    def forget_if_full(self) -> cython.int:
        """Forget the values seen if they are many. Rows that are filtered out may hold any number of them."""
        if self.ids_judged > 1 << 16:
            self.ids_judged, self.edition = 0, -1
            self.coder.clear()
        return 0

    def id_of(self, cell: i64) -> i64:
        """Return the id of the value in a `cell` of the block."""
        return self.coder.table.u32s[code_of(self.column, cell)]

    def take_into(self, rows: i64, states: U8s, stride: i64) -> cython.int:
        """Take a block of `rows`, and write its cells' states to `states`, `stride` bytes apart."""
        self.forget_if_full()
        self.column.take(rows)
        table, codes = self.states_by_code(), self.column.codes
        for row in range(rows):
            states[row * stride] = table[codes[row] if codes else row]
        self.rows += rows
        return 0

    def count_until(self, goal: i64, end: i64, totals: I64s) -> cython.int:
        """Read on to row `goal` or further, but not past `end`, and add the rows to `totals` by state.

        Raise for a wrong value. The total for NO is not kept up.
        """
        while self.rows < goal:
            is_histogram = self.column.take_histogram(end - self.rows)
            if not is_histogram:
                self.column.take(min(end - self.rows, BLOCK, self.column.available()))
            if self.column.cells == 0:
                raise DataError("a column ends before its stated rows do; the file is damaged")
            states, ids = self.states_by_code(), self.coder.table.u32s
            if is_histogram:
                for code in range(self.column.entries + 1):
                    if states[code] == WRONG and self.column.totals[code]:
                        with cython.gil:
                            raise DataError(self.rule.describe_error(self.raw(ids[code])))
                    totals[states[code]] += self.column.totals[code]
            else:
                ones: i64 = 0
                for cell in range(self.column.cells):
                    state = states[code_of(self.column, cell)]
                    ones += state == YES
                    if unlikely(state > YES):
                        totals[state] += 1
                        if state == WRONG:
                            with cython.gil:
                                raise RowError(self.rule.describe_error(self.raw(self.id_of(cell))), self.rows + cell)
                totals[YES] += ones
            self.rows += self.column.cells
        return 0


class Indicators(Column):
    """The memory that both kinds of column share for a block's entries, marks and errors."""

    def __init__(self) -> None:
        self.is_list, self.width = True, 4
        self.entry_memory, self.mark_memory, self.error_sources = Buffer(), Buffer(), Buffer()

    def reserve_cells(self, cells: i64) -> cython.int:
        """Make room for this many more `cells`, and clear their marks."""
        self.entry_memory.reserve(4 * (self.cells + cells))
        self.mark_memory.reserve(self.cells + cells)
        self.base, self.marks, self.edition = self.entry_memory.u8s, self.mark_memory.u8s, self.edition + 1
        memset(self.marks + self.cells, 0, cells)
        return 0

    def record_error(self, cell: i64, error_source: i64) -> cython.int:
        """Mark `cell` as UNREADABLE, and store the `error_source` that `describe_error` will need."""
        self.error_sources.reserve(8 * (cell + 1))
        self.marks[cell], self.error_sources.i64s[cell] = UNREADABLE, error_source
        return 0


class VectorColumn(Indicators):
    """Turns a list column of multi-hot vectors into lists of entries. A block holds whole rows.

    For an error, it stores the bad value's id, or `-1 - cell` if the source marked that cell as unreadable.
    """

    def __init__(self, source: Column, rule: IndicatorQuestions) -> None:
        super().__init__()
        self.source, self.states = source, States(source, rule)

    def available(self) -> i64:
        return self.source.available()

    def describe_error(self, cell: i64) -> Text:
        error_source = self.error_sources.i64s[cell]
        if error_source < 0:
            return self.source.describe_error(-1 - error_source)
        return self.states.rule.describe_error(self.states.raw(error_source))

    def take(self, rows: i64) -> cython.int:
        self.states.forget_if_full()
        self.source.take(rows)
        self.rows, self.cells = self.source.rows, 0
        self.append_block()
        while self.source.continues_row():
            self.source.take(0)
            self.append_block()
        self.entries = self.cells
        return 0

    def append_block(self) -> cython.int:
        """Append the entries for the source's current block, which may continue the last row."""
        self.reserve_cells(2 * self.source.cells)
        states, source_marks, entries = self.states.states_by_code(), self.source.marks, self.entry_memory.u32s
        cells: i64 = self.cells
        start: i64 = self.row_start
        codes = self.source.codes
        position: i64 = entries[start] >> STATE_BITS if cells else 0
        for cell in range(self.source.cells):
            mark, state = source_marks[cell], states[codes[cell] if codes else cell]
            if mark:
                if mark & WHOLE_CELL and state == UNKNOWN:
                    mark |= NO_LIST
                if mark & STARTS_ROW:
                    self.marks[cells] = mark & (STARTS_ROW | NO_LIST)
                    entries[cells] = LENGTH
                    start, cells, position = cells, cells + 1, 0
                if mark & (NO_LIST | NO_ITEM):
                    continue
            if unlikely(state == WRONG or mark & UNREADABLE):
                state = WRONG
                self.record_error(cells, -1 - cell if mark & UNREADABLE else self.states.id_of(cell))
            entries[cells] = position << STATE_BITS | state
            cells, position = cells + (state != NO), position + 1  # the entry for a NO is overwritten
            entries[start] = position << STATE_BITS | LENGTH
        if position > LONGEST_VECTOR:
            raise DataError(f"a vector has more than {LONGEST_VECTOR:,} values, which is the limit")
        self.cells, self.row_start = cells, start
        return 0


class LabelColumns(Indicators):
    """Turns a 0/1 column for each class into lists of entries. For an error, it stores the bad value's id."""

    def __init__(self, columns: list[Column], rules: list[IndicatorQuestions]) -> None:
        super().__init__()
        self.states = tuple(map(States, columns, rules, strict=True))
        self.items, self.size = PySequence_Fast_ITEMS(self.states), len(columns)
        self.stride, self.matrix, self.total_memory = (self.size + 7) // 8 * 8, Buffer(), Buffer()

    def available(self) -> i64:
        rows = MATRIX_BYTES // self.stride + 1
        for position in range(self.size):
            rows = min(rows, cython.cast(States, self.items[position]).column.available())
        return rows

    def describe_error(self, cell: i64) -> Text:
        states: States = self.states[self.entry_memory.u32s[cell] >> STATE_BITS]
        return states.rule.describe_error(states.raw(self.error_sources.i64s[cell]))

    def take(self, rows: i64) -> cython.int:
        """Make the next `rows` rows the block.

        Their states are laid out row by row, and then searched eight at a time, since most are 0.
        """
        stride = self.stride
        self.matrix.reserve_zeroed(rows * stride)
        for position in range(self.size):
            cython.cast(States, self.items[position]).take_into(rows, self.matrix.u8s + position, stride)
        self.cells = 0
        self.reserve_cells(rows * (self.size + 1))
        entries, marks, matrix = self.entry_memory.u32s, self.marks, self.matrix.u8s
        cells: i64 = 0
        for row in range(rows):
            entries[cells], marks[cells] = NO, STARTS_ROW | NO_ITEM
            cells += 1
            for first in range(0, stride, 8):
                word: u64 = load(matrix + row * stride + first)
                while word:
                    shift = trailing_zeros(word) & ~7
                    position, state = first + (shift >> 3), word >> shift & 255
                    if unlikely(state == WRONG):
                        self.record_error(cells, cython.cast(States, self.items[position]).id_of(row))
                    entries[cells] = position << STATE_BITS | state
                    cells, word = cells + 1, word ^ state << shift
        self.rows, self.cells, self.entries, self.rows_taken = rows, cells, cells, self.rows_taken + rows
        return 0

    def take_histogram(self, most: i64) -> cython.bint:
        """Count the next `most` rows of each column by itself, into `totals`.

        The columns keep roughly in step, because their bytes are asked for in that order.
        """
        self.cells, self.entries = 0, self.size << STATE_BITS
        self.reserve_cells(self.entries)
        self.total_memory.reserve(8 * (self.entries + 1))
        self.totals = totals = self.total_memory.i64s
        memset(totals, 0, 8 * (self.entries + 1))
        end = self.rows_taken + most
        while self.rows_taken < end:
            self.rows_taken = min(self.rows_taken + ROWS_IN_STEP, end)
            for position in range(self.size):
                column_totals = totals + (position << STATE_BITS)
                cython.cast(States, self.items[position]).count_until(self.rows_taken, end, column_totals)
                column_totals[NO] = 0
        for entry in range(self.entries):
            self.entry_memory.u32s[entry] = entry
        self.cells = most
        return True
