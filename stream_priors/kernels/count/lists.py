"""`Lists` helps the counter with a label column of lists. It gives each cell its row's group, verdict and amount."""

# build: also for AVX2

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.stream_priors.kernels.base.bits import I64s, U32s, copy_of, i64, u8, u32
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.fast_paths import fast_paths_on
from cython.cimports.stream_priors.kernels.count.column import (
    LABELLED_ROW,
    MISSING_ROW,
    NO_ITEM,
    NO_LIST,
    STARTS_ROW,
    UNREADABLE,
    WHOLE_CELL,
)
from cython.cimports.stream_priors.kernels.count.roles import Coder
from cython.cimports.stream_priors.kernels.count.sums import BlockRef, JointSums
from cython.cimports.stream_priors.kernels.count.tally import Tally

from stream_priors.errors import RowError
from stream_priors.model.questions import LabelQuestions


class Lists:
    """The state for counting one list column. If its lists are sets, a label counts once in a row.

    The label rules decide which raw values are one label. They give each its identity, 0 if it is missing, and its
    twin: the same number for spellings such as 1 and 1.0, which are one label or two as the whole column turns out.
    """

    def __init__(self, labels: Coder, rule: LabelQuestions) -> None:
        self.labels, self.rule, self.edition = labels, rule, -1
        self.keeps_repeats, self.counts_repeats = rule.lists in ("items", "vector"), rule.lists is None
        self.identities, self.twins = Buffer(), Buffer()
        self.last_rows, self.last_raw_rows, self.last_spellings = Buffer(), Buffer(), Buffer()
        self.row_labels, self.cell_rows, self.code_identities = Buffer(), Buffer(), Buffer()
        self.groups, self.kept, self.amounts = Buffer(), Buffer(), Buffer()

    def raw(self, id: i64) -> bytes:
        """Return the bytes of the label with this `id`."""
        return copy_of(self.labels.keys.key(id))

    def identify(self) -> cython.int:
        """Ask the rule for the identity and twin of each id that is new since the last call."""
        known = self.labels.keys.size
        if self.ids_identified == known:
            return 0
        self.identities.reserve_zeroed(4 * known)
        self.twins.reserve_zeroed(4 * known)
        self.last_rows.reserve_zeroed(8 * known)
        self.last_raw_rows.reserve_zeroed(8 * known)
        self.last_spellings.reserve_zeroed(16 * known)
        identities, twins = self.identities.u32s, self.twins.u32s
        with cython.gil:
            for id in range(max(self.ids_identified, 1), known):
                identities[id], twins[id] = self.rule.identify(self.raw(id), id)
                if 0 < identities[id] < id and not self.has_merges:  # until now each raw value was its own identity
                    memcpy(self.last_raw_rows.u8s, self.last_rows.u8s, 8 * known)
                    self.has_merges = True
                self.has_twins |= identities[id] != twins[id]
        self.ids_identified = known
        return 0

    def count_alone(self, label_sums: JointSums, row_sums: JointSums) -> cython.bint:
        """Add a block of sets to `label_sums` and `row_sums` in one loop, or return False if it cannot be done.

        This is the fast path for when there are no groups, amounts or filters.
        """
        cells, marks, codes = self.labels.column.cells, self.labels.column.marks, self.labels.column.codes
        if self.keeps_repeats or not codes or not fast_paths_on():
            return False
        table = self.labels.ids_of_entries()
        self.identify()
        any_marks: u8 = 0
        missing: u32 = 0
        for cell in range(cells):
            any_marks, missing = any_marks | marks[cell], missing + (marks[cell] & NO_LIST) // NO_LIST
        if any_marks & (WHOLE_CELL | UNREADABLE) or self.has_twins or (self.has_merges and self.counts_repeats):
            return False
        if self.edition != self.labels.edition:
            self.edition, entries = self.labels.edition, self.labels.column.entries
            self.code_identities.reserve(4 * (entries + 1))
            for code in range(entries + 1):
                self.code_identities.u32s[code] = self.identities.u32s[table[code]]
        rows = row_sums.by_label()
        rows[MISSING_ROW].count += missing
        rows[LABELLED_ROW].count += self.labels.column.rows - missing
        sums, identities, last_rows = label_sums.by_label(), self.code_identities.u32s, self.last_rows.i64s
        row = self.row_number
        elements: i64 = 0
        firsts: i64 = 0
        for cell in range(cells):
            identity = identities[codes[cell]]
            elements += identity != 0
            row += marks[cell] & STARTS_ROW
            is_first: i64 = last_rows[identity] != row
            last_rows[identity] = row
            sums[identity].count += is_first
            firsts += is_first
        repeats = elements - (firsts - sums[0].count)  # sums[0] has the missing labels, which are not counted
        self.row_number, sums[0].count = row, 0
        self.elements, self.repeats = self.elements + elements, self.repeats + repeats
        return True

    def classify_rows(self, ids: U32s) -> U32s:
        """Return MISSING_ROW or LABELLED_ROW for each row that starts in the block, given its cells' `ids`.

        It also notes the row of each cell, so call it before `spread_over_cells`.
        """
        cells, marks = self.labels.column.cells, self.labels.column.marks
        self.row_labels.reserve(4 * (cells + 1))
        self.cell_rows.reserve(4 * cells)
        row_labels, cell_rows = self.row_labels.u32s, self.cell_rows.u32s
        rows_started: i64 = 0
        any_marks: u8 = 0
        for cell in range(cells):
            mark = marks[cell]
            row_labels[rows_started] = MISSING_ROW if mark & NO_LIST else LABELLED_ROW
            rows_started, any_marks = rows_started + (mark & STARTS_ROW), any_marks | mark
            cell_rows[cell] = rows_started  # 0 for the row that the last block left open
        self.any_marks = any_marks
        if any_marks & WHOLE_CELL or not self.keeps_repeats:
            self.identify()
        if any_marks & WHOLE_CELL:
            for cell in range(cells):
                if marks[cell] & WHOLE_CELL and not self.identities.u32s[ids[cell]]:
                    row_labels[cell_rows[cell] - 1] = MISSING_ROW
        return row_labels

    def spread_over_cells(self, rows: BlockRef, cells: BlockRef, are_counts: cython.bint) -> cython.int:
        """Give each cell its row's values: read `rows` and `cells.labels`, and write the rest of `cells`.

        `are_counts` says that the amounts are whole counts and not weights.
        """
        size, marks, cell_rows = cells.size, self.labels.column.marks, self.cell_rows.u32s
        self.kept.reserve(size)
        cells.kept = kept = self.kept.u8s
        for cell in range(size):
            kept[cell] = marks[cell] & (NO_LIST | NO_ITEM) == 0
        if rows.kept:
            for cell in range(size):
                kept[cell] &= rows.kept[cell_rows[cell] - 1] if cell_rows[cell] else self.open_kept
            self.open_kept = rows.kept[rows.size - 1] if rows.size else self.open_kept
        if rows.groups:
            self.groups.reserve(4 * size)
            cells.groups = self.groups.u32s
            for cell in range(size):
                cells.groups[cell] = rows.groups[cell_rows[cell] - 1] if cell_rows[cell] else self.open_group
            self.open_group = cells.groups[size - 1]
        if rows.amounts:
            self.amounts.reserve(8 * size)
            cells.amounts, row_amounts = self.amounts.f64s, cython.cast(I64s, rows.amounts)
            for cell in range(size):
                self.amounts.i64s[cell] = row_amounts[cell_rows[cell] - 1] if cell_rows[cell] else self.open_amount
            self.open_amount = self.amounts.i64s[size - 1]
        if self.any_marks & UNREADABLE:
            self.refuse_unreadable(cells)
        if not self.keeps_repeats:
            self.drop_repeats(cells, are_counts)
        self.row_number += rows.size
        return 0

    def add_cells(self, label_sums: JointSums, cells: BlockRef) -> cython.int:
        """Add the `cells` that `spread_over_cells` wrote to `label_sums`."""
        return label_sums.add(cells)

    def refuse_unreadable(self, cells: BlockRef) -> cython.int:
        """Raise for the first of the kept `cells` that is marked UNREADABLE."""
        for cell in range(cells.size):
            if cells.kept[cell] and self.labels.column.marks[cell] & UNREADABLE:
                with cython.gil:
                    raise RowError(
                        self.labels.column.describe_error(cell), self.row_number + self.cell_rows.u32s[cell] - 1
                    )
        return 0

    def drop_repeats(self, cells: BlockRef, are_counts: cython.bint) -> cython.int:
        """Clear `cells.kept` for each label that is missing or came earlier in its row, and count the repeats.

        Repeats are counted by raw value: two values that `--map` makes one label are no sign that a list is not a set.
        """
        ids, kept, cell_rows, rows_before = cells.labels, cells.kept, self.cell_rows.u32s, self.row_number
        identities, last_rows, counts = self.identities.u32s, self.last_rows.i64s, cython.cast(I64s, cells.amounts)
        last_raw_rows = self.last_raw_rows.i64s if self.has_merges else last_rows
        elements: cython.double = 0
        repeats: cython.double = 0
        for cell in range(cells.size):
            id, row = ids[cell], rows_before + cell_rows[cell]
            identity = identities[id]
            is_element: i64 = kept[cell] & (identity != 0)
            kept[cell] = is_element & (last_rows[identity] != row)  # arithmetic here, since branches would mispredict
            amount: i64 = is_element * counts[cell] if are_counts else is_element
            elements, repeats = elements + amount, repeats + amount * (last_raw_rows[id] == row)
            last_rows[identity] = last_raw_rows[id] = row
        self.elements, self.repeats = self.elements + elements, self.repeats + repeats
        return self.refuse_twins(cells) if self.has_twins else 0

    def refuse_twins(self, cells: BlockRef) -> cython.int:
        """Raise if a row has two spellings, such as 1 and 1.0, that may yet prove to be one label."""
        for cell in range(cells.size):
            if cells.kept[cell]:
                id, row = cells.labels[cell], self.row_number + self.cell_rows.u32s[cell]
                last = self.last_spellings.i64s + 2 * self.twins.u32s[id]
                if last[0] == row:
                    with cython.gil:
                        raise RowError(self.rule.describe_twins(self.raw(last[1]), self.raw(id)), row - 1)
                last[0], last[1] = row, id
        return 0

    def flush(self, tally: Tally) -> cython.int:
        """Add the counts of elements and repeats to `tally`, and forget the ids."""
        if self.counts_repeats:
            tally.elements, tally.repeats = tally.elements + self.elements, tally.repeats + self.repeats
        self.elements = self.repeats = 0
        self.ids_identified, self.edition = 0, -1
        with cython.gil:
            self.rule.forget()
        return 0
