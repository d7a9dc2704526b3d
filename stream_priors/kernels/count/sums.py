"""The counting loop itself: a sum for each pair of group id and label id.

The counter hands over a `Block` of rows (see sums.pxd). `places_of` finds each row's place in the array `sums`, and
`add` adds the row there. At the end, `flush` moves the sums to the tally, under the values that the ids stand for.
"""

# build: also for AVX2

import cython
from cython.cimports.libc.string import memset
from cython.cimports.stream_priors.kernels.base.bits import (
    BLOCK,
    CACHE_BYTES,
    I64s,
    Sum,
    Sums,
    U32s,
    add_overflows,
    i32,
    i64,
    prefetch,
    span_of,
    u32,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.groups import Groups
from cython.cimports.stream_priors.kernels.count.pairs import Pairs
from cython.cimports.stream_priors.kernels.count.roles import Amounts, Coder
from cython.cimports.stream_priors.kernels.count.sums import LANED_IDS, LANES, BlockRef
from cython.cimports.stream_priors.kernels.count.tally import NULL_FIELD, ROW_FIELD, Tally, put_field

from stream_priors.errors import count_overflow


@cython.cfunc
@cython.nogil
def add_counts(sums: Sums, ids: U32s, block: BlockRef) -> cython.int:
    """The weight counts the stored rows: it shows a class whose counts are all 0, and a lone total row."""
    counts = cython.cast(I64s, block.amounts)
    for i in range(block.size):
        if not block.kept or block.kept[i]:
            held = sums + ids[i]
            held.weight += 1
            if add_overflows(held.count, counts[i], cython.address(held.count)):
                raise count_overflow()
    return 0


class JointSums:
    """Without `labels`, it counts whole rows of a multi-label column: as MISSING_ROW and LABELLED_ROW."""

    def __init__(self, groups: Groups | None, labels: Coder | None, amounts: Amounts | None) -> None:
        self.groups, self.labels = groups, labels
        self.whole, self.has_lanes = amounts is not None and amounts.whole, amounts is not None and not amounts.whole
        self.pairs = None if groups is None else Pairs()
        self.sums, self.key, self.places = Buffer(), Buffer(), Buffer()

    def label_count(self) -> i64:
        return 2 if self.labels is None else self.labels.keys.size

    def by_label(self) -> Sums:
        """For when there are no groups or weights."""
        self.make_room()
        return self.sums.sums

    def places_of(self, block: BlockRef) -> U32s:
        """Where each row's sum is."""
        ids = block.labels
        if self.groups is not None:
            self.pairs.fit(self.groups.size(), self.label_count())
            ids = self.pairs.encode(block.groups, block.labels, block.size)
        self.make_room()
        if self.has_lanes:
            ids = self.spread_over_lanes(ids, block.size)
        sums = self.sums.sums
        for i in range(block.size if self.sums.capacity > CACHE_BYTES and block.size <= 2 * BLOCK else 0):
            prefetch(sums + ids[i])
        return ids

    def make_room(self) -> i64:
        """Returns how many ids there are."""
        ids: i64 = self.label_count() if self.groups is None else self.pairs.size
        self.sums.reserve_zeroed(cython.sizeof(Sum) * (ids + self.has_lanes * (LANES - 1) * LANED_IDS))
        return ids

    def spread_over_lanes(self, ids: U32s, size: i64) -> U32s:
        """Adding a float takes long, so the first ids, which tend to be common, have several sums that take turns."""
        self.places.reserve(4 * size)
        places, turn = self.places.u32s, self.turn
        for i in range(size):
            is_laned: u32 = cython.cast(i32, ids[i]) < LANED_IDS
            lane: u32 = (turn + cython.cast(u32, i)) % LANES
            places[i] = ids[i] + (LANES - 1) * LANED_IDS - (lane * LANED_IDS & -is_laned)
        self.turn += size
        return places

    def add(self, block: BlockRef) -> cython.int:
        size, ids, kept, weights = block.size, self.places_of(block), block.kept, block.amounts
        sums = self.sums.sums
        if self.whole:
            add_counts(sums, ids, block)
        elif weights and kept:
            for i in range(size):
                sums[ids[i]].count += kept[i]
                sums[ids[i]].weight += kept[i] * weights[i]
        elif weights:
            for i in range(size):
                sums[ids[i]].count += 1
                sums[ids[i]].weight += weights[i]
        elif kept:
            for i in range(size):
                sums[ids[i]].count += kept[i]
        else:
            for i in range(size):
                sums[ids[i]].count += 1
        return 0

    def add_histogram(self, block: BlockRef, counts: I64s) -> cython.int:
        ids, size = self.places_of(block), block.size
        sums = self.sums.sums
        for i in range(size):
            prefetch(sums + ids[min(i + 32, size - 1)])
            sums[ids[i]].count += counts[i]
        return 0

    def sum_of(self, id: i64) -> Sum:
        total: Sum = self.sums.sums[id + self.has_lanes * (LANES - 1) * LANED_IDS]
        for lane in range(LANES - 1 if self.has_lanes and id < LANED_IDS else 0):
            total.count += self.sums.sums[id + lane * LANED_IDS].count
            total.weight += self.sums.sums[id + lane * LANED_IDS].weight
        return total

    def flush(self, tally: Tally) -> cython.int:
        """Moves the sums to `tally`, which numbers groups and labels in its own way."""
        ids: i64 = self.make_room()
        known: i64 = self.label_count() + (1 if self.groups is None else self.groups.size())
        self.places.reserve(4 * known)
        memset(self.places.u8s, 0, 4 * known)
        label_ids, group_ids = self.places.u32s, self.places.u32s + self.label_count()  # the tally's; 0 until known
        tally.expect_groups(self.groups is not None)
        tally.labels.expect(self.label_count())
        for id in range(ids):
            amount: Sum = self.sum_of(id)
            if amount.count == 0 and amount.weight == 0:
                continue
            label: i64 = id
            group: i64 = 0
            if self.groups is not None:
                group, label = self.pairs.members.u32s[2 * id], self.pairs.members.u32s[2 * id + 1]
                if not group_ids[group]:
                    size = self.groups.put_key(self.key, group)
                    group_ids[group] = tally.groups.intern(span_of(self.key.u8s, size))
            if not label_ids[label]:
                field = span_of(cython.NULL, ROW_FIELD if label else NULL_FIELD)
                if self.labels is not None:
                    self.labels.value(label, cython.address(field))
                size = put_field(self.key, 0, field)
                label_ids[label] = tally.labels.intern(span_of(self.key.u8s, size))
            tally.add(group_ids[group], label_ids[label], amount)
        tally.settle()
        self.sums.release()
        return 0 if self.groups is None else self.pairs.clear()
