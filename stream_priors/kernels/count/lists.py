"""Multi-label rows: each counts once for every distinct label in it."""

from typing import Any

import cython
from cython.cimports.libc.string import memcmp
from cython.cimports.stream_priors.kernels.base.bits import I64s, Span, U32s, copy_of, i64, span_of, trimmed, u8, u32
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.fast_paths import fast_paths_on
from cython.cimports.stream_priors.kernels.count.column import (
    NO_LIST,
    STARTS_ROW,
    WHOLE_CELL,
    Column,
    code_of,
    entry_of,
)
from cython.cimports.stream_priors.kernels.count.roles import Coder
from cython.cimports.stream_priors.kernels.count.sums import BlockRef, JointSums

from stream_priors.errors import RowError


class Splitter(Column):
    """Turns a column of text into one of lists. With an empty separator, each value is a list of one."""

    def __init__(self, text: Column, separator: bytes) -> None:
        self.text, self.separator_bytes, self.is_list = text, separator, True
        self.separator = span_of(separator, len(separator))
        self.nothing = Buffer(1)
        self.piece_memory, self.code_memory, self.mark_memory = Buffer(1), Buffer(1), Buffer(1)

    def available(self) -> i64:
        return self.text.available()

    def take(self, rows: i64) -> cython.int:
        self.text.take(rows)
        self.cells = 0
        for row in range(rows):
            code = code_of(self.text, row)
            cell = span_of(cython.NULL, 0) if code == self.text.entries else entry_of(self.text, code)
            if cell.size == 0:
                self.append(cell, STARTS_ROW | NO_LIST)
            elif self.separator.size == 0:
                self.append(cell, STARTS_ROW | WHOLE_CELL)
            else:
                self.split(cell)
        self.spans, self.marks, self.codes = self.piece_memory.spans, self.mark_memory.u8s, self.code_memory.u32s
        self.rows, self.entries = rows, self.cells
        for piece in range(self.cells):
            self.codes[piece] = piece if self.spans[piece].size else self.entries
        self.edition += 1
        return 0

    def split(self, cell: Span) -> cython.int:
        start, at, last = cell.at, cell.at, cell.at + cell.size - self.separator.size
        first_byte, rest = self.separator.at[0], self.separator.size - 1
        mark: u8 = STARTS_ROW
        while at <= last:
            if at[0] == first_byte and (rest == 0 or memcmp(at + 1, self.separator.at + 1, rest) == 0):
                self.append(trimmed(span_of(start, at - start)), mark)
                start = at = at + 1 + rest
                mark = 0
            else:
                at += 1
        return self.append(trimmed(span_of(start, cell.at + cell.size - start)), mark | WHOLE_CELL if mark else 0)

    def append(self, piece: Span, mark: u8) -> cython.int:
        if self.cells >= self.mark_memory.capacity - 1:
            self.mark_memory.reserve(self.cells + 1024)
            self.code_memory.reserve(4 * self.mark_memory.capacity)
            self.piece_memory.reserve(cython.sizeof(Span) * self.mark_memory.capacity)
        self.piece_memory.spans[self.cells] = piece if piece.size else span_of(self.nothing.u8s, 0)
        self.mark_memory.u8s[self.cells] = mark
        self.cells += 1
        return 0


class Lists:
    """Spreads what is known of each row over its cells, and leaves out a label's repeats within a row.

    The label rules decide which raw values are one label. They give each its identity, 0 if it is missing, and its
    twin: the same number for spellings such as 1 and 1.0, which are one label or two as the whole column turns out.
    """

    def __init__(self, labels: Coder, rule: Any) -> None:
        self.labels, self.rule = labels, rule
        self.identities, self.twins, self.last_rows, self.last_spellings = Buffer(), Buffer(), Buffer(), Buffer()
        self.row_labels, self.cell_rows = Buffer(), Buffer()
        self.groups, self.kept, self.amounts = Buffer(), Buffer(), Buffer()
        self.clear()

    def raw(self, id: i64) -> bytes:
        return copy_of(self.labels.keys.key(id))

    def identify(self) -> cython.int:
        known = self.labels.keys.size
        if self.identified == known:
            return 0
        self.identities.reserve_zeroed(4 * known)
        self.twins.reserve_zeroed(4 * known)
        self.last_rows.reserve_zeroed(8 * known)
        self.last_spellings.reserve_zeroed(16 * known)
        with cython.gil:
            for id in range(max(self.identified, 1), known):
                self.identities.u32s[id], self.twins.u32s[id] = self.rule.identify(self.raw(id), id)
                self.has_twins |= self.identities.u32s[id] != self.twins.u32s[id]
        self.identified = known
        return 0

    def count_plainly(self, label_sums: JointSums, row_sums: JointSums) -> cython.bint:
        """All of the work on a block in one loop, for when there are no groups, amounts or filters."""
        cells, marks, codes = self.labels.column.cells, self.labels.column.marks, self.labels.column.codes
        table = self.labels.ids_of_entries()
        self.identify()
        any_marks: u8 = 0
        missing: u32 = 0
        for cell in range(cells):
            any_marks, missing = any_marks | marks[cell], missing + (marks[cell] >> 1 & 1)  # NO_LIST
        if any_marks & WHOLE_CELL or self.has_twins or not codes or not fast_paths_on():
            return False
        rows = row_sums.by_label()
        rows[0].count, rows[1].count = rows[0].count + missing, rows[1].count + self.labels.column.rows - missing
        sums, identities, last_rows, row = (
            label_sums.by_label(),
            self.identities.u32s,
            self.last_rows.i64s,
            self.row_number,
        )
        for cell in range(cells):
            id = table[codes[cell]]
            last = last_rows + identities[id]
            row += marks[cell] & STARTS_ROW
            sums[id].count += last[0] != row
            last[0] = row
        self.row_number, sums[0].count = row, 0
        return True

    def label_rows(self, ids: U32s) -> U32s:
        """For each row that starts in the block: 0 if it is missing, or else 1."""
        self.identify()
        cells, marks, identities = self.labels.column.cells, self.labels.column.marks, self.identities.u32s
        self.row_labels.reserve(4 * (cells + 1))
        self.cell_rows.reserve(4 * cells)
        row_labels, cell_rows = self.row_labels.u32s, self.cell_rows.u32s
        begun: i64 = 0
        for cell in range(cells):
            mark = marks[cell]
            row_labels[begun] = mark < NO_LIST
            if mark & WHOLE_CELL:
                row_labels[begun] = identities[ids[cell]] != 0
            begun += mark & STARTS_ROW
            cell_rows[cell] = begun  # 0 for the row that the last block left open
        return row_labels

    def spread(self, rows: BlockRef, cells: BlockRef) -> cython.int:
        size, ids, cell_rows = cells.size, cells.labels, self.cell_rows.u32s
        self.kept.reserve(size)
        cells.kept = kept = self.kept.u8s
        identities, last_rows, before = self.identities.u32s, self.last_rows.i64s, self.row_number
        for cell in range(size):
            identity, row = identities[ids[cell]], before + cell_rows[cell]
            kept[cell] = (last_rows[identity] != row) & (identity != 0)
            last_rows[identity] = row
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
        if self.has_twins:
            self.refuse_twins(cells)
        self.row_number += rows.size
        return 0

    def refuse_twins(self, cells: BlockRef) -> cython.int:
        for cell in range(cells.size):
            if cells.kept[cell]:
                id, row = cells.labels[cell], self.row_number + self.cell_rows.u32s[cell]
                last = self.last_spellings.i64s + 2 * self.twins.u32s[id]
                if last[0] == row:
                    with cython.gil:
                        raise RowError(self.rule.twins_complaint(self.raw(last[1]), self.raw(id)), row - 1)
                last[0], last[1] = row, id
        return 0

    def clear(self) -> cython.int:
        self.identified = 0
        with cython.gil:
            self.rule.forget()
        return 0
