"""A `Grid` is the fast path for small dictionaries. It counts pairs of codes, and finds their ids only afterwards.

The counts form a table with a row for each group code and a column for each label code. A row of data then costs one
addition. When either dictionary changes, `fold` moves the table to the joint sums and empties it.
"""

# build: also for AVX2

import cython
from cython.cimports.stream_priors.kernels.base.bits import BLOCK, U8s, bit_length, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.fast_paths import fast_paths_on
from cython.cimports.stream_priors.kernels.count.roles import Coder
from cython.cimports.stream_priors.kernels.count.sums import Block, JointSums

MAX_CELLS = cython.declare(i64, 1 << 15)
MAX_PENDING_ROWS = cython.declare(i64, 1 << 30)  # fold after this many, since the table's counts have 32 bits


class Grid:
    def __init__(self, sums: JointSums, labels: Coder, groups: Coder | None) -> None:
        self.sums, self.labels, self.groups = sums, labels, groups
        self.counts, self.places, self.histogram = Buffer(), Buffer(), Buffer()
        self.pending_rows = 0

    def prepare_block(self) -> cython.bint:
        """Prepare the table for the columns' new block, and return whether that block can be added.

        Call it before any of the block's codes are turned into ids, since it may have to fold with the old ids.
        """
        if self.pending_rows:
            same_groups: cython.bint = self.groups is None or self.groups.edition == self.groups.column.edition
            same_labels: cython.bint = self.labels.edition == self.labels.column.edition
            if same_groups and same_labels and self.pending_rows < MAX_PENDING_ROWS:
                return True
            self.fold()
        are_coded: cython.bint = self.labels.column.is_coded and (self.groups is None or self.groups.column.is_coded)
        if not are_coded or not fast_paths_on():
            return False
        self.height = 1 if self.groups is None else self.groups.column.entries + 1
        self.width, self.shift = self.labels.column.entries + 1, bit_length(self.labels.column.entries)
        # Folding goes through every cell, which pays only if there are more rows than that to come.
        if self.height << self.shift > min(MAX_CELLS, self.labels.column.cells * 16):
            return False
        self.counts.reserve_zeroed(8 * (self.height << self.shift))  # two 4-byte counts for each cell
        self.labels.ids_of_entries()  # fills the table of ids that `fold` reads
        if self.groups is not None:
            self.groups.ids_of_entries()
        return True

    def add(self, rows: i64, kept: U8s) -> cython.int:
        """Count the block's `rows`. If `kept` is not NULL, it has 1 for each row to count and 0 for the others.

        Odd and even rows go to separate counts, so that a common pair does not wait for its own last addition.
        """
        self.places.reserve(4 * BLOCK)
        counts, places, labels, shift = self.counts.u32s, self.places.u32s, self.labels.column.codes, self.shift
        if self.groups is None:
            places = labels
        else:
            groups = self.groups.column.codes
            for row in range(rows):
                places[row] = groups[row] << shift | labels[row]
        for eight in range(0, rows - 7, 8):
            for lane in range(8):
                counts[2 * cython.cast(i64, places[eight + lane]) + lane % 2] += kept[eight + lane] if kept else 1
        for row in range(rows - rows % 8, rows):
            counts[2 * places[row]] += kept[row] if kept else 1
        self.pending_rows += rows
        return 0

    def fold(self) -> cython.int:
        """Move the table's counts to the joint sums, and leave it empty.

        The coders must still hold the ids for the dictionaries that these counts were made with.
        """
        if not self.pending_rows:
            return 0
        cells = self.height * self.width
        self.histogram.reserve(16 * cells)  # for each, an 8-byte count, a 4-byte label and a 4-byte group
        block = cython.declare(Block)
        block.size, block.labels, block.groups = 0, self.histogram.u32s + 2 * cells, self.histogram.u32s + 3 * cells
        for group in range(self.height):
            for label in range(self.width):
                pair = self.counts.u32s + 2 * (group << self.shift | label)
                self.histogram.i64s[block.size] = pair[0] + pair[1]
                block.labels[block.size] = self.labels.table.u32s[label]
                block.groups[block.size] = 0 if self.groups is None else self.groups.table.u32s[group]
                block.size += pair[0] + pair[1] != 0  # an empty cell is overwritten by the next
                pair[0] = pair[1] = 0
        self.pending_rows = 0
        return self.sums.add_histogram(cython.address(block), self.histogram.i64s)
