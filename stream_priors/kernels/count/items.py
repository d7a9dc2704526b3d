"""`Items` counts lists whose elements are observations, and adds up the length sums that their intervals need.

An item is of one of two kinds, labelled or missing. It adds to its length sum the number of items of its own kind in
its row, times the row's `--count`. So padding makes no labelled item's row longer.

Most items of a block tend to be of one class: the background of a mask, the tag "O", or padding. Only the others, the
rare ones, are visited. Bitmaps say how many items each row has and how many of them are rare, and the rest are common.

A block's rows are numbered from 1, and row 0 is the end of the row that the block before left open. That row, and the
block's last, may lie in several blocks. Their items are held, as counts, until their lengths are known.
"""

# build: also for AVX2

import cython
from cython.cimports.stream_priors.kernels.base.bits import I64s, Span, U8s, U32s, copy_of, i64, u8, u32
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.fast_paths import fast_paths_on
from cython.cimports.stream_priors.kernels.count.bitmap import Bitmap, count_before
from cython.cimports.stream_priors.kernels.count.column import NO_ITEM, NO_LIST, STARTS_ROW, UNREADABLE
from cython.cimports.stream_priors.kernels.count.items import LABELLED, MISSING, SAMPLES
from cython.cimports.stream_priors.kernels.count.lists import Lists
from cython.cimports.stream_priors.kernels.count.roles import Coder
from cython.cimports.stream_priors.kernels.count.sums import BlockRef, JointSums
from cython.cimports.stream_priors.kernels.count.tally import Tally

from stream_priors.model.questions import LabelQuestions


def guess_common(codes: U32s, cells: i64) -> u32:
    """Return the code that most of a sample of the `cells` have, if any does. Only speed depends on the answer."""
    leader: u32 = 0
    lead: i64 = 0
    for sample in range(SAMPLES):  # Boyer and Moore's majority vote
        code = codes[sample * cells // SAMPLES]
        leader = leader if lead else code
        lead += 1 if code == leader else -1
    return leader


class Items(Lists):
    """The state for counting one list column as items, into `sums`. It gives `sums` its `lengths`."""

    def __init__(self, labels: Coder, rule: LabelQuestions, sums: JointSums) -> None:
        super().__init__(labels, rule)
        self.sums, sums.lengths = sums, Buffer()
        self.label_kinds, self.kinds, self.flags = Buffer(), Buffer(), Buffer()
        self.starts, self.items, self.rare = Bitmap(), Bitmap(), Bitmap()
        self.rare_places, self.rare_slots, self.missing_before = Buffer(), Buffer(), Buffer()
        self.row_lengths, self.held, self.held_places = Buffer(), Buffer(), Buffer()

    def count_alone(self, label_sums: JointSums, row_sums: JointSums) -> cython.bint:
        """Count a block from its codes, looking up only those of rare items. Return False if it cannot be done."""
        if not fast_paths_on():
            return False
        cells, marks, codes = self.labels.column.cells, self.labels.column.marks, self.labels.column.codes
        self.kept.reserve(cells)
        kept = self.kept.u8s
        any_marks: u8 = 0
        for cell in range(cells):
            mark = marks[cell]
            kept[cell], any_marks = mark & (NO_LIST | NO_ITEM) == 0, any_marks | mark
        if any_marks & UNREADABLE:
            return False
        if codes and self.labels.column.is_coded:
            self.add_lengths(codes, self.labels.ids_of_entries(), kept, cython.NULL)
        else:  # equal values may have different codes
            self.add_lengths(self.labels.encode(), cython.NULL, kept, cython.NULL)
        sums, places = label_sums.by_label(), self.rare_places.u32s
        for i in range(self.rare.count):
            sums[places[i]].count += 1
        sums[self.common].count += self.items.count - self.rare.count
        self.row_number += self.starts.count
        return True

    def add_cells(self, label_sums: JointSums, cells: BlockRef) -> cython.int:
        label_sums.add(cells)
        return self.add_lengths(label_sums.block_places, cython.NULL, cells.kept, cython.cast(I64s, cells.amounts))

    def learn_kinds(self) -> cython.int:
        """Find the kind of each label and place that is new since the last call, and make room for those places."""
        labels, places = self.sums.label_count(), self.sums.reserve_sums()
        if labels > self.labels_known:
            self.label_kinds.reserve(labels)
            value = cython.declare(Span)
            with cython.gil:
                for id in range(self.labels_known, labels):
                    self.labels.write_value(id, cython.address(value))
                    is_missing = not self.rule.fills and (id == 0 or self.rule.is_missing(copy_of(value)))
                    self.label_kinds.u8s[id] = MISSING if is_missing else LABELLED
        self.kinds.reserve(places)
        self.held.reserve_zeroed(8 * places)
        self.held_places.reserve(4 * places)
        for place in range(self.places_known, places):
            self.kinds.u8s[place] = self.label_kinds.u8s[self.sums.label_at(place)]
        self.labels_known, self.places_known = labels, places
        return 0

    def add_lengths(self, codes: U32s, table: U32s, kept: U8s, times: I64s) -> cython.int:
        """Add the block's items to the length sums.

        A cell's place in the sums is `table[code]`, or without a `table` its code. `kept` has 1 for each cell that
        counts as an item. `times` has the `--count` of each cell's row, or is NULL.
        """
        self.learn_kinds()
        self.find_rare(codes, table, kept)
        self.measure_rows(times)
        lengths, row_lengths = self.sums.lengths.f64s, self.row_lengths.f64s
        places, slots = self.rare_places.u32s, self.rare_slots.u32s
        for i in range(self.rare.count):
            lengths[places[i]] += row_lengths[slots[i]]
        return 0

    def find_rare(self, codes: U32s, table: U32s, kept: U8s) -> cython.int:
        """Choose the common place, fill the bitmaps, and describe each rare item."""
        cells, marks = self.labels.column.cells, self.labels.column.marks
        common = guess_common(codes, cells)
        self.common = table[common] if table else common
        self.items.fill(kept, cells)
        self.flags.reserve(cells)
        flags = self.flags.u8s
        for cell in range(cells):
            flags[cell] = marks[cell] & STARTS_ROW
        self.starts.fill(flags, cells)
        for cell in range(cells):
            flags[cell] = kept[cell] & (codes[cell] != common)
        self.rare.fill(flags, cells)

        count = self.rare.count
        self.rare_places.reserve(4 * count)
        self.rare_slots.reserve(4 * count)
        self.missing_before.reserve(4 * (count + 1))
        places, slots, missing_before = self.rare_places.u32s, self.rare_slots.u32s, self.missing_before.u32s
        positions, kinds, starts = self.rare.list_cells(), self.kinds.u8s, self.starts.words
        missing: u32 = 0
        for i in range(count):
            position = positions[i]
            place: u32 = table[codes[position]] if table else codes[position]
            kind: u32 = kinds[place]
            places[i], slots[i], missing_before[i] = place, 2 * count_before(starts, position + 1) + kind, missing
            missing += kind
        missing_before[count] = missing
        return 0

    def measure_rows(self, times: I64s) -> cython.int:
        """Write `row_lengths` for the rows that lie wholly in the block, and add their common items' length sum.

        The items of the other rows are held, and those rows get the length 0 for now.
        """
        rows, starts = self.starts.count, self.starts.list_cells()
        self.row_lengths.reserve(16 * (rows + 1))
        row_lengths, missing_before = self.row_lengths.f64s, self.missing_before.u32s
        row_lengths[0] = row_lengths[1] = row_lengths[2 * rows] = row_lengths[2 * rows + 1] = 0
        self.hold_cells(0, starts[0])
        if rows == 0:
            return 0
        self.close_row()
        self.held_times = times[starts[rows - 1]] if times else 1
        self.hold_cells(starts[rows - 1], starts[rows])

        items, rare = self.items.words, self.rare.words
        common_kind: i64 = self.kinds.u8s[self.common]
        first_item, first_rare = count_before(items, starts[0]), count_before(rare, starts[0])
        common_sum: cython.double = 0
        for row in range(1, rows):
            end_item, end_rare = count_before(items, starts[row]), count_before(rare, starts[row])
            size: i64 = end_item - first_item
            commons: i64 = size - (end_rare - first_rare)
            missing: i64 = missing_before[end_rare] - missing_before[first_rare] + commons * common_kind
            factor: cython.double = times[starts[row - 1]] if times else 1
            row_lengths[2 * row + LABELLED] = factor * (size - missing)
            row_lengths[2 * row + MISSING] = factor * missing
            common_sum += commons * row_lengths[2 * row + common_kind]
            first_item, first_rare = end_item, end_rare
        lengths = self.sums.lengths.f64s
        lengths[self.common] += common_sum
        return 0

    def hold_cells(self, start: i64, end: i64) -> cython.int:
        """Add the items among the cells from `start` up to `end` to the open row."""
        first_rare, end_rare = count_before(self.rare.words, start), count_before(self.rare.words, end)
        for i in range(first_rare, end_rare):
            self.hold(self.rare_places.u32s[i], 1)
        size = count_before(self.items.words, end) - count_before(self.items.words, start)
        if size > end_rare - first_rare:
            self.hold(self.common, size - (end_rare - first_rare))
        return 0

    def hold(self, place: u32, count: i64) -> cython.int:
        """Add `count` items, which must be at least one, to the open row."""
        held = self.held.i64s
        if held[place] == 0:
            self.held_places.u32s[self.held_place_count] = place
            self.held_place_count += 1
        held[place] += count
        return 0

    def close_row(self) -> cython.int:
        """Add the held items to the length sums, now that their row has ended."""
        held, places, kinds = self.held.i64s, self.held_places.u32s, self.kinds.u8s
        lengths = self.sums.lengths.f64s
        sizes = cython.declare(cython.double[2])  # by kind
        sizes[LABELLED] = sizes[MISSING] = 0
        for i in range(self.held_place_count):
            sizes[kinds[places[i]]] += held[places[i]]
        for i in range(self.held_place_count):
            place = places[i]
            lengths[place] += held[place] * sizes[kinds[place]] * self.held_times
            held[place] = 0
        self.held_place_count = 0
        return 0

    def flush(self, tally: Tally) -> cython.int:
        """Close the last row, and forget the ids. Call it between rows, and before `sums` is flushed."""
        self.close_row()
        self.labels_known = self.places_known = 0
        return Lists.flush(self, tally)
