"""A `Tally` accumulates N_k: it has a count and a weight for each distinct raw key.

A tally of items has a length sum for each key too: see items.py.

A key is a row of fields, the groups' and then the label's. A field is its size as an int32, then its bytes. In a
multi-label tally each labelled row is also counted once under ROW, in place of a label.

Keys are not stored whole. `labels` numbers the label fields, `groups` numbers what comes before them, and `pairs`
numbers the keys, in the order they came. So adding one tally to another hashes each group and label once, and not once
for every pair. With no groups, a key's number is its label's.
"""

from collections.abc import Sequence
from struct import pack, unpack
from typing import Any

import cython
from cython.cimports.libc.math import NAN
from cython.cimports.libc.string import memcpy
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    CursorRef,
    Span,
    Sum,
    U32s,
    add_overflows,
    advance,
    copy_of,
    cursor_over,
    i32,
    i64,
    load32,
    prefetch,
    span_of,
    u32,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.keys import Keys
from cython.cimports.stream_priors.kernels.base.sorting import Sortable, SortKey, fill_head, sort_keys
from cython.cimports.stream_priors.kernels.base.views import F64View, I64View, U32View
from cython.cimports.stream_priors.kernels.count.pairs import Pairs
from cython.cimports.stream_priors.kernels.count.tally import BATCH, NULL_FIELD, ROW_FIELD, WHOLE_KEY, Batch, BatchRef

from stream_priors.errors import DataError, count_overflow, too_many_classes
from stream_priors.kernels.result.collate import zeros

ROW = ...  # what `Tally.field` gives for a ROW_FIELD; it differs from all bytes and from None
LENGTHS_FOLLOW = pack("<qdi", 0, 0, -1)  # the first record of a stored tally that has length sums
DAMAGED = "stored counts are damaged"


def put_field(key: Buffer, offset: i64, field: Span) -> i64:
    """Write the size and bytes of `field` to `key` at `offset`, and return the offset after them."""
    size: i32 = field.size
    return key.put(key.put(offset, cython.cast(Bytes, cython.address(size)), 4), field.at, max(size, 0))


def next_field(cursor: CursorRef) -> Bytes:
    """Move `cursor` past one field, and return where that field starts."""
    return advance(cursor, 4 + cython.cast(i64, max(cython.cast(i32, load32(cursor.at)), 0)))


def field_at(key: Span, position: i64) -> Span:
    """Return the field of `key` at `position`, with its size in front; or the last field if there are too few."""
    cursor = cursor_over(key.at, key.size)
    while True:
        start = next_field(cython.address(cursor))
        if position == 0 or cursor.at == cursor.end:
            return span_of(start, cursor.at - start)
        position -= 1


def count_fields(key: Span) -> i64:
    """Return how many fields `key` has. Raise unless they fill it exactly."""
    cursor = cursor_over(key.at, key.size)
    count: i64 = 0
    while cursor.at < cursor.end:
        next_field(cython.address(cursor))
        count += 1
    if cursor.failed:
        raise DataError(DAMAGED)
    return count


def sort_values(fields: Keys, places: U32s, are_integers: cython.bint) -> list[Any]:
    """Return the values of `fields` in order, and write each id's position among them to `places`.

    Objects that are made in their final order lie side by side, which speeds up every later pass over them.
    """
    count: i64 = fields.size - 1
    memory: Buffer = Buffer(2 * cython.sizeof(SortKey) * count + 1)
    keys = cython.cast(Sortable, memory.u8s)
    for i in range(count):
        field = fields.key(i + 1)
        keys[i].at, keys[i].size, keys[i].id = field.at + 4, load32(field.at), i + 1
        fill_head(keys + i, are_integers)
    sort_keys(keys, keys + count, count, 0)
    values: list[Any] = []
    for i in range(count):
        size, places[keys[i].id] = keys[i].size, i
        if size == ROW_FIELD:
            values.append(ROW)
        elif size < 0:
            values.append(None)
        else:
            values.append(copy_of(span_of(keys[i].at, size)))
    return values


def intern_all(into: Keys, keys: Keys, position: i64, ids: U32s) -> cython.int:
    """Intern each of `keys` in `into`, and write its new id to `ids` at its old one.

    Only the field at `position` is interned, unless that is WHOLE_KEY.
    """
    spans = cython.declare(Span[BATCH])
    for turn in range((keys.size - 1 + BATCH - 1) // BATCH):
        first: i64 = 1 + turn * BATCH
        count: i64 = min(keys.size - first, BATCH)
        for i in range(count):
            spans[i] = keys.key(first + i) if position == WHOLE_KEY else field_at(keys.key(first + i), position)
        into.intern_spans(spans, count, ids + first)
    return 0


class Tally:
    def __init__(self, max_classes: i64) -> None:
        self.labels, self.sums, self.scratch, self.pending = Keys(64), Buffer(), Buffer(), Buffer()
        self.lengths, self.new_ids, self.groups, self.pairs = Buffer(), Buffer(), None, None
        self.max_classes = min(max_classes, 1 << 29)
        self.size = 1

    def __len__(self) -> int:
        return self.size - 1

    def group_of(self, id: i64) -> i64:
        """Return the group id of key `id`, or 0 if the keys have no groups."""
        return 0 if self.pairs is None else self.pairs.members.u32s[2 * id]

    def label_of(self, id: i64) -> i64:
        """Return the label id of key `id`."""
        return id if self.pairs is None else self.pairs.members.u32s[2 * id + 1]

    def expect_groups(self, has_groups: cython.bint) -> cython.int:
        """Prepare for keys with or without groups, and raise if earlier keys differ. Call it before using `groups`."""
        if has_groups != (self.groups is not None):
            with cython.gil:
                if self.labels.size > 1 or not has_groups:
                    raise DataError(DAMAGED)
                self.groups, self.pairs = Keys(64), Pairs()
        return 0

    def add(self, group: u32, label: u32, amount: Sum, length_sum: cython.double) -> cython.int:
        """Queue `amount` for the key with these ids from `groups` and `labels`. Call `add_pending` after the last one.

        A large table is quicker to update a batch at a time. `length_sum` is used only if `has_lengths`.
        """
        at = self.pending_count
        if at == 0:
            self.pending.reserve(cython.sizeof(Batch))
        batch = cython.cast(BatchRef, self.pending.u8s)
        batch.groups[at], batch.labels[at], batch.amounts[at], batch.lengths[at] = group, label, amount, length_sum
        self.pending_count += 1
        return self.add_pending() if self.pending_count == BATCH else 0

    def add_pending(self) -> cython.int:
        """Add the queued amounts to their sums. Raise if a count overflows or there are too many classes."""
        batch, count, self.pending_count = cython.cast(BatchRef, self.pending.u8s), self.pending_count, 0
        if count == 0:
            return 0
        ids: U32s = batch.labels
        size: i64 = self.labels.size
        if self.pairs is not None:
            self.pairs.fit(self.groups.size, self.labels.size)
            ids = self.pairs.encode(batch.groups, batch.labels, count)
            size = self.pairs.size
        self.sums.reserve_zeroed(cython.sizeof(Sum) * size)
        for id in range(self.size, size):  # a new key is a class unless its label is null or ROW
            self.classes += cython.cast(i32, load32(self.labels.key(self.label_of(id)).at)) >= 0
        self.size = size
        for i in range(count):
            prefetch(self.sums.sums + ids[i])
        for i in range(count):
            total = self.sums.sums + ids[i]
            total.weight += batch.amounts[i].weight
            if add_overflows(total.count, batch.amounts[i].count, cython.address(total.count)):
                raise count_overflow()
        if self.has_lengths:
            self.lengths.reserve_zeroed(8 * size)
            lengths = self.lengths.f64s
            for i in range(count):
                lengths[ids[i]] += batch.lengths[i]
        # The label rules may yet merge some keys, so the exact limit is checked after them.
        allowed = self.max_classes + self.max_classes // 8 + 1024
        if self.classes > allowed or size > 3 * allowed:
            raise too_many_classes(self.max_classes)
        return 0

    def add_all(self, other: Tally, prefix_size: i64) -> cython.int:
        """Add the sums of `other`, with the first `prefix_size` bytes of `scratch` in front of each of its keys."""
        self.elements, self.repeats = self.elements + other.elements, self.repeats + other.repeats
        if other.size == 1:
            return 0
        self.has_lengths = other.has_lengths and (self.has_lengths or self.size == 1)
        self.expect_groups(prefix_size > 0 or other.groups is not None)
        group_count: i64 = 1 if other.groups is None else other.groups.size
        self.new_ids.reserve(4 * (group_count + other.labels.size))
        groups, labels = self.new_ids.u32s, self.new_ids.u32s + group_count
        intern_all(self.labels, other.labels, WHOLE_KEY, labels)
        if other.groups is None:
            groups[0] = self.groups.intern(span_of(self.scratch.u8s, prefix_size)) if prefix_size else 0
        elif prefix_size == 0:
            intern_all(self.groups, other.groups, WHOLE_KEY, groups)
        else:
            for id in range(1, group_count):
                size = self.scratch.put(prefix_size, other.groups.key(id).at, other.groups.key(id).size)
                groups[id] = self.groups.intern(span_of(self.scratch.u8s, size))
        for id in range(1, other.size):
            length_sum: cython.double = other.lengths.f64s[id] if other.has_lengths else 0
            self.add(groups[other.group_of(id)], labels[other.label_of(id)], other.sums.sums[id], length_sum)
        return self.add_pending()

    def merge(self, other: Tally, leading: Sequence[bytes | None] = ()) -> None:
        """Add the sums of `other`, with the `leading` fields in front of each of its keys."""
        if other is None or other is self:
            raise ValueError("a tally merges only with another tally")
        size: i64 = 0
        for value in leading:
            field = span_of(cython.NULL, NULL_FIELD)
            if value is not None:
                field = span_of(cython.cast(bytes, value), len(value))
            size = put_field(self.scratch, size, field)
        if other.size < 1024:  # quicker than handing the GIL over
            self.add_all(other, size)
        else:
            with cython.nogil:
                self.add_all(other, size)

    def weigh_rows_as_one(self) -> None:
        """Set each key's weight to its count, as if every row had the weight 1."""
        for id in range(1, self.size):
            self.sums.sums[id].weight = self.sums.sums[id].count

    def shrink(self) -> None:
        """Free the indexes, to save memory while this tally waits to be merged."""
        self.labels.drop_index()
        self.pending.release()
        if self.groups is not None:
            self.groups.drop_index()
            self.pairs.drop_index()

    def field(self, position: i64, are_integers: cython.bint = False) -> tuple[list[Any], Sequence[int]]:
        """Return the distinct values of the field at `position`, and each key's index among them.

        The values are bytes in order, then ROW and None. With `are_integers`, the bytes are in numeric order.
        """
        group_fields: i64 = count_fields(self.groups.key(1)) if self.groups is not None and len(self) else 0
        is_label: cython.bint = position >= group_fields
        keys: Keys = self.labels if is_label else self.groups
        distinct: Keys = keys
        ids: Buffer = Buffer(4 * keys.size)
        if not is_label and group_fields > 1:
            distinct = Keys()
            intern_all(distinct, keys, position, ids.u32s)
        places: Buffer = Buffer(4 * distinct.size)
        values = sort_values(distinct, places.u32s, are_integers)
        for id in range(1, keys.size):
            ids.u32s[id] = places.u32s[id if distinct is keys else ids.u32s[id]]
        positions = zeros("I", len(self))
        position_view: U32View = positions
        for id in range(1, self.size):
            position_view[id - 1] = ids.u32s[self.label_of(id) if is_label else self.group_of(id)]
        return values, positions

    def amounts(self) -> tuple[Sequence[int], Sequence[float]]:
        """Return an array of each key's count, and one of its weight."""
        counts, weights = zeros("q", len(self)), zeros("d", len(self))
        count_view: I64View = counts
        weight_view: F64View = weights
        for id in range(1, self.size):
            count_view[id - 1], weight_view[id - 1] = self.sums.sums[id].count, self.sums.sums[id].weight
        return counts, weights

    def length_sums(self) -> Sequence[float]:
        """Return an array of each key's length sum, or of NaNs if the tally has none."""
        sums = zeros("d", len(self))
        view: F64View = sums
        for id in range(1, self.size):
            view[id - 1] = self.lengths.f64s[id] if self.has_lengths else NAN
        return sums

    def to_bytes(self) -> bytes:
        """Serialise the tally, for `tally_from_bytes`.

        Each key has a record: its count (int64), its weight (float64), its size (int32) and its bytes. A record with no
        key holds `repeats` and `elements` in the place of those two numbers. After LENGTHS_FOLLOW, each record
        ends in its length sum (float64).
        """
        out: Buffer = Buffer(1)
        size: i64 = 0
        for id in range(1, self.size):
            size = out.put(size, cython.cast(Bytes, self.sums.sums + id), cython.sizeof(Sum))
            group = span_of(cython.NULL, 0) if self.groups is None else self.groups.key(self.group_of(id))
            label = self.labels.key(self.label_of(id))
            key_size: i32 = group.size + label.size
            size = out.put(size, cython.cast(Bytes, cython.address(key_size)), 4)
            size = out.put(out.put(size, group.at, group.size), label.at, label.size)
            if self.has_lengths:
                size = out.put(size, self.lengths.u8s + 8 * id, 8)
        records = copy_of(span_of(out.u8s, size))
        records = LENGTHS_FOLLOW + records if self.has_lengths else records
        return records + pack("<ddi", self.repeats, self.elements, 0) if self.elements else records

    def __reduce__(self) -> tuple[Any, ...]:
        return tally_from_bytes, (self.to_bytes(), self.max_classes)


def add_stored(tally: Tally, key: Span, amount: Sum, length_sum: cython.double) -> cython.int:
    """Split a stored `key` into its group and label, and queue `amount` for it in `tally`."""
    fields: i64 = count_fields(key)
    tally.expect_groups(fields > 1)
    label = field_at(key, fields - 1)
    group = tally.groups.intern(span_of(key.at, key.size - label.size)) if fields > 1 else 0
    return tally.add(group, tally.labels.intern(label), amount, length_sum)


def tally_from_bytes(data: bytes, max_classes: int) -> Tally:
    """Rebuild a tally from what `Tally.to_bytes` returned. Raise if `data` is damaged."""
    tally: Tally = Tally(max_classes)
    padded: Buffer = Buffer()
    padded.put(0, data, len(data))
    cursor = cursor_over(padded.u8s, len(data))
    amount = cython.declare(Sum)
    length_sum: cython.double = 0
    tally.has_lengths = data.startswith(LENGTHS_FOLLOW)
    if tally.has_lengths:
        advance(cython.address(cursor), len(LENGTHS_FOLLOW))
    while cursor.at < cursor.end:
        head = advance(cython.address(cursor), cython.sizeof(Sum) + 4)
        size = load32(head + cython.sizeof(Sum))
        key = advance(cython.address(cursor), size)
        memcpy(cython.address(amount), head, cython.sizeof(Sum))
        if tally.has_lengths:
            memcpy(cython.address(length_sum), advance(cython.address(cursor), 8), 8)
        if cursor.failed or 0 < size < 4 or amount.count < 0 or not length_sum >= 0:
            raise DataError(DAMAGED)
        if size:
            add_stored(tally, span_of(key, size), amount, length_sum)
        else:
            tally.repeats, tally.elements = unpack("<dd", head[: cython.sizeof(Sum)])
    tally.add_pending()
    return tally
