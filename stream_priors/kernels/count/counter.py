"""The joint counter: takes blocks from columns side by side, and adds up labels by group, weight and filter."""

# build: also for AVX2

import cython
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.libc.string import memset
from cython.cimports.stream_priors.kernels.base.bits import BLOCK, I64s, Span, U8s, copy_of, i64, u8
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.fast_paths import fast_paths_on
from cython.cimports.stream_priors.kernels.count.column import LABELLED_ROW, MISSING_ROW, STARTS_ROW, Column
from cython.cimports.stream_priors.kernels.count.grid import Grid
from cython.cimports.stream_priors.kernels.count.groups import Groups
from cython.cimports.stream_priors.kernels.count.lists import Lists
from cython.cimports.stream_priors.kernels.count.roles import UNFIT, Amounts, Coder, Filter
from cython.cimports.stream_priors.kernels.count.sums import Block, BlockRef, JointSums
from cython.cimports.stream_priors.kernels.count.tally import Tally

from stream_priors.errors import DataError, RowError
from stream_priors.model.questions import LabelQuestions

# Ids are given to filtered-out rows too, so they are forgotten when they take this many bytes.
MOST_ID_BYTES = cython.declare(i64, 96 << 20)


class Counter:
    def __init__(
        self,
        tally: Tally,
        label: Column,
        label_rule: LabelQuestions,
        by: list[Column],
        amounts: Amounts | None,
        filters: list[Filter],
        halt: bytearray,
    ) -> None:
        """Any thread can stop a count by setting the first byte of `halt`."""
        self.halt_owner, self.halt = halt, halt
        is_alone = not by and not filters and amounts is None
        if label_rule.lists == "items" and is_alone and fast_paths_on() and (items := label.flattened()) is not None:
            label, self.is_flattened = items, True
        self.tally, self.label, self.label_rule, self.amounts = tally, label, label_rule, amounts
        self.labels, self.fills = Coder(label), label_rule.fills
        self.groups = Groups(by) if by else None
        self.filters = tuple(filters)
        others = by + list({cython.cast(Filter, one).column: None for one in filters})  # filters may share a column
        self.others = tuple(others if amounts is None else [*others, amounts.column])
        self.filter_items, self.filter_count = PySequence_Fast_ITEMS(self.filters), len(self.filters)
        self.other_items, self.other_count = PySequence_Fast_ITEMS(self.others), len(self.others)
        self.label_sums = JointSums(self.groups, self.labels, amounts)
        self.lists = Lists(self.labels, label_rule) if label.is_list else None
        has_row_sums = label.is_list and label_rule.lists != "items"
        self.row_sums = JointSums(self.groups, None, amounts) if has_row_sums else None
        self.grid = None
        if others and len(by) < 2 and amounts is None and not label.is_list:
            self.grid = Grid(self.label_sums, self.labels, self.groups.coder if by else None)
        self.verdicts, self.excused = Buffer(), Buffer()
        self.rows = 0

    def count(self, rows: i64) -> None:
        """Counts the columns' next `rows` rows, which must be all that they hold."""
        with cython.nogil:
            self.count_rows(rows)

    def finish(self) -> None:
        """Moves what has been counted to the tally."""
        if self.labels.keys.size < 1024 and self.groups is None:  # quicker than handing the GIL over
            self.flush()
        else:
            with cython.nogil:
                self.flush()

    def count_rows(self, rows: i64) -> cython.int:
        end = self.rows + rows
        if self.is_flattened:
            self.count_items()
            self.rows = end
        while self.rows < end:
            self.check_halt()
            if not self.count_histogram(end - self.rows):
                self.count_block(self.rows_at_hand(end - self.rows))
        while self.lists is not None and self.label.continues_row():
            self.count_block(0)
        return 0

    def count_items(self) -> cython.int:
        """Counts all that the label holds, as rows do not matter."""
        while self.label.available():
            self.check_halt()
            if not self.count_histogram(self.label.available()):
                self.label.take(min(self.label.available(), BLOCK))
                self.flush_if_full()
                self.count_jointly(self.label.cells)
        return 0

    def check_halt(self) -> cython.int:
        if self.halt[0]:
            raise DataError("the scan was stopped")
        return 0

    def count_histogram(self, most: i64) -> cython.bint:
        if self.other_count or not fast_paths_on() or not self.label.take_histogram(most):
            return False
        self.flush_if_full()
        entries = cython.declare(Block)
        entries.size, entries.labels = self.label.entries + 1, self.labels.ids_of_entries()
        self.label_sums.add_histogram(cython.address(entries), self.label.totals)
        if self.row_sums is not None:
            self.row_sums.by_label()[LABELLED_ROW].count += self.label.cells
        self.rows += self.label.cells
        return True

    def rows_at_hand(self, most: i64) -> i64:
        rows = min(most, BLOCK, self.label.available())
        for i in range(self.other_count):
            rows = min(rows, cython.cast(Column, self.other_items[i]).available())
        if rows == 0:
            raise DataError("a column ends before its stated rows do; the file is damaged")
        return rows

    def count_block(self, most: i64) -> cython.int:
        self.label.take(most)
        if self.lists is None or self.label.marks[0] & STARTS_ROW:
            self.flush_if_full()
        size = most if self.lists is None else self.label.rows
        for i in range(self.other_count):
            cython.cast(Column, self.other_items[i]).take(size)
        if self.grid is not None and self.grid.fits():
            self.grid.add(size, self.sift(size) if self.filter_count else cython.NULL)
        elif self.other_count or self.lists is None or not self.lists.count_plainly(self.label_sums, self.row_sums):
            self.count_jointly(size)
        self.rows += size
        return 0

    def count_jointly(self, size: i64) -> cython.int:
        rows, cells = cython.declare(Block), cython.declare(Block)
        memset(cython.address(rows), 0, cython.sizeof(Block))
        rows.size = size
        cells = rows
        cells.size, cells.labels = self.label.cells, self.labels.encode()
        rows.labels = cells.labels if self.lists is None else self.lists.label_rows(cells.labels)
        if self.groups is not None:
            rows.groups = self.groups.encode()
        if self.filter_count:
            rows.kept = self.sift(rows.size)
        if self.amounts is not None:
            rows.amounts = self.amounts.read()
            self.check_amounts(cython.address(rows))
        if self.lists is None:
            self.label_sums.add(cython.address(rows))
        else:
            if self.row_sums is not None:
                self.row_sums.add(cython.address(rows))
            self.lists.spread(cython.address(rows), cython.address(cells), self.label_sums.whole)
            self.label_sums.add(cython.address(cells))
        return 0

    def sift(self, rows: i64) -> U8s:
        """1 for each row that passes every filter. A cell that one cannot judge is an error unless another fails it.

        So is a cell of a derived column that is marked as giving no value.
        """
        self.verdicts.reserve(rows)
        verdicts = self.verdicts.u8s
        memset(verdicts, 0, rows)
        for i in range(self.filter_count):
            cython.cast(Filter, self.filter_items[i]).sift(verdicts)
        for i in range(self.other_count):
            mark_unfit(cython.cast(Column, self.other_items[i]), verdicts)
        mark_unfit(self.label, verdicts)
        any_unfit: u8 = 0
        for row in range(rows):
            any_unfit |= verdicts[row] == UNFIT
        if any_unfit:
            with cython.gil:
                row = verdicts[:rows].index(UNFIT)
                for i in range(self.filter_count):
                    cython.cast(Filter, self.filter_items[i]).refuse_unfit(row, self.rows + row)
                column: Column
                for column in (*self.others, self.label):
                    if column.marks and column.marks[row]:
                        raise RowError(column.complaint(row), self.rows + row)
        for row in range(rows):
            verdicts[row] = verdicts[row] == 0
        return verdicts

    def check_amounts(self, rows: BlockRef) -> cython.int:
        """An unfit amount is an error on a labelled row that passes the filters. Elsewhere it adds nothing."""
        amounts = cython.cast(I64s, rows.amounts)
        signs: i64 = 0
        for row in range(rows.size):
            signs |= amounts[row]
        for row in range(rows.size if signs < 0 else 0):
            if amounts[row] < 0:
                if (not rows.kept or rows.kept[row]) and not self.is_missing(rows.labels[row]):
                    with cython.gil:
                        raise RowError(self.amounts.rule.complaint(self.amounts.raw(row)), self.rows + row)
                amounts[row] = 0
        return 0

    def is_missing(self, label: i64) -> cython.bint:
        if self.fills:
            return False
        if self.lists is not None:
            return label == MISSING_ROW
        if label == 0:
            return True
        self.excused.reserve_zeroed(label + 1)
        if not self.excused.u8s[label]:
            value = cython.declare(Span)
            self.labels.value(label, cython.address(value))
            with cython.gil:
                self.excused.u8s[label] = self.label_rule.is_missing(copy_of(value))
        return self.excused.u8s[label]

    def flush_if_full(self) -> cython.int:
        held = self.labels.keys.footprint()
        if self.groups is not None:
            held += self.groups.footprint() + 32 * self.label_sums.pairs.size
        if not self.most_held:  # one huge dictionary would otherwise be forgotten, and learnt again, for every block
            self.most_held = max(MOST_ID_BYTES, 2 * held)
        return self.flush() if held > self.most_held else 0

    def flush(self) -> cython.int:
        if self.grid is not None:
            self.grid.fold()
        self.label_sums.flush(self.tally)
        if self.row_sums is not None:
            self.row_sums.flush(self.tally)
        if self.lists is not None:
            self.lists.flush(self.tally)
        if self.groups is not None:
            self.groups.clear()
        self.excused.release()
        self.most_held = 0
        return self.labels.clear()


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def mark_unfit(column: Column, verdicts: U8s) -> cython.void:
    if column.marks and not column.is_list:
        for row in range(column.cells):
            verdicts[row] |= UNFIT if column.marks[row] else 0
