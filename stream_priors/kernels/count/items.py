"""`Items` counts lists whose elements are observations, and adds up the length sums that their intervals need.

An item is of one of two kinds, labelled or missing. It adds to its length sum the number of items of its own kind in
its row, times the row's `--count`. So padding makes no labelled item's row longer.

Adding item after item would be slow, since most are of one class and each addition would wait for the last. So:

- The rows at a block's two ends may lie in several blocks. Their items are counted a run of equal ones at a time, and
  the counts are held until the row's lengths are known.
- The rows between them are swept, if they are short and there are few codes: each cell gets its row's length as a byte,
  and a vector loop for each code adds up the bytes of that code's cells.
- Otherwise only the rare items are visited: those that are not of the block's commonest class. Bitmaps say how many
  items each row has and how many of them are rare, and the rest are common.
"""

# build: also for AVX2

import cython
from cython.cimports.libc.string import memset
from cython.cimports.small_lanes import MOST_SWEPT_CODES, sum_matches
from cython.cimports.stream_priors.kernels.base.bits import I64s, Span, U8s, U32s, copy_of, i64, u8, u32
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.fast_paths import fast_paths_on
from cython.cimports.stream_priors.kernels.count.bitmap import Bitmap, count_before
from cython.cimports.stream_priors.kernels.count.column import NO_ITEM, NO_LIST, STARTS_ROW, UNREADABLE
from cython.cimports.stream_priors.kernels.count.items import (
    LABELLED,
    LONGEST_SWEPT_ROW,
    MISSING,
    NO_CODE,
    SAMPLES,
    SLOTS_AT_ONCE,
)
from cython.cimports.stream_priors.kernels.count.lists import Lists
from cython.cimports.stream_priors.kernels.count.roles import Coder
from cython.cimports.stream_priors.kernels.count.sums import BlockRef, JointSums
from cython.cimports.stream_priors.kernels.count.tally import Tally

from stream_priors.model.questions import LabelQuestions


def fill_range(memory: U8s, start: i64, end: i64, value: u8) -> cython.void:
    """Write `value` to `memory` from `start` up to `end`, and to as many as 64 bytes more, which spares a branch."""
    memset(memory + start, value, 64)
    for at in range(start + 64, end, 64):
        memset(memory + at, value, 64)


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

    def __init__(self, labels: Coder, rule: LabelQuestions, sums: JointSums, is_alone: bool) -> None:
        """`is_alone` says that there are no groups, filters or counts, so that every block goes to `count_alone`."""
        super().__init__(labels, rule)
        labels.column.byte_code_limit = MOST_SWEPT_CODES if is_alone and fast_paths_on() else 0
        self.wide_codes, self.narrow_codes, self.cell_lengths, self.missing = Buffer(), Buffer(), Buffer(), Bitmap()
        self.sums, sums.lengths = sums, Buffer()
        self.label_kinds, self.kinds, self.flags = Buffer(), Buffer(), Buffer()
        self.starts, self.items, self.rare, self.runs = Bitmap(), Bitmap(), Bitmap(), Bitmap()
        self.rare_places, self.rare_slots, self.missing_before = Buffer(), Buffer(), Buffer()
        self.row_lengths, self.held, self.held_places = Buffer(), Buffer(), Buffer()

    def count_alone(self, label_sums: JointSums, row_sums: JointSums) -> cython.bint:
        """Count a block straight from its codes, or return False if it cannot be done."""
        if not self.labels.column.byte_code_limit:
            return False
        size, marks, codes = self.labels.column.cells, self.labels.column.marks, self.labels.column.codes
        any_marks: u8 = 0
        for cell in range(size):
            any_marks |= marks[cell]
        if any_marks & UNREADABLE:
            return False
        self.cells.kept, self.cells.times = cython.NULL, cython.NULL
        if any_marks & (NO_LIST | NO_ITEM):
            self.kept.reserve(size)
            self.cells.kept = kept = self.kept.u8s
            for cell in range(size):
                kept[cell] = marks[cell] & (NO_LIST | NO_ITEM) == 0
        self.cells.byte_codes = byte_codes = self.labels.column.byte_codes
        if byte_codes:  # none of them is null
            self.cells.codes, self.cells.table = cython.NULL, self.labels.ids_of_entries()
            self.cells.code_count = self.labels.column.entries
        elif codes and self.labels.column.is_coded:
            self.cells.codes, self.cells.table = codes, self.labels.ids_of_entries()
            self.cells.code_count = self.labels.column.entries + 1
        else:  # equal values may have different codes, so their ids stand in
            self.cells.codes, self.cells.table = self.labels.encode(), cython.NULL
            self.cells.code_count = self.labels.keys.size
        if not byte_codes and self.cells.code_count <= MOST_SWEPT_CODES:
            self.narrow_codes.reserve(size + 64)
            self.cells.byte_codes = byte_codes = self.narrow_codes.u8s
            codes = self.cells.codes
            for cell in range(size):
                byte_codes[cell] = codes[cell]
        self.cells.size, self.cells.counts, self.any_marks = size, label_sums.by_label(), any_marks
        self.add_block()
        self.row_number += self.starts.count
        return True

    def add_cells(self, label_sums: JointSums, cells: BlockRef) -> cython.int:
        label_sums.add(cells)
        self.cells.size, self.cells.codes, self.cells.table = cells.size, label_sums.block_places, cython.NULL
        self.cells.kept, self.cells.times, self.cells.counts = cells.kept, cython.cast(I64s, cells.amounts), cython.NULL
        self.cells.byte_codes = cython.NULL
        return self.add_block()

    def learn_kinds(self) -> cython.int:
        """Find the kind of each label and place that is new since the last call, and make room for those places."""
        labels, places = self.sums.label_count(), self.sums.reserve_sums()
        if labels > self.labels_known:
            self.label_kinds.reserve(labels)
            memset(self.label_kinds.u8s + self.labels_known, LABELLED, labels - self.labels_known)
            with cython.gil:
                self.mark_missing_labels(max(self.labels_known, 1), labels)
        self.kinds.reserve(places)
        self.held.reserve_zeroed(8 * places)
        self.held_places.reserve(4 * (places + 1))
        for place in range(self.places_known, places):
            self.kinds.u8s[place] = self.label_kinds.u8s[self.sums.label_at(place)]
        self.labels_known, self.places_known = labels, places
        return 0

    def mark_missing_labels(self, first: i64, end: i64) -> cython.int:
        """Write MISSING to `label_kinds` for null, and for the ids from `first` up to `end` that the rule names."""
        if self.rule.fills:
            return 0
        self.label_kinds.u8s[0] = MISSING
        raws: list[bytes] = []
        value = cython.declare(Span)
        for id in range(first, end):
            self.labels.write_value(id, cython.address(value))
            raws.append(copy_of(value))
        for at in self.rule.find_missing(raws):
            self.label_kinds.u8s[first + cython.cast(i64, at)] = MISSING
        return 0

    def add_block(self) -> cython.int:
        """Add the items of `cells` to the sums."""
        self.learn_kinds()
        size, marks = self.cells.size, self.labels.column.marks
        self.flags.reserve(size)
        if self.any_marks & ~STARTS_ROW:  # or else the marks serve as they are
            flags = self.flags.u8s
            for cell in range(size):
                flags[cell] = marks[cell] & STARTS_ROW
            marks = flags
        self.starts.fill(marks, size)
        rows, starts = self.starts.count, self.starts.list_cells()
        self.hold_cells(0, starts[0])
        if rows:
            self.close_row()
            self.held_times = self.cells.times[starts[rows - 1]] if self.cells.times else 1
            self.hold_cells(starts[rows - 1], size)
        if rows > 1 and not (self.cells.byte_codes and self.sweep_rows(starts, rows - 1)):
            self.find_rare(starts[0], starts[rows - 1])
            self.measure_rows(starts, rows - 1)
            self.add_rare()
        return 0

    def codes_between(self, start: i64, end: i64) -> U32s:
        """Return the block's codes, of which at least those of the cells from `start` up to `end` are written."""
        if self.cells.codes:
            return self.cells.codes
        self.wide_codes.reserve(4 * self.cells.size)
        codes, byte_codes = self.wide_codes.u32s, self.cells.byte_codes
        for cell in range(start, end):
            codes[cell] = byte_codes[cell]
        return codes

    def sweep_rows(self, starts: U32s, rows: i64) -> cython.bint:
        """Add `rows` whole rows to the sums, a code at a time. Return False, and add nothing, if one is too long.

        `starts` has the first cell of each row, and then the end of the last. It spoils `byte_codes`.
        """
        longest: u32 = 0
        for row in range(rows):
            longest = max(longest, starts[row + 1] - starts[row])
        if longest > LONGEST_SWEPT_ROW:
            return False
        codes, kept, table = self.cells.byte_codes, self.cells.kept, self.cells.table
        end: i64 = starts[rows]
        memset(codes, NO_CODE, starts[0])
        memset(codes + end, NO_CODE, 64)
        if kept:
            self.items.fill(kept, end)
            for cell in range(end):
                codes[cell] = codes[cell] if kept[cell] else NO_CODE
        self.find_missing(end)

        stride: i64 = end + 64  # from a cell's length of one kind to that of the other
        self.cell_lengths.reserve(2 * stride)
        cell_lengths, items, missing = self.cell_lengths.u8s, self.items.words, self.missing.words
        has_missing: cython.bint = self.missing.count > 0
        for row in range(rows):
            first, last = starts[row], starts[row + 1]
            size: i64 = count_before(items, last) - count_before(items, first) if kept else last - first
            if has_missing:
                missing_size = count_before(missing, last) - count_before(missing, first)
                fill_range(cell_lengths + MISSING * stride, first, last, missing_size)
                size -= missing_size
            fill_range(cell_lengths + LABELLED * stride, first, last, size)

        lengths, counts, kinds = self.sums.lengths.f64s, self.cells.counts, self.kinds.u8s
        count: i64 = 0
        for code in range(self.cells.code_count):
            place: i64 = table[code] if table else code
            lengths[place] += sum_matches(codes, cell_lengths + kinds[place] * stride, end, code, cython.address(count))
            counts[place].count += count
        return True

    def find_missing(self, end: i64) -> cython.int:
        """Fill the bitmap `missing` from the `byte_codes` of the cells before `end`."""
        codes, table, flags = self.cells.byte_codes, self.cells.table, self.flags.u8s
        size: i64 = 0  # of the flags; if no code is missing, none is needed
        for code in range(self.cells.code_count):
            if self.kinds.u8s[table[code] if table else code] == MISSING:
                memset(flags + size, 0, end - size)
                size = end
                for cell in range(end):
                    flags[cell] |= codes[cell] == cython.cast(u8, code)
        return self.missing.fill(flags, size)

    def find_rare(self, start: i64, end: i64) -> cython.int:
        """Choose the common place, and find the rare items among the cells from `start` up to `end`.

        Writes `common`, `items`, `rare`, `rare_places` and `missing_before`.
        """
        codes, table, kept, flags = self.codes_between(0, end), self.cells.table, self.cells.kept, self.flags.u8s
        common = guess_common(codes, end)
        self.common = table[common] if table else common
        for cell in range(end):
            flags[cell] = codes[cell] != common
        memset(flags, 0, start)
        if kept:
            self.items.fill(kept, end)
            for cell in range(end):
                flags[cell] &= kept[cell]
        self.rare.fill(flags, end)

        count = self.rare.count
        self.rare_places.reserve(4 * count)
        self.missing_before.reserve(4 * (count + 1))
        places, missing_before = self.rare_places.u32s, self.missing_before.u32s
        positions, kinds = self.rare.list_cells(), self.kinds.u8s
        missing: u32 = 0
        for i in range(count):
            place: u32 = table[codes[positions[i]]] if table else codes[positions[i]]
            places[i], missing_before[i] = place, missing
            missing += kinds[place]
        missing_before[count] = missing
        return 0

    def measure_rows(self, starts: U32s, rows: i64) -> cython.int:
        """Write `row_lengths` and `rare_slots` for `rows` whole rows, and add their common items to the sums.

        `starts` has the first cell of each row, and then the end of the last.
        """
        self.row_lengths.reserve(16 * rows)
        self.rare_slots.reserve(4 * (self.rare.count + SLOTS_AT_ONCE))
        row_lengths, slots, missing_before = self.row_lengths.f64s, self.rare_slots.u32s, self.missing_before.u32s
        items, rare, kept, times = self.items.words, self.rare.words, self.cells.kept, self.cells.times
        common_kind: i64 = self.kinds.u8s[self.common]
        first_item: i64 = count_before(items, starts[0]) if kept else starts[0]
        first_rare: i64 = 0
        common_count: i64 = 0
        common_sum: cython.double = 0
        for row in range(rows):
            end_item: i64 = count_before(items, starts[row + 1]) if kept else starts[row + 1]
            end_rare = count_before(rare, starts[row + 1])
            size = end_item - first_item
            commons = size - (end_rare - first_rare)
            missing: i64 = missing_before[end_rare] - missing_before[first_rare] + commons * common_kind
            factor: cython.double = times[starts[row]] if times else 1
            row_lengths[2 * row + LABELLED] = factor * (size - missing)
            row_lengths[2 * row + MISSING] = factor * missing
            common_count += commons
            common_sum += commons * row_lengths[2 * row + common_kind]
            while True:
                for lane in range(SLOTS_AT_ONCE):
                    slots[first_rare + lane] = 2 * row
                first_rare += SLOTS_AT_ONCE
                if first_rare >= end_rare:
                    break
            first_item, first_rare = end_item, end_rare
        lengths, counts = self.sums.lengths.f64s, self.cells.counts
        lengths[self.common] += common_sum
        if counts:
            counts[self.common].count += common_count
        return 0

    def add_rare(self) -> cython.int:
        """Add each rare item to the sums."""
        lengths, counts, kinds = self.sums.lengths.f64s, self.cells.counts, self.kinds.u8s
        places, slots, row_lengths = self.rare_places.u32s, self.rare_slots.u32s, self.row_lengths.f64s
        for i in range(self.rare.count):
            place = places[i]
            lengths[place] += row_lengths[slots[i] + kinds[place]]
            if counts:
                counts[place].count += 1
        return 0

    def hold_cells(self, start: i64, end: i64) -> cython.int:
        """Add the items among the cells from `start` up to `end` to the open row."""
        codes, size, flags = self.codes_between(start, end) + start, end - start, self.flags.u8s
        kept: U8s = self.cells.kept + start if self.cells.kept else cython.NULL
        flags[0] = 1
        for cell in range(1, size):
            flags[cell] = codes[cell] != codes[cell - 1]
        if kept:
            for cell in range(1, size):
                flags[cell] |= kept[cell] != kept[cell - 1]
        self.runs.fill(flags, size)
        firsts, table, counts, held = self.runs.list_cells(), self.cells.table, self.cells.counts, self.held.i64s
        held_places = self.held_places.u32s
        place_count: i64 = self.held_place_count
        for run in range(self.runs.count):
            if kept and not kept[firsts[run]]:
                continue
            place: u32 = table[codes[firsts[run]]] if table else codes[firsts[run]]
            held_places[place_count] = place  # overwritten by the next, unless it is new
            place_count += held[place] == 0
            held[place] += firsts[run + 1] - firsts[run]
            if counts:
                counts[place].count += firsts[run + 1] - firsts[run]
        self.held_place_count = place_count
        return 0

    def close_row(self) -> cython.int:
        """Add the held items to the length sums, now that their row has ended."""
        held, places, kinds = self.held.i64s, self.held_places.u32s, self.kinds.u8s
        lengths = self.sums.lengths.f64s
        sizes = cython.declare(i64[2])  # by kind
        sizes[LABELLED] = sizes[MISSING] = 0
        for i in range(self.held_place_count):
            sizes[kinds[places[i]]] += held[places[i]]
        for i in range(self.held_place_count):
            place = places[i]
            lengths[place] += cython.cast(cython.double, held[place]) * sizes[kinds[place]] * self.held_times
            held[place] = 0
        self.held_place_count = 0
        return 0

    def flush(self, tally: Tally) -> cython.int:
        """Close the last row, and forget the ids. Call it between rows, and before `sums` is flushed."""
        self.close_row()
        self.labels_known = self.places_known = 0
        return Lists.flush(self, tally)
