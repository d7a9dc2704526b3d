"""A `Counter` takes blocks of rows from several columns side by side, and adds their labels up into a tally.

`count_jointly` is the general route, which handles groups, amounts (weights or counts), filters and lists. There are
three fast paths: a histogram for a lone label, a `Grid` for small dictionaries, and `Lists.count_alone` for a lone
list column.
"""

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
MAX_ID_BYTES = cython.declare(i64, 96 << 20)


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
        """Prepare to count `label` into `tally`, grouped `by` other columns.

        Any thread can stop the count by setting the first byte of `halt`.
        """
        self.halt_owner, self.halt = halt, halt
        self.tally, self.label, self.label_rule, self.amounts = tally, label, label_rule, amounts
        self.labels, self.fills = Coder(label), label_rule.fills
        self.groups = Groups(by) if by else None
        self.filters = tuple(filters)
        filter_columns = [cython.cast(Filter, one).column for one in filters]
        other_columns = by + list(dict.fromkeys(filter_columns))  # filters may share a column
        self.other_columns = tuple(other_columns if amounts is None else [*other_columns, amounts.column])
        self.filter_items, self.filter_count = PySequence_Fast_ITEMS(self.filters), len(self.filters)
        self.other_items, self.other_count = PySequence_Fast_ITEMS(self.other_columns), len(self.other_columns)
        self.label_sums = JointSums(self.groups, self.labels, amounts)
        self.lists = Lists(self.labels, label_rule) if label.is_list else None
        if label.is_list and label_rule.lists == "items" and (amounts is None or amounts.whole):
            from stream_priors.kernels.count.items import Items  # so that a plain run need not load it

            self.lists = Items(self.labels, label_rule, self.label_sums, is_alone=not self.other_count)
        has_row_sums = label.is_list and label_rule.lists != "items"
        self.row_sums = JointSums(self.groups, None, amounts) if has_row_sums else None
        self.grid = None
        if other_columns and len(by) < 2 and amounts is None and not label.is_list:
            self.grid = Grid(self.label_sums, self.labels, self.groups.coder if by else None)
        self.verdicts, self.known_missing = Buffer(), Buffer()
        self.rows = 0

    def count(self, rows: i64) -> None:
        """Count the columns' next `rows` rows, which must be all that they hold."""
        with cython.nogil:
            self.count_rows(rows)

    def finish(self) -> None:
        """Move what has been counted to the tally."""
        if self.labels.keys.size < 1024 and self.groups is None:  # quicker than handing the GIL over
            self.flush()
        else:
            with cython.nogil:
                self.flush()

    def count_rows(self, rows: i64) -> cython.int:
        """Count the next `rows` rows. This is `count` for kernels, which call it without the GIL."""
        end = self.rows + rows
        while self.rows < end:
            self.check_halt()
            if not self.count_histogram(end - self.rows):
                self.count_block(self.rows_available(end - self.rows))
        while self.lists is not None and self.label.continues_row():
            self.count_block(0)
        return 0

    def check_halt(self) -> cython.int:
        """Raise if another thread has stopped the count."""
        if self.halt[0]:
            raise DataError("the scan was stopped")
        return 0

    def count_histogram(self, most: i64) -> cython.bint:
        """Count up to `most` rows from the label's histogram, or return False if that cannot be done."""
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

    def rows_available(self, most: i64) -> i64:
        """Return how many rows, up to `most`, every column can give in one block. Raise if none."""
        rows = min(most, BLOCK, self.label.available())
        for i in range(self.other_count):
            rows = min(rows, cython.cast(Column, self.other_items[i]).available())
        if rows == 0:
            raise DataError("a column ends before its stated rows do; the file is damaged")
        return rows

    def count_block(self, most: i64) -> cython.int:
        """Take a block of up to `most` rows from every column, and count it by the quickest route."""
        self.label.take(most)
        if self.lists is None or self.label.marks[0] & STARTS_ROW:
            self.flush_if_full()
        size = most if self.lists is None else self.label.rows
        for i in range(self.other_count):
            cython.cast(Column, self.other_items[i]).take(size)
        if self.grid is not None and self.grid.prepare_block():
            self.grid.add(size, self.apply_filters(size) if self.filter_count else cython.NULL)
        elif self.other_count or self.lists is None or not self.lists.count_alone(self.label_sums, self.row_sums):
            self.count_jointly(size)
        self.rows += size
        return 0

    def count_jointly(self, size: i64) -> cython.int:
        """Count the columns' current block, of `size` rows, by the general route."""
        rows, cells = cython.declare(Block), cython.declare(Block)
        memset(cython.address(rows), 0, cython.sizeof(Block))
        rows.size = size
        cells = rows
        cells.size, cells.labels = self.label.cells, self.labels.encode()
        rows.labels = cells.labels if self.lists is None else self.lists.classify_rows(cells.labels)
        if self.groups is not None:
            rows.groups = self.groups.encode()
        if self.filter_count:
            rows.kept = self.apply_filters(rows.size)
        if self.amounts is not None:
            rows.amounts = self.amounts.read()
            self.check_amounts(cython.address(rows))
        if self.lists is None:
            self.label_sums.add(cython.address(rows))
        else:
            if self.row_sums is not None:
                self.row_sums.add(cython.address(rows))
            self.lists.spread_over_cells(cython.address(rows), cython.address(cells), self.label_sums.whole)
            self.lists.add_cells(self.label_sums, cython.address(cells))
        return 0

    def apply_filters(self, rows: i64) -> U8s:
        """Return a byte for each of the block's `rows`: 1 if it passes every filter, and otherwise 0.

        Raise for a cell that a filter cannot judge, or that a derived column marks as giving no value, unless another
        filter drops its row.
        """
        self.verdicts.reserve(rows)
        verdicts = self.verdicts.u8s
        memset(verdicts, 0, rows)
        for i in range(self.filter_count):
            cython.cast(Filter, self.filter_items[i]).add_verdicts(verdicts)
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
                for column in (*self.other_columns, self.label):
                    if column.marks and column.marks[row]:
                        raise RowError(column.describe_error(row), self.rows + row)
        for row in range(rows):
            verdicts[row] = verdicts[row] == 0
        return verdicts

    def check_amounts(self, rows: BlockRef) -> cython.int:
        """Raise for an unfit amount on a labelled row that passes the filters.

        Other unfit amounts in `rows.amounts` are overwritten with 0.
        """
        amounts = cython.cast(I64s, rows.amounts)
        signs: i64 = 0  # negative if any amount is, whether they are int64 or doubles
        for row in range(rows.size):
            signs |= amounts[row]
        if signs >= 0:
            return 0
        for row in range(rows.size):
            if amounts[row] < 0:
                if (not rows.kept or rows.kept[row]) and not self.is_missing(rows.labels[row]):
                    with cython.gil:
                        raise RowError(self.amounts.rule.describe_error(self.amounts.raw(row)), self.rows + row)
                amounts[row] = 0
        return 0

    def is_missing(self, label: i64) -> cython.bint:
        """Return whether a row with this `label` id counts as missing."""
        if self.fills:
            return False
        if self.lists is not None:
            return label == MISSING_ROW
        if label == 0:  # null
            return True
        self.known_missing.reserve_zeroed(label + 1)
        if not self.known_missing.u8s[label]:
            value = cython.declare(Span)
            self.labels.write_value(label, cython.address(value))
            with cython.gil:
                self.known_missing.u8s[label] = self.label_rule.is_missing(copy_of(value))
        return self.known_missing.u8s[label]

    def flush_if_full(self) -> cython.int:
        """Flush if the ids of labels and groups take too much memory."""
        id_bytes = self.labels.keys.footprint()
        if self.groups is not None:
            id_bytes += self.groups.footprint() + 32 * self.label_sums.pairs.size
        if not self.flush_threshold:
            # With a fixed threshold, one huge dictionary would be forgotten and learnt again for every block.
            self.flush_threshold = max(MAX_ID_BYTES, 2 * id_bytes)
        return self.flush() if id_bytes > self.flush_threshold else 0

    def flush(self) -> cython.int:
        """Move the sums to the tally, and forget the ids of labels and groups."""
        if self.grid is not None:
            self.grid.fold()
        if self.lists is not None:
            self.lists.flush(self.tally)
        self.label_sums.flush(self.tally)
        if self.row_sums is not None:
            self.row_sums.flush(self.tally)
        if self.groups is not None:
            self.groups.clear()
        self.known_missing.release()
        self.flush_threshold = 0
        return self.labels.clear()


def mark_unfit(column: Column, verdicts: U8s) -> cython.void:
    """Set UNFIT in `verdicts` for each row that a derived `column` marks as giving no value."""
    if column.marks and not column.is_list:
        for row in range(column.cells):
            verdicts[row] |= UNFIT if column.marks[row] else 0
