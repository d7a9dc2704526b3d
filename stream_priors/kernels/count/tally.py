"""The N_k accumulator: a count and a weight for each distinct raw key.

A key is a row of fields, the groups' and then the label's. A field is its size as an int32, then its bytes.
In a multi-label tally each labelled row is also counted once under ROW, in place of a label.
"""

from __future__ import annotations

from collections.abc import Sequence
from struct import pack, unpack
from typing import Any

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    F64View,
    I64View,
    Span,
    Sum,
    U32s,
    U32View,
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
from cython.cimports.stream_priors.kernels.count.tally import (
    BATCH,
    NULL_FIELD,
    ROW_FIELD,
    Waiting,
    WaitingRef,
)

from stream_priors.errors import DataError, count_overflow, too_many_classes
from stream_priors.kernels.result.collate import zeros

ROW = ...


def put_field(key: Buffer, offset: i64, field: Span) -> i64:
    size: i32 = field.size
    return key.put(key.put(offset, cython.cast(Bytes, cython.address(size)), 4), field.at, max(size, 0))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def field_at(key: Span, position: i64) -> Span:
    """A field with its size in front: the one at `position`, or else the last."""
    cursor = cursor_over(key.at, key.size)
    while True:
        start = advance(cython.address(cursor), 4 + max(cython.cast(i32, load32(cursor.at)), 0))
        if position == 0 or cursor.at == cursor.end:
            return span_of(start, cursor.at - start)
        position -= 1


@cython.cfunc
def sorted_values(fields: Keys, places: U32s, are_integers: cython.bint) -> list[Any]:
    """Objects that are made in their final order lie side by side, which speeds up every later pass over them."""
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
        values.append(ROW if size == ROW_FIELD else None if size < 0 else copy_of(span_of(keys[i].at, size)))
    return values


@cython.cfunc
def distinct_fields(keys: Keys, position: i64, ids: U32s) -> Keys:
    distinct: Keys = Keys()
    fields = cython.declare(Span[BATCH])
    for turn in range((keys.size - 1 + BATCH - 1) // BATCH):
        count: i64 = min(keys.size - 1 - turn * BATCH, BATCH)
        for i in range(count):
            fields[i] = field_at(keys.key(turn * BATCH + i + 1), position)
        distinct.intern_spans(fields, count, ids + turn * BATCH)
    distinct.drop_index()
    return distinct


class Tally:
    def __init__(self, max_classes: i64) -> None:
        self.keys, self.sums, self.scratch = Keys(64), Buffer(), Buffer()
        self.waiting_memory, self.waiting_keys = Buffer(), Buffer()
        self.max_classes = min(max_classes, 1 << 29)
        self.classes = 0

    def __len__(self) -> int:
        return self.keys.size - 1

    def add(self, key: Span, amount: Sum) -> cython.int:
        """Keys are looked up a batch at a time, which is quicker in a large table. `settle` ends the batch."""
        self.waiting_memory.reserve(cython.sizeof(Waiting) * (self.waiting + 1))
        waiting = cython.cast(WaitingRef, self.waiting_memory.u8s) + self.waiting
        waiting.amount, waiting.size = amount, key.size
        self.waiting, self.waiting_bytes = self.waiting + 1, self.waiting_keys.put(self.waiting_bytes, key.at, key.size)
        return self.settle() if self.waiting == BATCH else 0

    def settle(self) -> cython.int:
        keys, ids = cython.declare(Span[BATCH]), cython.declare(u32[BATCH])
        waiting, count, at = cython.cast(WaitingRef, self.waiting_memory.u8s), self.waiting, self.waiting_keys.u8s
        self.waiting = self.waiting_bytes = 0
        for i in range(count):
            keys[i], at = span_of(at, waiting[i].size), at + waiting[i].size
        known = self.keys.size
        self.keys.intern_spans(keys, count, ids)
        self.sums.reserve_zeroed(cython.sizeof(Sum) * self.keys.size)
        for i in range(count):
            prefetch(self.sums.sums + ids[i])
        for i in range(count):
            held = self.sums.sums + ids[i]
            held.weight += waiting[i].amount.weight
            if add_overflows(held.count, waiting[i].amount.count, cython.address(held.count)):
                raise count_overflow()
        for id in range(known, self.keys.size):
            self.classes += cython.cast(i32, load32(field_at(self.keys.key(id), -1).at)) >= 0
        # The label rules may yet merge some keys, so the exact limit is checked after them.
        allowed = self.max_classes + self.max_classes // 8 + 1024
        if self.classes > allowed or self.keys.size > 3 * allowed:
            raise too_many_classes(self.max_classes)
        return 0

    def add_all(self, other: Tally, prefix_size: i64) -> cython.int:
        self.elements, self.repeats = self.elements + other.elements, self.repeats + other.repeats
        for id in range(1, other.keys.size):
            key = other.keys.key(id)
            if prefix_size:
                size = self.scratch.put(prefix_size, key.at, key.size)
                key = span_of(self.scratch.u8s, size)
            self.add(key, other.sums.sums[id])
        return self.settle()

    def merge(self, other: Tally, leading: Sequence[bytes | None] = ()) -> None:
        """Adds `other`, with the `leading` fields put in front of each of its keys."""
        if other is None or other is self:
            raise ValueError("a tally merges only with another tally")
        size: i64 = 0
        for value in leading:
            field = span_of(cython.NULL, NULL_FIELD)
            if value is not None:
                field = span_of(cython.cast(bytes, value), len(value))
            size = put_field(self.scratch, size, field)
        if other.keys.size < 1024:  # quicker than handing the GIL over
            self.add_all(other, size)
        else:
            with cython.nogil:
                self.add_all(other, size)

    def weigh_rows_as_one(self) -> None:
        for id in range(1, self.keys.size):
            self.sums.sums[id].weight = self.sums.sums[id].count

    def shrink(self) -> None:
        """Frees the index of a tally that waits its turn to be merged."""
        self.keys.drop_index()
        self.waiting_memory.release()
        self.waiting_keys.release()

    def field(self, position: i64, are_integers: cython.bint = False) -> tuple[list[Any], Sequence[int]]:
        """The distinct values of one field (bytes in order, then ROW and None), and each key's position among them."""
        positions = zeros("I", len(self))
        found: U32View = positions
        distinct: Keys = self.keys
        is_only_field: cython.bint = len(found) == 0 or field_at(self.keys.key(1), 0).size == self.keys.key(1).size
        if not is_only_field:
            distinct = distinct_fields(self.keys, position, cython.address(found[0]))
        places: Buffer = Buffer(4 * distinct.size)
        values = sorted_values(distinct, places.u32s, are_integers)
        for i in range(len(found)):
            found[i] = places.u32s[i + 1 if is_only_field else found[i]]
        return values, positions

    def amounts(self) -> tuple[Sequence[int], Sequence[float]]:
        """The count and the weight of each key."""
        counts, weights = zeros("q", len(self)), zeros("d", len(self))
        count_view: I64View = counts
        weight_view: F64View = weights
        for id in range(1, self.keys.size):
            count_view[id - 1], weight_view[id - 1] = self.sums.sums[id].count, self.sums.sums[id].weight
        return counts, weights

    def to_bytes(self) -> bytes:
        """For each key in turn: its count (int64), its weight (float64), its size (int32) and its bytes.

        A record with no key holds `repeats` and `elements` in the place of those two numbers.
        """
        out: Buffer = Buffer(1)
        size: i64 = 0
        for id in range(1, self.keys.size):
            size = out.put(size, cython.cast(Bytes, self.sums.sums + id), cython.sizeof(Sum))
            size = put_field(out, size, self.keys.key(id))
        records = copy_of(span_of(out.u8s, size))
        return records + pack("<ddi", self.repeats, self.elements, 0) if self.elements else records

    def __reduce__(self) -> tuple[Any, ...]:
        return tally_from_bytes, (self.to_bytes(), self.max_classes)


def tally_from_bytes(data: bytes, max_classes: int) -> Tally:
    tally: Tally = Tally(max_classes)
    padded: Buffer = Buffer()
    padded.put(0, data, len(data))
    cursor = cursor_over(padded.u8s, len(data))
    amount = cython.declare(Sum)
    while cursor.at < cursor.end:
        head = advance(cython.address(cursor), cython.sizeof(Sum) + 4)
        size = load32(head + cython.sizeof(Sum))
        key = advance(cython.address(cursor), size)
        memcpy(cython.address(amount), head, cython.sizeof(Sum))
        if cursor.failed or 0 < size < 4 or amount.count < 0:
            raise DataError("stored counts are damaged")
        if size:
            tally.add(span_of(key, size), amount)
        else:
            tally.repeats, tally.elements = unpack("<dd", head[: cython.sizeof(Sum)])
    tally.settle()
    return tally
