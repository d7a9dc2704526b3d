"""`JointSums` has the counting loop itself, and keeps a sum for each pair of group id and label id.

The counter hands over a `Block` of rows (see sums.pxd). `find_places` finds each row's place in the array `sums`, and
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
from cython.cimports.stream_priors.kernels.count.sums import EXTRA_SUMS, LANED_IDS, LANES, BlockRef
from cython.cimports.stream_priors.kernels.count.tally import NULL_FIELD, ROW_FIELD, Tally, put_field

from stream_priors.errors import count_overflow


def add_counts(sums: Sums, ids: U32s, block: BlockRef) -> cython.int:
    """Add the whole count of each kept row of `block` to `sums`, at the row's place in `ids`.

    The weight counts the stored rows. That reveals a class whose counts are all 0, and a lone total row.
    """
    counts = cython.cast(I64s, block.amounts)
    for i in range(block.size):
        if not block.kept or block.kept[i]:
            total = sums + ids[i]
            total.weight += 1
            if add_overflows(total.count, counts[i], cython.address(total.count)):
                raise count_overflow()
    return 0


class JointSums:
    """Sums by group and label. Without `labels`, it counts a list column's rows as MISSING_ROW or LABELLED_ROW."""

    def __init__(self, groups: Groups | None, labels: Coder | None, amounts: Amounts | None) -> None:
        self.groups, self.labels = groups, labels
        self.whole, self.has_lanes = amounts is not None and amounts.whole, amounts is not None and not amounts.whole
        self.pairs = None if groups is None else Pairs()
        self.sums, self.key, self.places, self.lengths = Buffer(), Buffer(), Buffer(), None

    def label_count(self) -> i64:
        """Return how many label ids there are, with 0 counted among them."""
        return 2 if self.labels is None else self.labels.keys.size

    def label_at(self, id: i64) -> i64:
        """Return the label id of the sum for `id`. With groups, no sum has the id 0."""
        return id if self.groups is None or id == 0 else self.pairs.members.u32s[2 * id + 1]

    def by_label(self) -> Sums:
        """Return the sums by label id, for the caller to add to. Use it only without groups or weights."""
        self.reserve_sums()
        return self.sums.sums

    def find_places(self, block: BlockRef) -> U32s:
        """Return the place in `sums` of each row of `block`, growing `sums` to hold them."""
        ids = block.labels
        if self.groups is not None:
            self.pairs.fit(self.groups.size(), self.label_count())
            ids = self.pairs.encode(block.groups, block.labels, block.size)
        self.reserve_sums()
        if self.has_lanes:
            ids = self.spread_over_lanes(ids, block.size)
        sums = self.sums.sums
        if self.sums.capacity > CACHE_BYTES and block.size <= 2 * BLOCK:
            for i in range(block.size):
                prefetch(sums + ids[i])
        return ids

    def reserve_sums(self) -> i64:
        """Grow `sums` to hold every id, and return how many ids there are."""
        ids: i64 = self.label_count() if self.groups is None else self.pairs.size
        self.sums.reserve_zeroed(cython.sizeof(Sum) * (ids + EXTRA_SUMS if self.has_lanes else ids))
        if self.lengths is not None:
            self.lengths.reserve_zeroed(8 * ids)
        return ids

    def spread_over_lanes(self, ids: U32s, size: i64) -> U32s:
        """Return a place in `sums` for each of `size` `ids`, with the lanes taking turns.

        Adding a float takes long. So each of the first ids, which tend to be common, has several sums, called lanes,
        and one addition need not wait for the last.
        """
        self.places.reserve(4 * size)
        places, turn = self.places.u32s, self.turn
        for i in range(size):
            is_laned: u32 = cython.cast(i32, ids[i]) < LANED_IDS
            lane: u32 = (turn + cython.cast(u32, i)) % LANES
            places[i] = ids[i] + EXTRA_SUMS - (lane * LANED_IDS & -is_laned)  # a mask in place of a branch
        self.turn += size
        return places

    def add(self, block: BlockRef) -> cython.int:
        """Add each kept row of `block` to the sum for its group and label."""
        size, ids, kept, weights = block.size, self.find_places(block), block.kept, block.amounts
        sums, self.block_places = self.sums.sums, ids
        if self.whole:
            add_counts(sums, ids, block)
        elif weights and kept:
            for i in range(size):
                sums[ids[i]].count += kept[i]
                sums[ids[i]].weight += kept[i] * weights[i]  # a branch on `kept` would mispredict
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
        """Add `counts[i]` rows to the sum for the group and label of item i of `block`."""
        ids, size = self.find_places(block), block.size
        sums = self.sums.sums
        for i in range(size):
            prefetch(sums + ids[min(i + 32, size - 1)])
            sums[ids[i]].count += counts[i]
        return 0

    def sum_of(self, id: i64) -> Sum:
        """Return the sum for `id`, with its lanes added up."""
        if not self.has_lanes:
            return self.sums.sums[id]
        total: Sum = self.sums.sums[id + EXTRA_SUMS]
        if id < LANED_IDS:
            for lane in range(LANES - 1):
                total.count += self.sums.sums[id + lane * LANED_IDS].count
                total.weight += self.sums.sums[id + lane * LANED_IDS].weight
        return total

    def flush(self, tally: Tally) -> cython.int:
        """Move the sums to `tally`, which numbers groups and labels in its own way."""
        ids: i64 = self.reserve_sums()
        known: i64 = self.label_count() + (1 if self.groups is None else self.groups.size())
        self.places.reserve(4 * known)
        memset(self.places.u8s, 0, 4 * known)
        label_ids, group_ids = self.places.u32s, self.places.u32s + self.label_count()  # the tally's; 0 until known
        tally.expect_groups(self.groups is not None)
        tally.has_lengths |= self.lengths is not None
        tally.labels.expect(self.label_count())
        for id in range(ids):
            amount: Sum = self.sum_of(id)
            if amount.count == 0 and amount.weight == 0:
                continue
            label: i64 = self.label_at(id)
            group: i64 = 0
            if self.groups is not None:
                group = self.pairs.members.u32s[2 * id]
                if not group_ids[group]:
                    size = self.groups.put_key(self.key, group)
                    group_ids[group] = tally.groups.intern(span_of(self.key.u8s, size))
            if not label_ids[label]:
                field = span_of(cython.NULL, ROW_FIELD if label else NULL_FIELD)
                if self.labels is not None:
                    self.labels.write_value(label, cython.address(field))
                size = put_field(self.key, 0, field)
                label_ids[label] = tally.labels.intern(span_of(self.key.u8s, size))
            tally.add(group_ids[group], label_ids[label], amount, 0 if self.lengths is None else self.lengths.f64s[id])
        tally.add_pending()
        self.sums.release()
        if self.lengths is not None:
            self.lengths.release()
        return 0 if self.groups is None else self.pairs.clear()
