"""Numbers distinct byte strings 1, 2, 3... in the order they come. This is the kernels' only hash table.

A key of up to 16 bytes is compared as two words, so 16 bytes must be readable at every key.
The hash is seeded afresh in each process: labels cannot be built to collide, and no id depends on it.
"""

from __future__ import annotations

import os

import cython
from cython.cimports.stream_priors.kernels.bits import (
    Bytes,
    Span,
    Spans,
    U32s,
    i64,
    load,
    mix,
    span_of,
    u32,
    u64,
    unlikely,
)
from cython.cimports.stream_priors.kernels.buffer import Buffer
from cython.cimports.stream_priors.kernels.keys import Entries, Entry

HEAD_SEED = cython.declare(u64, int.from_bytes(os.urandom(8)))
TAIL_SEED = cython.declare(u64, int.from_bytes(os.urandom(8)))
HEAD_MASKS = cython.declare(u64[17], [256 ** min(size, 8) - 1 for size in range(17)])
TAIL_MASKS = cython.declare(u64[17], [256 ** max(size - 8, 0) - 1 for size in range(17)])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def describe(key: Span, head_seed: u64, tail_seed: u64) -> Entry:
    entry = cython.declare(Entry)
    entry.size = key.size
    if key.size <= 16:
        entry.head = load(key.at) & HEAD_MASKS[key.size]
        entry.tail = load(key.at + 8) & TAIL_MASKS[key.size]
    else:
        entry.head, entry.tail = load(key.at + key.size - 16), load(key.at + key.size - 8)
        at: i64 = 0
        while at < key.size - 16:
            entry.tail = mix(load(key.at + at) ^ head_seed, load(key.at + at + 8) ^ entry.tail ^ tail_seed)
            at += 16
    entry.hash = mix(entry.head ^ head_seed, entry.tail ^ tail_seed) * cython.cast(u64, 0x1E3779B97F4A7C15) >> 32
    return entry


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def starts_alike(keys: Keys, id: i64, key: Span) -> cython.bint:
    """For a long key, whose size is known to match."""
    held = keys.arena.u8s + keys.ends.i64s[id - 1]
    differs: u64 = load(held + key.size - 8) ^ load(key.at + key.size - 8)
    for at in range(0, key.size - 16, 8):
        differs |= load(held + at) ^ load(key.at + at)
    return differs == 0


@cython.cfunc
@cython.nogil
def find(keys: Keys, key: Span) -> i64:
    entry = describe(key, HEAD_SEED, TAIL_SEED)
    slot: u32 = entry.hash & keys.mask
    while True:
        id: i64 = keys.slots[slot]
        if unlikely(id == 0):
            return keys.insert(key, entry)
        held = keys.entries + id
        differs = (held.head ^ entry.head) | (held.tail ^ entry.tail) | (held.size ^ entry.size)
        if not unlikely(differs != 0) and (key.size <= 16 or starts_alike(keys, id, key)):
            return id
        slot = (slot + 1) & keys.mask


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def try_slots(keys: Keys, spans: Spans, base: Bytes, width: i64, count: i64, step: u32, ids: U32s, left: U32s) -> i64:
    """Looks in one slot for each key, and lists in `left` those that are not there. Later steps look only for those.

    No branch depends on the table, so the processor can wait for many slots at once.
    """
    slots, entries, mask, head_seed, tail_seed = keys.slots, keys.entries, keys.mask, HEAD_SEED, TAIL_SEED
    missed: i64 = 0
    for turn in range(count):
        i: i64 = left[turn] if step else turn
        key = span_of(base + i * width, width) if width else spans[i]
        entry = describe(key, head_seed, tail_seed)
        id: u32 = slots[(entry.hash + step) & mask]
        held = entries + id
        differs: u64 = (held.head ^ entry.head) | (held.tail ^ entry.tail) | (held.size ^ entry.size)
        if key.size > 16 and not differs:
            differs = not starts_alike(keys, id, key)
        ids[i], left[missed] = id, i
        missed += differs != 0
    return missed


@cython.cfunc
@cython.inline
@cython.nogil
def intern_all(keys: Keys, spans: Spans, base: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
    """`spans`, or else values of one `width` from `base`."""
    left = cython.declare(u32[512])  # type: ignore[valid-type, misc]
    if not keys.slots:
        keys.build_index()
    while count:
        size: i64 = min(count, 512)
        missed = try_slots(keys, spans, base, width, size, 0, ids, left)
        for turn in range(try_slots(keys, spans, base, width, missed, 1, ids, left)):
            i = left[turn]
            ids[i] = find(keys, span_of(base + i * width, width) if width else spans[i])
        count, ids = count - size, ids + size
        if width:
            base += size * width
        else:
            spans += size
    return 0


class Keys:
    def __init__(self, least_slots: i64 = 1024) -> None:
        self.arena, self.ends, self.entry_memory, self.slot_memory = Buffer(64), Buffer(64), Buffer(), Buffer()
        self.least_slots = least_slots
        self.clear()

    def key(self, id: i64) -> Span:
        return span_of(self.arena.u8s + self.ends.i64s[id - 1], self.ends.i64s[id] - self.ends.i64s[id - 1])

    def footprint(self) -> i64:
        """About how many bytes the keys take."""
        return 48 * self.size + self.ends.i64s[self.size - 1]

    def intern(self, key: Span) -> i64:
        if not self.slots:
            self.build_index()
        return find(self, key)

    def intern_spans(self, keys: Spans, count: i64, ids: U32s) -> cython.int:
        return intern_all(self, keys, cython.NULL, 0, count, ids)

    def intern_fixed(self, at: Bytes, width: i64, count: i64, ids: U32s) -> cython.int:
        if width == 8:  # a known width spares the masks
            return intern_all(self, cython.NULL, at, 8, count, ids)
        if width:
            return intern_all(self, cython.NULL, at, width, count, ids)
        for i in range(count):
            ids[i] = self.intern(span_of(at, 0))
        return 0

    def insert(self, key: Span, entry: Entry) -> i64:
        id = self.size
        self.ends.reserve(8 * (id + 1))
        self.ends.i64s[id] = self.arena.put(self.ends.i64s[id - 1], key.at, key.size)
        self.entry_memory.reserve(cython.sizeof(Entry) * (id + 1))
        self.entries = cython.cast(Entries, self.entry_memory.u8s)
        self.entries[id] = entry
        self.size += 1
        if self.size * (8 if self.size < 4096 else 2) > self.mask:
            self.build_index()
        else:
            self.place(id)
        return id

    def build_index(self) -> cython.int:
        """Small tables are kept sparse, because a collision costs a mispredicted branch on many rows."""
        if not self.slots:
            self.entry_memory.reserve(cython.sizeof(Entry) * self.size)
            self.entries = cython.cast(Entries, self.entry_memory.u8s)
            self.entries[0].size = ~cython.cast(u32, 0)  # an empty slot leads here, and matches no key
            for id in range(1, self.size):
                self.entries[id] = describe(self.key(id), HEAD_SEED, TAIL_SEED)
        slots = self.least_slots
        while slots <= self.size * (8 if self.size < 4096 else 2):
            slots *= 2
        self.slot_memory.release()
        self.slot_memory.reserve_zeroed(4 * slots)
        self.slots, self.mask = self.slot_memory.u32s, slots - 1
        for id in range(1, self.size):  # the earliest keys tend to be the commonest, and so get their own slots
            self.place(id)
        return 0

    def place(self, id: i64) -> cython.int:
        slot: u32 = self.entries[id].hash & self.mask
        while self.slots[slot]:
            slot = (slot + 1) & self.mask
        self.slots[slot] = id
        return 0

    def drop_index(self) -> cython.int:
        """Frees all but the keys themselves, until the next look-up."""
        self.slot_memory.release()
        self.entry_memory.release()
        self.slots = cython.NULL
        return 0

    def clear(self) -> cython.int:
        self.size = 1
        self.ends.i64s[0] = 0
        return self.drop_index()
