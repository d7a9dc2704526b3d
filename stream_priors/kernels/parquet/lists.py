"""Reads Parquet columns whose values are in lists, at any depth.

Each cell has two levels. A repetition level of 0 starts a row. The definition level counts how many of the nested lists
and fields around the cell are present. `empty_levels` holds the definition level of an empty list at each depth, so a
cell whose level exceeds the last of them is an item.
"""

# build: also for AVX2

import cython
from cython.cimports.stream_priors.kernels.base.bits import BLOCK, U8s, bit_length, i64, u8, u32
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.column import NO_ITEM, NO_LIST, STARTS_ROW
from cython.cimports.stream_priors.kernels.parquet.column import ParquetColumn
from cython.cimports.stream_priors.kernels.parquet.pages import Pages
from cython.cimports.stream_priors.kernels.parquet.runs import unpack_bytes

from stream_priors.errors import damage_error
from stream_priors.kernels.parquet.pages import WRONG_ROWS


class ParquetListColumn(ParquetColumn):
    """A column of lists, whose `marks` say where each row starts, and which lists are null or empty."""

    def __init__(self, pages: Pages, width: i64, max_definition: u32, empty_levels: tuple[int, ...]) -> None:
        super().__init__(pages, width, max_definition)
        self.is_list, self.empty_levels, self.repetition_width = True, empty_levels, bit_length(len(empty_levels))
        self.outermost, self.innermost = empty_levels[0], empty_levels[len(empty_levels) - 1]
        self.repetition_memory, self.mark_memory = Buffer(BLOCK), Buffer(BLOCK)
        self.marks = self.mark_memory.u8s

    def available(self) -> i64:
        """Return BLOCK, or 0 at the end of the column. The rows in a page are not known before they are decoded."""
        return BLOCK if ParquetColumn.available(self) else 0

    def take_histogram(self, most: i64) -> cython.bint:
        """Return False, since a histogram would lose which row each item is in."""
        return False

    def next_repetitions(self) -> U8s:
        """Return the repetition levels from the next cell on, unpacking up to a block of them if none is held."""
        if self.levels_taken == self.levels_held:
            self.levels_taken, self.levels_held = 0, min(self.left, BLOCK)
            unpack_bytes(cython.address(self.repetitions), self.levels_held, self.repetition_memory.u8s)
        return self.repetition_memory.u8s + self.levels_taken

    def continues_row(self) -> cython.bint:
        """Return whether the next cell belongs to a row that has already started."""
        if not self.available():
            return False
        if self.next_repetitions()[0]:
            return True
        if not self.rows_left:
            raise damage_error(WRONG_ROWS)
        return False

    def take(self, rows: i64) -> cython.int:
        """Make a block of the next cells, in which at most `rows` rows start. The last row may be cut short."""
        repetitions = self.next_repetitions()
        cells, marks = self.levels_held - self.levels_taken, self.marks
        begun: cython.ushort = 0
        for cell in range(cells):
            marks[cell] = repetitions[cell] == 0  # STARTS_ROW
            begun += repetitions[cell] == 0
        while begun > rows:
            cells -= 1
            begun -= marks[cells]
        if cells == 0 or (self.rows_left == self.chunk_rows and not marks[0]):
            raise damage_error(WRONG_ROWS)
        self.levels_taken, self.rows = self.levels_taken + cells, begun
        self.consume_rows(begun)
        self.take_cells(cells)
        return self.mark_empty_lists()

    def mark_empty_lists(self) -> cython.int:
        """Add NO_LIST and NO_ITEM to `marks`, from the block's definition levels.

        A null or empty outermost list is a row of one cell. Raises if such a row has more.
        """
        levels, marks, cells = self.levels.u8s, self.marks, self.cells
        outermost, innermost = self.outermost, self.innermost
        # A null or empty list must start a row, and so must the next cell. If not, `conflicts` gets the STARTS_ROW bit.
        conflicts: u8 = ~marks[0] & self.ends_empty
        self.ends_empty = self.has_levels and levels[cells - 1] <= outermost
        if self.has_levels:  # these loops have no branches, so that the C compiler can vectorise them
            for cell in range(cells):
                marks[cell] |= NO_LIST * (levels[cell] < outermost) | NO_ITEM * (levels[cell] <= innermost)
                conflicts |= ~marks[cell] & (levels[cell] <= outermost)
            for cell in range(1, cells):
                conflicts |= ~marks[cell] & (levels[cell - 1] <= outermost)
        if conflicts & STARTS_ROW:
            raise damage_error("a page has a list that is empty and also has items")
        return 0
